"""Intervals and tests. Repeats of a case count as one case throughout."""

from __future__ import annotations

from math import sqrt
from statistics import NormalDist

Z95 = NormalDist().inv_cdf(0.975)


def wilson(rate: float, cases: float) -> tuple[float, float]:
    """The 95% Wilson interval of a rate. It is here because importing scipy takes a second.

    >>> [round(end, 4) for end in wilson(0.636, 250)]
    [0.5747, 0.6932]
    """
    pull = Z95**2 / cases
    middle = (rate + pull / 2) / (1 + pull)
    half = sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return min(max(middle - half, 0), rate), max(min(middle + half, 1), rate)
