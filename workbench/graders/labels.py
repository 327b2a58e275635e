"""The grader of a classifier: which one label does the answer name?"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import ClassVar, NamedTuple

import regex
from pydantic import Field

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
# A negation, with only filler words between it and the label: "not a", "don't think it is".
_DENIED_BEFORE = regex.compile(
    r"(?:\b(?:not|non|\w+n't|cannot|never|no longer|neither|nor)|不|非)"
    r"(?: (?:an?|the|very|yet|quite|(?!only)\w+ly|think|believe|be|been|seem|look|appear|considered"
    r"|about|related|to|option|that|this|it|s|is|是|[\"'`(\[]))*$"
)
# A denial that follows the label, such as "is wrong".
_DENIED_AFTER = regex.compile(
    r"(?:[\"'`)\]] )?is (?:wrong|incorrect|tempting|not (?:right|correct))\b"
)
# What follows the label in `"spam": false` or "spam: no".
_SWITCHED_OFF = regex.compile(r"""["'*]*[:=][ "'*]*(?:false|no)["'*]* *(?:[,;.}\n]|$)""")
_ALSO_DENIED = regex.compile(r"n?or(?: an?| the)?")  # as in "not a bug or a refund"
# Labels that are also the small words of a sentence: "no idea", "any other details".
_BEFORE_OTHER = {"any", "no", "each", "some"}
# A word that "no" qualifies, as in "no idea". It is not one that starts a new clause.
_AFTER_NO = regex.compile(
    r" (?!(?:i|it|he|she|they|we|you|the|an?|this|that|there|because|since|as|is|and|or|not)\b)"
    r"[a-z]"
)

Words = tuple[str, ...]


class Phrases:
    """A set of phrases to find in a text, as whole words in any case.

    Spaces, hyphens and underscores count alike.
    """

    def __init__(self, phrases: Iterable[str]) -> None:
        self.known: dict[Words, str] = {}
        for phrase in phrases:
            self.known.setdefault(words(phrase), phrase)
        sizes = {len(phrase_words) for phrase_words in self.known} - {0}
        self._sizes = sorted(sizes, reverse=True)  # so that the longest phrase is tried first

    def named(self, text: str) -> list[str]:
        """List the phrases that the text names, once each.

        A phrase that is part of a longer one does not count. Nor does a lone one that is denied,
        as in "not valid".
        """
        return unless_lone_denial(self.mentioned(text))

    def mentioned(self, text: str) -> dict[str, bool]:
        """Map each phrase in the text to whether it ever stands there without being denied."""
        text = plain(text)
        matches = list(_TOKEN.finditer(text))
        tokens = tuple(match[0] for match in matches)
        mentions: dict[str, bool] = {}
        previous_end = 0  # of the last phrase, as an index into the tokens
        denied = False  # whether the last phrase that counted was denied
        for start in range(len(tokens)):
            phrase_words = self._longest_at(tokens, start)
            end = start + len(phrase_words)
            if not phrase_words or end <= previous_end:
                continue
            continues_denial = denied and _ALSO_DENIED.fullmatch(
                " ".join(tokens[previous_end:start])
            )
            previous_end = end

            text_start = matches[start].start()
            text_end = matches[end - 1].end()
            before = tokens[max(start - 8, 0) : start]
            after = tokens[end : end + 4]
            if phrase_words == ("no",) and _AFTER_NO.match(text, text_end):
                continue
            if phrase_words == ("other",) and _BEFORE_OTHER.intersection(before[-1:]):
                continue
            if _in_a_longer_name(text, text_start, text_end):
                continue

            denied = bool(
                is_denied(before, after) or continues_denial or _SWITCHED_OFF.match(text, text_end)
            )
            phrase = self.known[phrase_words]
            mentions[phrase] = mentions.get(phrase, False) or not denied
        return mentions

    def _longest_at(self, tokens: Words, start: int) -> Words:
        """Give the words of the longest phrase that starts at this token, or none."""
        for size in self._sizes:
            candidate = tokens[start : start + size]
            if candidate in self.known:
                return candidate
        return ()


def affirmed(mentions: Mapping[str, bool]) -> list[str]:
    """List the names that were mentioned without being denied."""
    return [name for name, is_affirmed in mentions.items() if is_affirmed]


def unless_lone_denial(mentions: Mapping[str, bool]) -> list[str]:
    """List all names that were mentioned, or none if there is only one and it was denied."""
    if len(mentions) > 1 or any(mentions.values()):
        return list(mentions)
    return []


def words(text: str) -> Words:
    """Split a text into the tokens by which phrases are compared, less any closing punctuation.

    >>> words("Card_Arrival?"), words("C++"), words("-1")
    (('card', 'arrival'), ('c++',), ('-1',))
    """
    tokens = _TOKEN.findall(plain(text))
    while len(tokens) > 1 and tokens[-1] in ".?!。":
        tokens.pop()
    return tuple(tokens)


def is_denied(before: Sequence[str], after: Sequence[str]) -> bool:
    """Tell whether the words before and after a name deny it."""
    return bool(_DENIED_BEFORE.search(" ".join(before)) or _DENIED_AFTER.match(" ".join(after)))


def _in_a_longer_name(text: str, start: int, end: int) -> bool:
    """Tell whether an underscore joins this part of the text to more, as in `my_card`."""
    return bool(
        regex.search(r"[^\W_]\\?_$", text[max(start - 3, 0) : start])
        or regex.match(r"\\?_[^\W_]", text[end : end + 3])
    )


def verdict(named: Sequence[str], expected: Sequence[str], kind: str) -> Grade:
    """Grade an answer that names these labels or options. `kind` is "label" or "option"."""
    wanted = " or ".join(map(quote, expected))
    is_clear = len(named) == 1 or set(named) <= set(expected)
    if not named or not is_clear:
        what = " and ".join(map(quote, named[:4])) or f"no {kind}"
        why = f"expected {wanted}, and it names {what}"
        return no_answer(why, expected=expected[0], predicted=None)
    predicted = named[0]
    if predicted in expected:
        details = {"expected": predicted, "predicted": predicted}
        return Grade(True, reason=f"names {quote(predicted)}", details=details)
    details = {"expected": expected[0], "predicted": predicted}
    return Grade(False, reason=f"expected {wanted}, got {quote(predicted)}", details=details)


class ExpectedLabels(NamedTuple):
    """The labels that an answer may name, and those that are right for one case."""

    labels: Phrases
    expected: list[str]
    new: list[str]  # the expected labels that no case of the suite has


class OfLabels(ValueGrader):
    """A grader that looks for the suite's labels in the answer."""

    labels: Typed = Field(
        default=None,
        description=(
            "All the labels that an answer could name. By default they are the labels that the "
            "suite's cases expect, even if a run uses only some of the cases."
        ),
        examples=[["billing", "shipping", "other"]],
    )

    @property
    def reads_only_answer(self) -> bool:
        return True

    def prepare(self, place: Place, context: Context) -> None:
        super().prepare(place, context)
        is_filled_list = isinstance(self.labels, list) and self.labels
        if self.labels is not None and not is_filled_list:
            raise InputError("`labels` must be a list, such as [spam, ham].")
        check_texts(self.labels, "`labels`")

    def wanted(self, case: Case, others: AllCases) -> ExpectedLabels:
        """Give the suite's labels, and the case's right ones as the suite spells them."""
        case_labels = self.bind(case)
        key = to_json([type(self).__name__, self.labels, self.value])
        labels = others.once(key, lambda: Phrases(self._all_labels(others.cases)))
        new = [label for label in case_labels if words(label) not in labels.known]
        if new:
            if self.labels is not None:
                hint = suggest(new[0], labels.known.values())
                raise self.misfit(case, f"{quote(new[0])} is not among its `labels`. {hint}")
            labels = Phrases([*labels.known.values(), *new])
        expected = [labels.known[words(label)] for label in case_labels]
        return ExpectedLabels(labels, expected, new)

    def _all_labels(self, cases: Sequence[Case]) -> list[str]:
        if self.labels is not None:
            return [as_text(label) for label in self.labels]
        labels = []
        for case in cases:
            with suppress(InputError):
                labels += self.bind(case)
        return list(dict.fromkeys(labels))


class Label(OfLabels):
    """Passes when the answer names the expected label, and no other.

    Use it for a classifier. The label may stand in a sentence, in any letter case. An answer that
    names no label, or two, fails with "no answer". If the value is a list, any one of its labels
    passes. The run reports `macro_f1` and which labels were confused.

    Example:
        {type: label, labels: [billing, shipping, other]}
    """

    value_hint: ClassVar[str] = "the right label"

    def convert(self, value: object) -> list[str]:
        if isinstance(value, dict) or is_blank(value) or value == []:
            raise InputError(f"{quote(value)} is not a label. Give a word or a short phrase.")
        return [label.strip() for label in accepted(value)]

    def bind_in_suite(self, case: Case, others: AllCases) -> ExpectedLabels:
        return self.wanted(case, others)

    def unanswered(self, value: ExpectedLabels) -> Grade:
        return no_answer(expected=value.expected[0], predicted=None)

    def grade(self, attempt: Attempt, value: ExpectedLabels) -> Grade:
        named = concluded(attempt.answer, value.labels.named)
        return verdict(named, value.expected, "label")
