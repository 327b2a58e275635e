"""Graders that compare numbers."""

from decimal import Decimal
from typing import ClassVar

from pydantic import NonNegativeFloat

from workbench.core.errors import CannotGrade, InputError
from workbench.core.grade import Grade
from workbench.graders.answers import accepted, boxed_answer, final_answer
from workbench.graders.attempt import Attempt
from workbench.graders.base import Grader, ValueGrader
from workbench.graders.numerals import Numeral, last_number, numbers
from workbench.util.values import quote, shorten

_ONLY_A_PART = "is only a part of a formula, a range or a time"


class NumberEquals(ValueGrader):
    """The boxed number, or else the last one, equals the value, within `tolerance`.

    Where both have a unit, it counts.
    """

    tolerance: NonNegativeFloat = 0

    value_hint: ClassVar[str] = "a number"

    @property
    def reads_only_answer(self) -> bool:
        return True

    def convert(self, value: object) -> list[Numeral]:
        return [_expected_number(text) for text in accepted(value)]

    def grade(self, attempt: Attempt, value: list[Numeral]) -> Grade:
        number = last_number(boxed_answer(attempt.answer) or "") or last_number(attempt.answer)
        wanted = " or ".join(expected.with_unit() for expected in value)
        if number is None:
            return Grade(False, 0.0, f"expected {wanted}, got no number")
        if any(expected.unit for expected in value):
            got = shorten(number.with_unit())
        else:
            got = shorten(str(number))
        if not number.is_whole:
            return Grade(False, 0.0, f"expected {wanted}; its last number, {got}, {_ONLY_A_PART}")
        tolerance = Decimal(str(self.tolerance))
        passed = any(number.within(expected, tolerance) for expected in value)
        return Grade(passed, reason=f"expected {wanted}, got {got}")


def _expected_number(text: str) -> Numeral:
    """Read the one number in a value, or the one that a worked solution ends in."""
    for part in (text, final_answer(text) or ""):
        candidates = numbers(part)
        if len(candidates) == 1 and candidates[0].is_whole:
            return candidates[0]
    raise InputError(
        f"{quote(text)} is not one number. Write it like 1234.5 or 1,234.5, or use `exact`."
    )


class Latency(Grader):
    """The call took at most `max` milliseconds. A stored reply keeps the time that it took."""

    max: NonNegativeFloat

    @property
    def failure_class(self) -> str:
        return "timeout"

    def grade(self, attempt: Attempt, value: None) -> Grade:
        took = attempt.reply.latency_ms
        if took is None:
            raise CannotGrade("a recorded or batched output has no latency")
        return Grade(took <= self.max, reason=f"{took:.0f} ms, limit {self.max:g} ms")


class Cost(Grader):
    """The call cost at most `max` dollars."""

    max: NonNegativeFloat

    def grade(self, attempt: Attempt, value: None) -> Grade:
        cost = attempt.reply.cost
        if cost is None:
            raise CannotGrade("the cost is unknown; it needs token counts and a model's `price`")
        return Grade(cost <= self.max, reason=f"${cost:.6f}, limit ${self.max:g}")
