"""The part of an answer that it marks as its conclusion, for graders of labels and options."""

import re
from collections.abc import Callable
from contextlib import suppress

from workbench.graders.answers import last_box
from workbench.graders.json_text import parse_json
from workbench.util.values import fold, to_json

_NOUNS = "answer|label|category|categories|classification|class|intent|verdict|choice|option"
_JSON_KEY = re.compile(rf"(?:final_|correct_|predicted_)?(?:{_NOUNS}|sentiment|tag)(?:e?s)?")
_MARK = re.compile(
    rf"""\b answers? [ ] (?:is|are) \b :?
    | \b (?:final|correct|right|best) [ ] (?:{_NOUNS})s? (?: [ ] (?:is|are) \b :? | [ ]? : )
    | \b answers? [ ]? :
    | (?: ^ | (?<=[.!?][ ]) ) [#> ]* (?:label|category|categories|classification|verdict)s? [ ]? :
    | \b I (?: ['’]ll | [ ]will | ['’]d | [ ]would )? [ ] (?:go[ ]with | choose | pick | select) \b
    | <(?:answer|label)s?>
    | ^\#\#\#\# (?=.+\s*\Z)
    | 答案 (?:是|为)? [:：]?""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_NOT_MEANT = re.compile(
    r"\b(?:wrong|incorrect|tempting|naive|possible|other|another|if|whether|unless|assume|suppose"
    r"|(?:some|many|people|others|students) (?:\w+ )?(?:think|say|believe|argue)"
    r"|(?:don't|not|might|may) (?:think|say|sure))(?: that)?(?: the| an?)? *\Z",
    re.IGNORECASE,
)
_BREAK = re.compile(r"(?<=[.!?。])\s+|\s*\n\s*")
_END = re.compile(
    r"</(?:answer|label)|\b(?:because|since)\b|,? \(?(?:rather than|instead of)|(?:, | \()not "
)
_BULLET = re.compile(r"[-*•] ")
_PROSE = re.compile(r":|\b(?:is|are|was|were|would|does|do|has|have)\b|(?:\S+\s+){5}")
_SECOND_THOUGHT = re.compile(
    r"(?:but |hmm,? )?(?:or|maybe|perhaps|wait|actually|alternatively|no,|it (?:could|might))\b",
    re.IGNORECASE,
)


# After "the answer is", these announce the answer and are not it.
_ANNOUNCES = re.compile(r":\Z|\b(?:obvious|clear|simple|easy|straightforward|below|follows)\b")
_LONGEST_NAME = 3  # words


def concluded(text: str, names_in: Callable[[str], list[str]]) -> list[str]:
    """The labels or options that an answer concludes with, or else those that it names anywhere.

    A conclusion such as "Label: mixed" is the answer, even though it names none of them.
    """
    marked = conclusion(text) or ""
    named = names_in(marked)
    is_a_name = 0 < len(marked.split()) <= _LONGEST_NAME and not _ANNOUNCES.search(marked)
    return named if named or is_a_name else names_in(text)


def conclusion(text: str) -> str | None:
    """None if nothing is marked, or if the answer goes on to doubt it.

    >>> conclusion("A) is too small. ANSWER: C"), conclusion("Answer: A. Or maybe B.")
    ('C', None)
    """
    if (stated := _in_json(text)) is not None:
        return stated
    text = text[-5000:].replace("**", "")
    marks = [m for m in _MARK.finditer(text) if not _NOT_MEANT.search(text[: m.start()][-40:])]
    box = last_box(text)
    if box and not (marks and marks[-1].start() > box.end()):
        return re.sub(r"\\[a-z]+|[{}]", " ", box[2]).strip()
    return _first_statement(text[marks[-1].end() :].strip()) if marks else None


def _in_json(text: str) -> str | None:
    with suppress(ValueError):
        data = parse_json(text, strict=False)
        if isinstance(data, dict):
            stated = [value for key, value in data.items() if _JSON_KEY.fullmatch(fold(key))]
            if len(stated) == 1:
                return stated[0] if isinstance(stated[0], str) else to_json(stated[0])
    return None


def _first_statement(text: str) -> str | None:
    """One sentence, with the items of a list that go on from it."""
    first, *rest = _BREAK.split(text)
    if any(map(_SECOND_THOUGHT.match, rest)):
        return None
    parts = [first]
    for part in rest:
        if _PROSE.search(part) and not (_BULLET.match(part) and _BULLET.match(first)):
            break
        parts.append(part)
    return _END.split("\n".join(parts))[0].strip() or None
