"""The grader of a task with several right labels or options, all of which must be named."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import ClassVar

from workbench.core.case import AllCases, Case
from workbench.core.errors import InputError
from workbench.core.grade import Grade, no_answer
from workbench.graders.answers import bare, plain
from workbench.graders.attempt import Attempt
from workbench.graders.base import check_texts
from workbench.graders.choice import (
    ChoiceQuestion,
    OfOptions,
    options_affirmed,
    options_of,
    written_letter,
)
from workbench.graders.conclusion import conclusion
from workbench.graders.json_text import parse_json
from workbench.graders.labels import ExpectedLabels, OfLabels, Phrases, words
from workbench.util.choices import Choice
from workbench.util.lists import listed_values
from workbench.util.values import Json, as_text, data_in, quote, to_json

_BETWEEN_ITEMS = re.compile(r"(?:[,;|\n，、；]|\band\b)+")
_CHATTER = {"i", "sure", "yes", "ok", "okay", "well", "so", "thanks", "please", "only", "none"}
_NUMBERED = re.compile(r"^ *\d{1,2}[.)] +(?=\S)", re.MULTILINE)
_LETTERS_IN_WORDS = re.compile(r"[A-J](?:, ?[A-J])*,? (?:and|&) [A-J]")
_IN_BRACES = re.compile(r"\{([^:{}]*)\}")  # as Postgres writes an array, and Python a set
_NONE = re.compile(r"\b(?:none|nothing|no|not|neither|n/a|null|empty)\b|\[\s*\]|\{\}|无|没有|^\W*$")
_DECLINES = re.compile(r"\b(?:sorry|unable|i (?:can ?not|can't|do not know|don't know|am not))\b")


def expected_labels(value: object) -> list[str]:
    """The labels in a cell, in any of the ways in which tables list them.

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
    """The options' letters, where a text is only those.

    >>> joined_letters("ACD"), joined_letters("A C"), joined_letters("BAD")
    (['A', 'C', 'D'], ['A', 'C'], None)
    """
    letters = list(text.replace(" ", ""))
    is_run = re.fullmatch("[A-J ]+", text) and letters == sorted(set(letters))
    return letters if is_run else None


class LabelSet(OfLabels, OfOptions):
    """The answer names exactly the expected labels or options. The score is their F1."""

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

    def bind_among(self, case: Case, others: AllCases) -> ChoiceQuestion | ExpectedLabels:
        key = to_json(["set of options", self.value])
        if self.labels is None and others.once(key, lambda: self._are_options(others, case)):
            return self.question(case, others)
        return self.wanted(case, others)

    def _are_options(self, others: AllCases, case: Case) -> bool:
        """Whether the suite's cases have options, or expect nothing but letters."""
        found = []
        for each in others.cases or [case]:
            with suppress(InputError):
                choices = options_of(each)
                found += [is_option(value, choices) for value in self.options_expected(each)]
        return bool(found) and all(found)

    def unanswered(self, value: ChoiceQuestion | ExpectedLabels) -> Grade:
        nothing = dict.fromkeys(self.metric_names, 0)
        return no_answer(metrics=nothing, expected=value.expected, predicted=[])

    def grade(self, attempt: Attempt, value: ChoiceQuestion | ExpectedLabels) -> Grade:
        answer = _NUMBERED.sub("- ", attempt.answer)
        marked = conclusion(answer)
        named = _named(marked or "", value)
        if not (named or _says_none(marked or "")):
            named = _named(answer, value)
        if not (named or value.expected or _chooses_none(answer)):
            why = "it names no label, and does not say that none applies"
            return no_answer(why, dict.fromkeys(self.metric_names, 0), expected=[], predicted=[])
        return _compared(list(dict.fromkeys(value.expected)), list(dict.fromkeys(named)))


def is_option(value: str, choices: list[Choice]) -> bool:
    if not choices:
        return (written_letter(value) or "Z") <= "J"
    names = {name for choice in choices for name in (bare(choice.text), choice.key)}
    return bool(written_letter(value)) or value.isdecimal() or bare(value) in names


def _says_none(text: str) -> bool:
    return bool(re.match(r"(?:none|nothing|no \w+|n/a|null)\b|\[\s*\]", bare(text)))


def _chooses_none(answer: str) -> bool:
    """Whether an answer that names no label means that. A refusal or a made-up label does not."""
    text = plain(answer)
    return bool(_NONE.search(text) or ": false" in text) and not _DECLINES.search(text)


def _named(text: str, value: ChoiceQuestion | ExpectedLabels) -> list[str]:
    if isinstance(value, ChoiceQuestion):
        is_spelled = any(bare(choice.text) == bare(text) for choice in value.choices)
        letters = None if is_spelled else joined_letters(text.strip(" \n.*()[]\"'"))
        return letters or options_affirmed(text, value.choices)
    found = [label for label, is_affirmed in value.labels.mentioned(text).items() if is_affirmed]
    return found + _made_up(text, value.labels)


def _made_up(text: str, labels: Phrases) -> list[str]:
    """Where the answer is a plain list, those of its items that are no label of the suite."""
    with suppress(ValueError):
        if isinstance(items := parse_json(text, strict=False), list):
            texts = [as_text(item) for item in items]
            return [t for t in texts if not (labels.mentioned(t) or _says_none(t))]
    items = [bare(part.strip(" -*•[]")) for part in _BETWEEN_ITEMS.split(text) if part.strip()]
    longest = max(map(len, labels.known), default=0)
    is_list = all(0 < len(words(item)) <= longest + 1 for item in items)
    if not (is_list and any(words(item) in labels.known for item in items)):
        return []
    known_words = _CHATTER.union(*labels.known)  # a label may itself hold a comma or an "and"
    others = [item for item in items if not labels.mentioned(item) and not item.endswith(":")]
    return [i for i in others if words(i)[0] not in _CHATTER and not known_words >= {*words(i)}]


def _compared(expected: list[str], named: list[str]) -> Grade:
    missing = [label for label in expected if label not in named]
    extra = [label for label in named if label not in expected]
    right = len(expected) - len(missing)
    details: Json = {"expected": expected, "predicted": named}
    if not (missing or extra):
        return Grade(True, 1.0, f"names {_listed(named)}", details, {"precision": 1, "recall": 1})
    metrics = {
        "precision": right / len(named) if named else 0,
        "recall": right / len(expected) if expected else 1,
    }
    problems = [f"misses {_listed(missing)}"] if missing else []
    problems += [f"should not name {_listed(extra)}"] if extra else []
    f1 = 2 * right / (len(expected) + len(named))
    return Grade(False, f1, "; ".join(problems), details, metrics)


def _listed(labels: Sequence[str]) -> str:
    return ", ".join(quote(label, 40) for label in labels[:10]) or "none"
