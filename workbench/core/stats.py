"""Intervals and tests. Repeats of a case count as one case throughout."""

from collections.abc import Iterable, Mapping
from math import exp, fsum, lgamma, log, sqrt
from statistics import NormalDist
from typing import TypeVar

K = TypeVar("K")

ALPHA = 0.05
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


def mcnemar(lost: int, gained: int) -> float:
    """The two-sided p-value of the exact McNemar test on the cases that flipped each way.

    >>> round(mcnemar(59, 54), 5)
    0.70688
    """
    flips = lost + gained
    base = lgamma(flips + 1) - flips * log(2)
    tail = fsum(
        exp(base - lgamma(k + 1) - lgamma(flips - k + 1)) for k in range(min(lost, gained) + 1)
    )
    return 1.0 if abs(lost - gained) <= 1 else min(2 * tail, 1.0)


def holm(p_values: Mapping[K, float]) -> dict[K, float]:
    """P-values adjusted for there being several of them.

    >>> holm({"a": 0.01, "b": 0.04, "c": 0.03})
    {'a': 0.03, 'c': 0.06, 'b': 0.06}
    """
    adjusted, floor = {}, 0.0
    for rank, key in enumerate(sorted(p_values, key=p_values.__getitem__)):
        adjusted[key] = floor = min(max(floor, (len(p_values) - rank) * p_values[key]), 1.0)
    return adjusted


def cases_to_settle(lost: int, gained: int, cases: int, alpha: float) -> int | None:
    """About how many cases would show this difference four times in five, if it is real."""
    differing, gap = (lost + gained) / cases, abs(gained - lost) / cases
    if not gap:
        return None
    z_alpha, z_power = NormalDist().inv_cdf(1 - alpha / 2), NormalDist().inv_cdf(0.8)
    size = ((z_alpha * sqrt(differing) + z_power * sqrt(differing - gap**2)) / gap) ** 2 + 1 / gap
    return max(int(float(f"{size:.2g}")), cases + 1)


def mean(values: Iterable[float | None]) -> float | None:
    """The mean of the values that are known."""
    known = [value for value in values if value is not None]
    return fsum(known) / len(known) if known else None
