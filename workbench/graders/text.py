"""Graders that read the answer as text."""

from __future__ import annotations

import unicodedata
from typing import Any, ClassVar, Literal, Self

import regex
from pydantic import NonNegativeInt, model_validator

from workbench.core.case import Case
from workbench.core.errors import CannotGrade, InputError
from workbench.core.grade import Attempt, Grade
from workbench.core.options import Fraction
from workbench.core.patterns import compile_pattern, matches
from workbench.core.template import template
from workbench.core.values import as_text, quote
from workbench.graders.base import Grader, ValueGrader

# Chinese and Japanese are written without spaces, so each of their characters counts as a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[\p{{L}}\p{{N}}][^\s{_UNSPACED}]*")


def normal(text: str, ignore_case: bool) -> str:
    text = unicodedata.normalize("NFC", text).replace("\r\n", "\n")
    return text.casefold() if ignore_case else text


class Exact(ValueGrader):
    """Equal after trimming."""

    ignore_case: bool = False
    collapse_space: bool = False
    trim: bool = True

    def grade(self, attempt: Attempt, value: str) -> Grade:
        if self._even(attempt.answer) == self._even(value):
            return Grade(True, 1.0, f"equals {quote(value)}")
        return Grade(False, 0.0, f"expected {quote(value)}, got {quote(attempt.answer.strip())}")

    def _even(self, text: str) -> str:
        text = normal(text, self.ignore_case)
        return (
            " ".join(text.split()) if self.collapse_space else text.strip() if self.trim else text
        )


class _Search(ValueGrader):
    ignore_case: bool = True

    value_hint: ClassVar[str] = "a phrase, or a list of them"

    def convert(self, value: Any) -> list[str]:
        values = value if isinstance(value, list) else [value]
        if not values or any(item is None or item == "" for item in values):
            raise InputError("an empty value is found in every answer. Give the text to look for.")
        return [as_text(item) for item in values]

    def found(self, answer: str, values: list[str]) -> list[str]:
        text = normal(answer, self.ignore_case)
        return [value for value in values if normal(value, self.ignore_case) in text]


class Contains(_Search):
    """Every value is present. The score is the share found."""

    threshold: Fraction | None = None
    any: bool = False

    def grade(self, attempt: Attempt, value: list[str]) -> Grade:
        found = self.found(attempt.answer, value)
        share = len(found) / len(value)
        if self.any and found:
            return Grade(True, 1.0, f"found {_listed(found)}")
        passed = share >= (1 if self.threshold is None else self.threshold)
        missing = [item for item in value if item not in found]
        reason = f"missing {_listed(missing)}" if missing else f"found {_listed(found)}"
        return Grade(passed, share, reason)


class NotContains(_Search):
    """None of the values is present. The score is the share absent."""

    def grade(self, attempt: Attempt, value: list[str]) -> Grade:
        found = self.found(attempt.answer, value)
        reason = f"found {_listed(found)}" if found else f"none of {_listed(value)}"
        return Grade(not found, 1 - len(found) / len(value), reason)


class Regex(ValueGrader):
    """The pattern is found anywhere. A field inside a longer pattern is matched literally."""

    ignore_case: bool = False

    value_hint: ClassVar[str] = "a regular expression"

    def render(self, text: str, case: Case) -> str:
        return template(text, self._syntax).render(case, lambda v: regex.escape(as_text(v)))

    def convert(self, value: Any) -> regex.Pattern[str]:
        if isinstance(value, list | dict) or value == "":
            raise InputError(
                f"{quote(value)} is not a pattern. In YAML, put a pattern in single quotes."
            )
        return compile_pattern(as_text(value), self.ignore_case)

    def grade(self, attempt: Attempt, value: regex.Pattern[str]) -> Grade:
        if found := matches(value, attempt.answer):
            return Grade(True, 1.0, f"matched {quote(found[0][0])}")
        return Grade(False, 0.0, f"no match for {quote(value.pattern)}")


class Length(Grader):
    """Within `min` and `max`. Tokens are the provider's count for the reply, less reasoning."""

    min: NonNegativeInt | None = None
    max: NonNegativeInt | None = None
    unit: Literal["characters", "chars", "words", "tokens"] = "characters"

    @model_validator(mode="after")
    def _has_bounds(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("length has no bounds. Give it `min`, `max` or both.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"`min` ({self.min}) is above `max` ({self.max}). Swap them.")
        return self

    def grade(self, attempt: Attempt, value: None) -> Grade:
        size = self._measure(attempt)
        if self.max is not None and size > self.max:
            return Grade(
                False,
                0.0,
                f"{size} {self.unit}, over the limit of {self.max}",
                {"class": "too long"},
            )
        if self.min is not None and size < self.min:
            return Grade(False, 0.0, f"{size} {self.unit}, under the minimum of {self.min}")
        return Grade(True, 1.0, f"{size} {self.unit}")

    def _measure(self, attempt: Attempt) -> int:
        if self.unit == "words":
            return len(_WORD.findall(attempt.answer))
        if self.unit != "tokens":
            return len(attempt.answer.strip())
        if attempt.reply.output_tokens is None:
            raise CannotGrade("this reply has no token count; measure words or characters instead")
        return attempt.reply.output_tokens - (attempt.reply.reasoning_tokens or 0)


def _listed(values: list[str]) -> str:
    return ", ".join(quote(value, 40) for value in values)
