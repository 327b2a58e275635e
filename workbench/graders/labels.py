"""The grader of a classifier: which one label does the answer name?"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import ClassVar, NamedTuple

import regex

from workbench.core.case import AllCases, Case
from workbench.core.errors import InputError, Place, suggest
from workbench.core.grade import Grade, no_answer
from workbench.graders.answers import UNSPACED, accepted, plain
from workbench.graders.attempt import Attempt
from workbench.graders.base import Context, Typed, ValueGrader, check_texts
from workbench.graders.conclusion import concluded
from workbench.util.values import as_text, is_blank, quote, to_json

_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]"
# A token is a number with its sign, a word with a sign as in C++ or A-, or any other one character.
_TOKEN = regex.compile(
    rf"(?<!{_LETTER})[-+]\d+(?:\.\d+)?|\d+\.\d+|{_LETTER}+(?:'(?!s\b){_LETTER}+)?"
    rf"(?:[+#]++(?!{_LETTER})|(?<=\b\p{{L}})-(?!\w))?|[^\s_*\\-]",
    regex.V1,
)
_DENIED_BEFORE = regex.compile(
    r"(?:\b(?:not|non|\w+n't|cannot|never|no longer|neither|nor)|不|非)"
    r"(?: (?:an?|the|very|yet|quite|(?!only)\w+ly|think|believe|be|been|seem|look|appear|considered"
    r"|about|related|to|option|that|this|it|s|is|是|[\"'`(\[]))*$"
)
_DENIED_AFTER = regex.compile(
    r"(?:[\"'`)\]] )?is (?:wrong|incorrect|tempting|not (?:right|correct))\b"
)
_SWITCHED_OFF = regex.compile(r"""["'*]*[:=][ "'*]*(?:false|no)["'*]* *(?:[,;.}\n]|$)""")
_ALSO_DENIED = regex.compile(r"n?or(?: an?| the)?")  # as in "not a bug or a refund"
# Labels that are also the small words of a sentence: "no idea", "any other details".
_BEFORE_OTHER = {"any", "no", "each", "some"}
_AFTER_NO = regex.compile(
    r" (?!(?:i|it|he|she|they|we|you|the|an?|this|that|there|because|since|as|is|and|or|not)\b)"
    r"[a-z]"
)

Words = tuple[str, ...]


class Phrases:
    """Finds phrases as whole words in any case. Spaces, hyphens and underscores count alike."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self.known: dict[Words, str] = {}
        for phrase in phrases:
            self.known.setdefault(words(phrase), phrase)
        self._sizes = sorted({len(each) for each in self.known} - {0}, reverse=True)

    def named(self, text: str) -> list[str]:
        """Those that the text names, once each. One that is part of a longer one does not count,
        and a lone one that is denied, as in "not valid", does not either."""
        found = self.mentioned(text)
        return list(found) if len(found) > 1 or any(found.values()) else []

    def mentioned(self, text: str) -> dict[str, bool]:
        """Each that is in the text, and whether it stands there once without being denied."""
        text = plain(text)
        tokens = list(_TOKEN.finditer(text))
        said = tuple(token[0] for token in tokens)
        found: dict[str, bool] = {}
        covered, denied = 0, False
        for start in range(len(said)):
            size = next((n for n in self._sizes if said[start : start + n] in self.known), 0)
            end = min(start + size, len(said))
            if size and end > covered:
                goes_on_denying = denied and _ALSO_DENIED.fullmatch(" ".join(said[covered:start]))
                covered, phrase = end, self.known[said[start:end]]
                first, last = tokens[start].start(), tokens[end - 1].end()
                before = said[max(start - 8, 0) : start]
                is_small_word = (said[start:end] == ("no",) and _AFTER_NO.match(text, last)) or (
                    said[start:end] == ("other",) and _BEFORE_OTHER.intersection(before[-1:])
                )
                if not (is_small_word or _in_a_longer_name(text, first, last)):
                    denied = is_denied(before, said[end : end + 4]) or bool(
                        goes_on_denying or _SWITCHED_OFF.match(text, last)
                    )
                    found[phrase] = found.get(phrase, False) or not denied
        return found


