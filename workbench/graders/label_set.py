"""The grader of a task with several right labels or options, all of which must be named."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import ClassVar

from pydantic import Field

from workbench.core.case import AllCases, Case
from workbench.core.errors import InputError
from workbench.core.grade import Grade, no_answer
from workbench.graders.answers import bare, plain
from workbench.graders.attempt import Attempt
from workbench.graders.base import Typed, check_texts
from workbench.graders.choice import (
    ChoiceQuestion,
    OfOptions,
    options_affirmed,
    options_of,
    written_letter,
)
from workbench.graders.conclusion import conclusion
from workbench.graders.json_text import parse_json
from workbench.graders.labels import ExpectedLabels, OfLabels, Phrases, affirmed, words
from workbench.util.choices import Choice
from workbench.util.lists import listed_values
from workbench.util.values import Json, as_text, data_in, quote, to_json

_BETWEEN_ITEMS = re.compile(r"(?:[,;|\n，、；]|\band\b)+")
# An item of a list that starts with one of these words is small talk, and not a made-up label.
_CHATTER = {"i", "sure", "yes", "ok", "okay", "well", "so", "thanks", "please", "only", "none"}
_NUMBERED = re.compile(r"^ *\d{1,2}[.)] +(?=\S)", re.MULTILINE)  # the number of a list's item
_LETTERS_IN_WORDS = re.compile(r"[A-J](?:, ?[A-J])*,? (?:and|&) [A-J]")  # as in "A, B and D"
_IN_BRACES = re.compile(r"\{([^:{}]*)\}")  # as Postgres writes an array, and Python a set
# A sign, anywhere in an answer, that no label applies. An answer without a word is one too.
_NONE = re.compile(r"\b(?:none|nothing|no|not|neither|n/a|null|empty)\b|\[\s*\]|\{\}|无|没有|^\W*$")
_DECLINES = re.compile(r"\b(?:sorry|unable|i (?:can ?not|can't|do not know|don't know|am not))\b")


def expected_labels(value: object) -> list[str]:
    """List the labels in a table's cell, in any of the ways in which tables list them.

    >>> expected_labels("{card,lost}"), expected_labels("A, B and D")
    (['card', 'lost'], ['A', 'B', 'D'])
    """
    text = value.strip() if isinstance(value, str) else ""
    if _LETTERS_IN_WORDS.fullmatch(text):
        return re.findall("[A-J]", text)
    if in_braces := _IN_BRACES.fullmatch(text):
        return listed_values(f"[{in_braces[1]}]")
    data = data_in(value)
    check_texts(data, "the value")
    return listed_values(data)


def joined_letters(text: str) -> list[str] | None:
    """List the options' letters, if a text is only such letters in alphabetical order.

    >>> joined_letters("ACD"), joined_letters("A C"), joined_letters("BAD")
    (['A', 'C', 'D'], ['A', 'C'], None)
    """
    letters = list(text.replace(" ", ""))
    if re.fullmatch("[A-J ]+", text) and letters == sorted(set(letters)):
        return letters
    return None


class LabelSet(OfLabels, OfOptions):
    """Passes when the answer names all of the expected labels or options, and no others.

    The score is the answer's F1. The grader also reports the metrics `precision` and `recall`.

    Example:
        {type: set, labels: [card, lost, fee]}
    """

    value: Typed = Field(
        default=None,
        description=(
            "The labels or options that the answer must name, or `[]` for none. By default it is "
            "the case's `expected`."
        ),
        examples=[["card", "lost"]],
    )

    value_hint: ClassVar[str] = "a list of the right labels or options, or [] for none"

    @property
    def metric_names(self) -> tuple[str, ...]:
        return "precision", "recall"

    def convert(self, value: object) -> list[str]:
        return expected_labels(value)

    def options_expected(self, case: Case) -> list[str]:
        values: list[str] = self.bind(case)
        texts = {choice.text for choice in options_of(case)}
        if len(values) == 1 and values[0] not in texts:
            return joined_letters(values[0]) or values
        return values

    def bind_in_suite(self, case: Case, others: AllCases) -> ChoiceQuestion | ExpectedLabels:
        key = to_json(["set of options", self.value])
        if self.labels is None and others.once(key, lambda: self._are_options(others, case)):
            return self.question(case, others)
        return self.wanted(case, others)

    def _are_options(self, others: AllCases, case: Case) -> bool:
        """Tell whether all that the cases expect are their options, or else letters."""
        are_options = []
        for other in others.cases or [case]:
            with suppress(InputError):
                choices = options_of(other)
                are_options += [is_option(value, choices) for value in self.options_expected(other)]
        return bool(are_options) and all(are_options)

    def unanswered(self, value: ChoiceQuestion | ExpectedLabels) -> Grade:
        zeros = dict.fromkeys(self.metric_names, 0)
        return no_answer(metrics=zeros, expected=value.expected, predicted=[])

    def grade(self, attempt: Attempt, value: ChoiceQuestion | ExpectedLabels) -> Grade:
        answer = _NUMBERED.sub("- ", attempt.answer)
        stated = conclusion(answer) or ""
        named = _named(stated, value)
        if not named and not _says_none(stated):
            named = _named(answer, value)
        if not named and not value.expected and not _chooses_none(answer):
            why = "it names no label, and does not say that none applies"
            zeros = dict.fromkeys(self.metric_names, 0)
            return no_answer(why, metrics=zeros, expected=[], predicted=[])
        return _compared(list(dict.fromkeys(value.expected)), list(dict.fromkeys(named)))


def is_option(value: str, choices: list[Choice]) -> bool:
    """Tell whether a value can name an option. Where none is known, a letter up to J can."""
    letter = written_letter(value)
    if not choices:
        return letter is not None and letter <= "J"
    if letter or value.isdecimal():
        return True
    name = bare(value)
    return any(name in (bare(choice.text), choice.key) for choice in choices)


def _says_none(text: str) -> bool:
    """Tell whether a text starts with "none" or the like."""
    return bool(re.match(r"(?:none|nothing|no \w+|n/a|null)\b|\[\s*\]", bare(text)))


def _chooses_none(answer: str) -> bool:
    """Tell whether an answer that names no label means so. A refusal or made-up label does not."""
    text = plain(answer)
    return bool(_NONE.search(text) or ": false" in text) and not _DECLINES.search(text)


def _named(text: str, value: ChoiceQuestion | ExpectedLabels) -> list[str]:
    """List the options or labels that a text names and does not deny, with any made-up labels."""
    if isinstance(value, ExpectedLabels):
        return affirmed(value.labels.mentioned(text)) + _made_up(text, value.labels)
    is_text_of_an_option = any(bare(choice.text) == bare(text) for choice in value.choices)
    if not is_text_of_an_option:
        letters = joined_letters(text.strip(" \n.*()[]\"'"))
        if letters:
            return letters
    return options_affirmed(text, value.choices)


def _made_up(text: str, labels: Phrases) -> list[str]:
    """List the items that are no label of the suite, if the answer is a plain list."""
    with suppress(ValueError):
        data = parse_json(text, strict=False)
        if isinstance(data, list):
            items = [as_text(item) for item in data]
            return [item for item in items if not labels.mentioned(item) and not _says_none(item)]
    items = [bare(part.strip(" -*•[]")) for part in _BETWEEN_ITEMS.split(text) if part.strip()]
    if not _is_list_of_labels(items, labels):
        return []
    known_words = _CHATTER.union(*labels.known)  # a label may itself hold a comma or an "and"
    made_up = []
    for item in items:
        if labels.mentioned(item) or item.endswith(":"):
            continue
        item_words = words(item)
        if item_words[0] not in _CHATTER and not known_words.issuperset(item_words):
            made_up.append(item)
    return made_up


def _is_list_of_labels(items: list[str], labels: Phrases) -> bool:
    """Tell whether every item is about as short as a label, and at least one is a label."""
    longest = max(map(len, labels.known), default=0)
    are_short = all(0 < len(words(item)) <= longest + 1 for item in items)
    return are_short and any(words(item) in labels.known for item in items)


def _compared(expected: list[str], named: list[str]) -> Grade:
    missing = [label for label in expected if label not in named]
    extra = [label for label in named if label not in expected]
    details: Json = {"expected": expected, "predicted": named}
    metrics: dict[str, float] = {"precision": 1, "recall": 1}
    if not missing and not extra:
        return Grade(True, 1.0, f"names {_listed(named)}", details=details, metrics=metrics)
    right = len(expected) - len(missing)
    metrics["precision"] = right / len(named) if named else 0
    metrics["recall"] = right / len(expected) if expected else 1
    problems = []
    if missing:
        problems.append(f"misses {_listed(missing)}")
    if extra:
        problems.append(f"should not name {_listed(extra)}")
    f1 = 2 * right / (len(expected) + len(named))
    return Grade(False, f1, "; ".join(problems), details=details, metrics=metrics)


def _listed(labels: Sequence[str]) -> str:
    return ", ".join(quote(label, 40) for label in labels[:10]) or "none"
