"""Graders that compare numbers."""

from __future__ import annotations

import re
from decimal import MAX_EMAX, Decimal, localcontext
from typing import Any, ClassVar

from pydantic import NonNegativeFloat

from workbench.core.errors import CannotGrade, InputError
from workbench.core.grade import Attempt, Grade
from workbench.core.values import as_text, quote, shorten
from workbench.graders.base import Grader, ValueGrader

_NUMBER = re.compile(
    r"""
    (?P<minus> (?<![0-9A-Za-z)%]) [-−] [$€£¥]? )?    # a hyphen after a word or number is no sign
    (?P<digits>
        (?: \d{1,3} (?:,\d{3})+ (?!\d) | \d+ ) (?:\.\d+)?
        | (?<![\w.]) \.\d+
    )
    (?P<exponent> [eE] [-+]? \d{1,3} \b )?
    """,
    re.VERBOSE,
)


def numbers(text: str) -> list[Decimal]:
    """The numbers in a text. A comma groups thousands only before exactly three digits.

    >>> [str(n) for n in numbers("-$1,000.50 in 3-5 days, or 1,2")]
    ['-1000.50', '3', '5', '1', '2']
    """
    return [
        Decimal(("-" if minus else "") + digits.replace(",", "") + exponent)
        for minus, digits, exponent in _NUMBER.findall(text)
    ]


class NumberEquals(ValueGrader):
    """The last number in the answer equals the value, within `tolerance`."""

    tolerance: NonNegativeFloat = 0

    value_hint: ClassVar[str] = "a number"

    def convert(self, value: Any) -> Decimal:
        found = numbers(as_text(value))
        if len(found) != 1:
            raise InputError(f"{quote(value)} is not one number. Write it like 1234.5 or 1,234.5.")
        return found[0]

    def grade(self, attempt: Attempt, value: Decimal) -> Grade:
        found = numbers(attempt.answer)
        if not found:
            return Grade(False, 0.0, f"expected {value}, got no number")
        with localcontext(Emax=MAX_EMAX):
            passed = abs(found[-1] - value) <= Decimal(str(self.tolerance))
        return Grade(passed, reason=f"expected {value}, got {shorten(str(found[-1]))}")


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
