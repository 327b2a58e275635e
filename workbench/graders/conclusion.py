"""The part of an answer that it marks as its conclusion, for graders of labels and options."""

import re
from collections.abc import Callable
from contextlib import suppress

from workbench.graders.answers import last_box
from workbench.graders.json_text import parse_json
from workbench.util.values import fold, to_json

_NOUNS = "answer|label|category|categories|classification|class|intent|verdict|choice|option"
# The key under which JSON holds a conclusion, such as "label" or "final_answer".
_JSON_KEY = re.compile(rf"(?:final_|correct_|predicted_)?(?:{_NOUNS}|sentiment|tag)(?:e?s)?")
# What leads into a conclusion, such as "the answer is", "Label:", "I'll go with" or <answer>.
_LEAD = re.compile(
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
# Words before a lead that take it back, as in "a tempting answer is" or "if the answer is".
_NOT_MEANT = re.compile(
    r"\b(?:wrong|incorrect|tempting|naive|possible|other|another|if|whether|unless|assume|suppose"
    r"|(?:some|many|people|others|students) (?:\w+ )?(?:think|say|believe|argue)"
    r"|(?:don't|not|might|may) (?:think|say|sure))(?: that)?(?: the| an?)? *\Z",
    re.IGNORECASE,
)
_SENTENCE_BREAK = re.compile(r"(?<=[.!?。])\s+|\s*\n\s*")
# Where a conclusion gives way to a closing tag, to its reasons or to what it rejects.
_END_OF_CONCLUSION = re.compile(
    r"</(?:answer|label)|\b(?:because|since)\b|,? \(?(?:rather than|instead of)|(?:, | \()not "
)
_BULLET = re.compile(r"[-*•] ")
# What tells a sentence from an item of a list: a colon, a common verb or over five words.
_PROSE = re.compile(r":|\b(?:is|are|was|were|would|does|do|has|have)\b|(?:\S+\s+){5}")
# The start of a sentence that doubts the one before.
_SECOND_THOUGHT = re.compile(
    r"(?:but |hmm,? )?(?:or|maybe|perhaps|wait|actually|alternatively|no,|it (?:could|might))\b",
    re.IGNORECASE,
)


# After "the answer is", these announce the answer and are not it.
_ANNOUNCES = re.compile(r":\Z|\b(?:obvious|clear|simple|easy|straightforward|below|follows)\b")
_LONGEST_NAME = 3  # words


def concluded(text: str, names_in: Callable[[str], list[str]]) -> list[str]:
    """List the labels or options that an answer concludes with, or else all that it names.

    A conclusion such as "Label: mixed" is the answer, even though it names none of them.
    """
    stated = conclusion(text) or ""
    named = names_in(stated)
    is_a_name = 0 < len(stated.split()) <= _LONGEST_NAME and not _ANNOUNCES.search(stated)
    if named or is_a_name:
        return named
    return names_in(text)


def conclusion(text: str) -> str | None:
    """Give the conclusion that an answer states, or None if it has none or goes on to doubt it.

    >>> conclusion("A) is too small. ANSWER: C"), conclusion("Answer: A. Or maybe B.")
    ('C', None)
    """
    stated = _in_json(text)
    if stated is not None:
        return stated
    text = text[-5000:].replace("**", "")
    lead = _last_lead(text)
    box = last_box(text)
    if box and (lead is None or lead.start() <= box.end()):
        return _without_latex(box[2])
    if lead is None:
        return None
    return _first_statement(text[lead.end() :].strip())


def _last_lead(text: str) -> re.Match[str] | None:
    """Find the last lead into a conclusion that the words before it do not take back."""
    last = None
    for lead in _LEAD.finditer(text):
        before = text[: lead.start()][-40:]
        if not _NOT_MEANT.search(before):
            last = lead
    return last


def _without_latex(text: str) -> str:
    return re.sub(r"\\[a-z]+|[{}]", " ", text).strip()


def _in_json(text: str) -> str | None:
    """Give the conclusion in a JSON object, if exactly one of its keys stands for that."""
    with suppress(ValueError):
        data = parse_json(text, strict=False)
        if isinstance(data, dict):
            stated = [value for key, value in data.items() if _JSON_KEY.fullmatch(fold(key))]
            if len(stated) == 1:
                [value] = stated
                return value if isinstance(value, str) else to_json(value)
    return None


def _first_statement(text: str) -> str | None:
    """Give the first sentence and the list items that go on from it, unless a doubt follows."""
    first, *rest = _SENTENCE_BREAK.split(text)
    if any(map(_SECOND_THOUGHT.match, rest)):
        return None
    parts = [first]
    for part in rest:
        is_next_bullet = _BULLET.match(part) and _BULLET.match(first)
        if _PROSE.search(part) and not is_next_bullet:
            break
        parts.append(part)
    statement = _END_OF_CONCLUSION.split("\n".join(parts))[0]
    return statement.strip() or None
