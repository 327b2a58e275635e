"""Graders that read the answer as text."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import product
from typing import Any, ClassVar, Literal, NamedTuple, Self

import regex
from pydantic import Field, NonNegativeInt, model_validator

from workbench.core.case import Case
from workbench.core.errors import CannotGrade, InputError
from workbench.core.grade import Grade
from workbench.core.options import Fraction
from workbench.graders.answers import accepted, bare, final_answer, indentation, normal, plain
from workbench.graders.attempt import Attempt
from workbench.graders.base import Grader, Typed, ValueGrader, as_list, check_texts
from workbench.graders.instance_spellings import spelled_like
from workbench.graders.json_text import difference, parse_json, unescaped
from workbench.graders.phrase_search import stands_in
from workbench.templating.template import template
from workbench.usercode.patterns import compile_pattern, first_match
from workbench.util.instances import InstanceData
from workbench.util.values import as_text, data_in, quote

# Chinese and Japanese are written without spaces, so each of their characters counts as a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WORD = rf"[{_UNSPACED}]|[\p{{L}}\p{{N}}][^\s{_UNSPACED}]*"
_INSIDE_HINT = "; {} is only a part of another word or number, which `substring: true` allows"
_plain = lru_cache(maxsize=64)(plain)  # one answer and its phrases are searched several times


class Exact(ValueGrader):
    """Passes when the answer equals the value.

    If the value is a list, any one of its items passes. If the value is a mapping, the answer is
    compared with it as JSON.

    Example:
        {type: exact, ignore_case: true}
    """

    ignore_case: bool = Field(
        default=False,
        description="Treat upper and lower case as the same.",
        examples=[True],
    )
    collapse_space: bool = Field(
        default=False,
        description="Treat any run of spaces and line breaks as one space.",
        examples=[True],
    )
    trim: bool = Field(
        default=True,
        description="Ignore spaces and line breaks at the start and the end.",
        examples=[False],
    )
    loose: bool = Field(
        default=False,
        description=(
            "Ignore letter case, spacing, Markdown, outer quotes and a final full stop. If the "
            'answer marks its result, as with "the answer is", that result alone may match. '
            "Indentation still counts."
        ),
        examples=[True],
    )

    takes_data: ClassVar[bool] = True

    @property
    def reads_only_answer(self) -> bool:
        return True

    def convert(self, value: object) -> Any:
        return value

    def grade(self, attempt: Attempt, value: object) -> Grade:
        answer = attempt.answer
        value_text = as_text(value)
        # A table's cell can only spell a list or a mapping, while a `value` can be one.
        is_data = self.value is None or not isinstance(value, str)
        has_options = is_data and not isinstance(value, InstanceData)
        options = accepted(value) if has_options else [value_text]
        normalised_answer = self._normalised(answer)
        for option in (*options, value_text):
            if normalised_answer == self._normalised(option):
                return Grade(True, 1.0, f"equals {quote(option)}")
        if is_data and self._is_equal_json(answer, value):
            return Grade(True, 1.0, "equal JSON")
        close = next((option for option in options if _loosely_equal(answer, option)), None)
        if close is not None and self.loose:
            return Grade(True, 1.0, f"equals {self._quoted(close)}")
        wanted = " or ".join(map(self._quoted, options[:5]))
        reason = f"expected {wanted}, got {quote(answer.strip())}"
        if close is not None:
            reason += f"; only {_what_differs(answer, close)} differs, which `loose: true` allows"
        return Grade(False, 0.0, reason)

    def _normalised(self, text: str) -> str:
        text = normal(text, self.ignore_case)
        if self.collapse_space:
            return " ".join(text.split())
        if self.trim:
            return text.strip()
        return text

    def _is_equal_json(self, answer: str, value: object) -> bool:
        data = data_in(value)
        if isinstance(data, list | dict):
            with suppress(ValueError):
                given = parse_json(answer, strict=not self.loose)
                return difference(data, spelled_like(data, given)) is None
        return False

    def _quoted(self, option: str) -> str:
        """Quote an accepted answer for a reason. With `loose`, only its final result is quoted."""
        if self.loose:
            option = final_answer(option) or option
        return quote(option)


class _Reading(NamedTuple):
    """A text as `loose` compares it. Its indentation counts, since that is a part of code."""

    text: str
    indentation: tuple[int, ...]


def _loosely_equal(answer: str, value: str) -> bool:
    answer_readings = _readings(answer)
    value_readings = _readings(value)
    if not answer_readings.isdisjoint(value_readings):
        return True
    from workbench.graders.numerals import is_same_number  # which takes long to import

    pairs = product(answer_readings, value_readings)
    return any(is_same_number(one.text, other.text) for one, other in pairs)


@lru_cache(maxsize=1024)
def _readings(text: str) -> frozenset[_Reading]:
    """Read the whole text, and the final result that it states."""
    forms = (text, final_answer(text))
    return frozenset(_Reading(bare(form), indentation(form)) for form in forms if form)


def _what_differs(answer: str, close: str) -> str:
    """Name the difference between two texts that are loosely equal."""
    if answer.strip() == close.strip():
        return "spacing"
    if answer.strip().lower() == close.strip().lower():
        return "letter case"
    if bare(answer) != bare(close):
        return "the wording around the result"
    return "markup, punctuation or letter case"


class _InText(ValueGrader):
    """A grader that searches text, and so reads an app's data without JSON's escapes."""

    @property
    def reads_only_answer(self) -> bool:
        return True

    def spelled(self, data: object) -> str:
        if isinstance(data, str):
            return data
        return unescaped(data)


class _Search(_InText):
    """A grader that looks for phrases in the answer."""

    value: Typed = Field(
        default=None,
        description=(
            "The phrase to look for, or a list of phrases. By default it is the case's `expected`."
        ),
        examples=[["refund", "{{ order }}"]],
    )
    ignore_case: bool = Field(
        default=True,
        description="Treat upper and lower case as the same.",
        examples=[False],
    )

    value_hint: ClassVar[str] = "a phrase, or a list of them"

    def convert(self, value: object) -> list[str]:
        values = as_list(value)
        if not values or any(item is None or item == "" for item in values):
            raise InputError(
                "the value is empty, so every answer would contain it. Give the text to look for."
            )
        check_texts(values, "the value")
        return [as_text(item) for item in values]

    def is_in(self, phrase: str, text: str) -> bool:
        return phrase in text

    def found(self, answer: str, values: list[str]) -> list[str]:
        """List the values that are in the answer.

        A phrase is found in any typography, and a lone sign such as ’ only as typed.
        """
        plain_answer = _plain(answer, self.ignore_case)
        present = []
        for value in values:
            if any(map(str.isalnum, value)):
                is_present = self.is_in(_plain(value, self.ignore_case), plain_answer)
            else:
                typed_answer = normal(answer, self.ignore_case)
                is_present = self.is_in(normal(value, self.ignore_case), typed_answer)
            if is_present:
                present.append(value)
        return present


class Contains(_Search):
    """Passes when the answer contains every one of the phrases.

    A phrase must begin at the start of a word, and a number must match whole. So `refund` is found
    in "refunded", but not in "nonrefundable". The score is the share of the phrases found.

    Example:
        {type: contains, value: [refund, 30 days]}
    """

    threshold: Fraction | None = Field(
        default=None,
        description=(
            "The share of the phrases that must be found, from 0 to 1. By default all must be."
        ),
        examples=[0.5],
    )
    any: bool = Field(
        default=False,
        description="Pass when at least one of the phrases is found.",
        examples=[True],
    )
    substring: bool = Field(
        default=False,
        description="Also find a phrase inside a longer word or number.",
        examples=[True],
    )

    def is_in(self, phrase: str, text: str) -> bool:
        # A forbidden phrase counts wherever it stands, and so does any in promptfoo's suites.
        if phrase not in text:
            return False
        if self.substring or self.negate:
            return True
        return stands_in(phrase, text) or self._syntax == "nunjucks"

    def unused(self) -> Iterator[str]:
        if self.any and self.threshold is not None:
            yield "`threshold` has no effect when `any` is set"

    def grade(self, attempt: Attempt, value: list[str]) -> Grade:
        found = self.found(attempt.answer, value)
        share = len(found) / len(value)
        if self.any and found:
            return Grade(True, 1.0, f"found {_listed(found)}")
        threshold = 1 if self.threshold is None else self.threshold
        missing = [item for item in value if item not in found]
        reason = f"missing {_listed(missing)}" if missing else f"found {_listed(found)}"
        if missing and self.ignore_case:
            plain_answer = _plain(attempt.answer, self.ignore_case)
            if inside_words := [item for item in missing if plain(item) in plain_answer]:
                reason += _INSIDE_HINT.format(_listed(inside_words[:1]))
        return Grade(share >= threshold, share, reason)


class NotContains(_Search):
    """Passes when the answer contains none of the phrases.

    A phrase counts anywhere, even inside a longer word. The score is the share of the phrases that
    are absent.

    Example:
        {type: not_contains, value: [as an AI, I cannot]}
    """

    def grade(self, attempt: Attempt, value: list[str]) -> Grade:
        found = self.found(attempt.answer, value)
        reason = f"found {_listed(found)}" if found else f"none of {_listed(value)}"
        return Grade(not found, 1 - len(found) / len(value), reason)


class Regex(_InText):
    r"""Passes when a regular expression matches anywhere in the answer.

    A case's field inside a longer pattern is matched as plain text, so you need not escape it. A
    pattern that runs for over one second on an answer makes the cell an error.

    Example:
        {type: regex, value: 'order \d+'}
    """

    value: Typed = Field(
        default=None,
        description=(
            "The regular expression. In YAML, put it in single quotes. By default it is the "
            "case's `expected`."
        ),
        examples=[r"order \d+"],
    )
    ignore_case: bool = Field(
        default=False,
        description="Treat upper and lower case as the same.",
        examples=[True],
    )

    value_hint: ClassVar[str] = "a regular expression"

    def render(self, text: str, case: Case) -> str:
        return template(text, self._syntax).render(case, lambda v: regex.escape(as_text(v)))

    def convert(self, value: object) -> regex.Pattern[str]:
        if isinstance(value, list | dict) or value == "":
            raise InputError(
                f"{quote(value)} is not a pattern. In YAML, put a pattern in single quotes."
            )
        return compile_pattern(as_text(value), self.ignore_case)

    def grade(self, attempt: Attempt, value: regex.Pattern[str]) -> Grade:
        if hit := first_match(value, attempt.answer):
            return Grade(True, 1.0, f"matched {quote(hit[0])}")
        return Grade(False, 0.0, f"no match for {quote(value.pattern)}")


class Length(Grader):
    """Passes when the answer is no shorter than `min` and no longer than `max`.

    Give at least one of the two. `value` is another name for `max`.

    Example:
        {type: length, max: 50, unit: words}
    """

    min: NonNegativeInt | None = Field(
        default=None,
        description="The shortest length that passes.",
        examples=[10],
    )
    max: NonNegativeInt | None = Field(
        default=None,
        description="The longest length that passes.",
        examples=[200],
    )
    unit: Literal["characters", "chars", "words", "tokens"] = Field(
        default="characters",
        description=(
            "What to count. `chars` is short for `characters`. `tokens` uses the provider's count "
            "for the whole reply, without its reasoning tokens."
        ),
        examples=["words"],
    )

    @model_validator(mode="after")
    def _has_bounds(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("length has no bounds. Give it `min`, `max` or both.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"`min` ({self.min}) is above `max` ({self.max}). Swap them.")
        return self

    @property
    def reads_only_answer(self) -> bool:
        return self.unit != "tokens"

    def grade(self, attempt: Attempt, value: None) -> Grade:
        size = self._measure(attempt)
        if self.max is not None and size > self.max:
            reason = f"{size} {self.unit}, over the limit of {self.max}"
            return Grade(False, 0.0, reason, details={"class": "too long"})
        if self.min is not None and size < self.min:
            return Grade(False, 0.0, f"{size} {self.unit}, under the minimum of {self.min}")
        return Grade(True, 1.0, f"{size} {self.unit}")

    def _measure(self, attempt: Attempt) -> int:
        if self.unit == "words":
            return len(compile_pattern(_WORD).findall(attempt.answer))
        if self.unit != "tokens":
            return len(attempt.answer.strip())
        if attempt.reply.output_tokens is None:
            raise CannotGrade("this reply has no token count; measure words or characters instead")
        return attempt.reply.output_tokens - (attempt.reply.reasoning_tokens or 0)


def _listed(values: list[str]) -> str:
    return ", ".join([quote(value, 40) for value in values])
