"""Graders that compare numbers."""

from decimal import Decimal
from typing import ClassVar

from pydantic import Field, NonNegativeFloat

from workbench.core.errors import CannotGrade, InputError
from workbench.core.grade import Grade
from workbench.graders.answers import accepted, boxed_answer, final_answer
from workbench.graders.attempt import Attempt
from workbench.graders.base import Grader, ValueGrader
from workbench.graders.numerals import Numeral, last_number, numbers
from workbench.util.values import quote, shorten

_ONLY_A_PART = "is only a part of a formula, a range or a time"


class NumberEquals(ValueGrader):
    r"""Passes when the last number in the answer equals the value.

    A number that is marked as the result, as in `#### 18` or `\boxed{18}`, is used instead of the
    last one. If both numbers have a unit, the units are converted, so `5000 mg` equals `5 g`. If
    the value is a list, any one of its numbers passes.

    Example:
        {type: number, tolerance: 0.01}
    """

    tolerance: NonNegativeFloat = Field(
        default=0,
        description="The largest difference that still passes, in the unit of the expected number.",
        examples=[0.01],
    )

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
    """Passes when the reply took at most `max` milliseconds.

    A stored reply keeps the time that it first took. A recorded answer or a reply from a batch API
    has no time, so its cell is an error.

    Example:
        {type: latency, max: 2000}
    """

    max: NonNegativeFloat = Field(
        description=(
            "The longest time that passes, in milliseconds. `value` is another name for it."
        ),
        examples=[2000],
    )

    @property
    def failure_class(self) -> str:
        return "timeout"

    def grade(self, attempt: Attempt, value: None) -> Grade:
        took = attempt.reply.latency_ms
        if took is None:
            raise CannotGrade(
                "this answer has no latency, because it was recorded or came from a batch API"
            )
        return Grade(took <= self.max, reason=f"{took:.0f} ms, limit {self.max:g} ms")


class Cost(Grader):
    """Passes when the reply cost at most `max` dollars.

    If the reply's cost is not known, the cell is an error.

    Example:
        {type: cost, max: 0.002}
    """

    max: NonNegativeFloat = Field(
        description="The highest cost that passes, in dollars. `value` is another name for it.",
        examples=[0.002],
    )

    def grade(self, attempt: Attempt, value: None) -> Grade:
        cost = attempt.reply.cost
        if cost is None:
            raise CannotGrade(
                "the cost is unknown; the reply needs token counts, and its model needs a `price`"
            )
        return Grade(cost <= self.max, reason=f"${cost:.6f}, limit ${self.max:g}")