def words(text: str) -> Words:
    """
    >>> words("Card_Arrival?"), words("C++"), words("-1")
    (('card', 'arrival'), ('c++',), ('-1',))
    """
    tokens = _TOKEN.findall(plain(text))
    while len(tokens) > 1 and tokens[-1] in ".?!。":
        tokens.pop()
    return tuple(tokens)


def is_denied(before: Sequence[str], after: Sequence[str]) -> bool:
    return bool(_DENIED_BEFORE.search(" ".join(before)) or _DENIED_AFTER.match(" ".join(after)))


def _in_a_longer_name(text: str, start: int, end: int) -> bool:
    return bool(
        regex.search(r"[^\W_]\\?_$", text[max(start - 3, 0) : start])
        or regex.match(r"\\?_[^\W_]", text[end : end + 3])
    )


def verdict(named: Sequence[str], expected: Sequence[str], kind: str) -> Grade:
    """The grade of an answer that names these labels or options."""
    wanted = " or ".join(map(quote, expected))
    if named and (len(named) == 1 or set(named) <= set(expected)):
        passed = named[0] in expected
        reason = (
            f"names {quote(named[0])}" if passed else f"expected {wanted}, got {quote(named[0])}"
        )
        pair = {"expected": named[0] if passed else expected[0], "predicted": named[0]}
        return Grade(passed, reason=reason, details=pair)
    what = " and ".join(map(quote, named[:4])) or f"no {kind}"
    return no_answer(
        f"expected {wanted}, and it names {what}", expected=expected[0], predicted=None
    )


class ExpectedLabels(NamedTuple):
    labels: Phrases
    expected: list[str]
    new: list[str]  # those of them that no case of the suite has


class OfLabels(ValueGrader):
    """A grader that looks for the suite's labels in the answer."""

    labels: Typed = None  # by default, what the cases of the whole suite expect

    def prepare(self, place: Place, context: Context) -> None:
        super().prepare(place, context)
        listed = self.labels
        if listed is not None and not (isinstance(listed, list) and listed):
            raise InputError("`labels` is a list, such as [spam, ham].")
        check_texts(listed, "`labels`")

    def wanted(self, case: Case, others: AllCases) -> ExpectedLabels:
        own = self.bind(case)
        key = to_json([type(self).__name__, self.labels, self.value])
        labels = others.once(key, lambda: Phrases(self._listed(others.cases)))
        if new := [label for label in own if words(label) not in labels.known]:
            if self.labels is not None:
                hint = suggest(new[0], labels.known.values())
                raise self.misfit(case, f"{quote(new[0])} is not among its `labels`. {hint}")
            labels = Phrases([*labels.known.values(), *new])
        return ExpectedLabels(labels, [labels.known[words(label)] for label in own], new)

    def _listed(self, cases: Sequence[Case]) -> list[str]:
        if self.labels is not None:
            return [as_text(label) for label in self.labels]
        found = []
        for case in cases:
            with suppress(InputError):
                found += self.bind(case)
        return list(dict.fromkeys(found))


class Label(OfLabels):
    """The one label that the answer names is the expected one."""

    value_hint: ClassVar[str] = "the right label"

    def convert(self, value: object) -> list[str]:
        if isinstance(value, dict) or is_blank(value) or value == []:
            raise InputError(f"{quote(value)} is not a label. Give a word or a short phrase.")
        return [label.strip() for label in accepted(value)]

    def bind_among(self, case: Case, others: AllCases) -> ExpectedLabels:
        return self.wanted(case, others)

    def unanswered(self, value: ExpectedLabels) -> Grade:
        return no_answer(expected=value.expected[0], predicted=None)

    def grade(self, attempt: Attempt, value: ExpectedLabels) -> Grade:
        return verdict(concluded(attempt.answer, value.labels.named), value.expected, "label")
