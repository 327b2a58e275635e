"""Intervals and tests. Repeats of a case count as one case throughout."""

from collections.abc import Iterable, Mapping, Sequence
from math import ceil, exp, floor, fsum, isqrt, lgamma, log, sqrt
from statistics import NormalDist
from typing import NamedTuple, TypeVar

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
    fewer = min(lost, gained)
    counted = range(max(fewer - 5 * isqrt(flips) - 20, 0), fewer + 1)  # the rest add nothing
    tail = fsum(exp(base - lgamma(k + 1) - lgamma(flips - k + 1)) for k in counted)
    return 1.0 if abs(lost - gained) <= 1 else min(2 * tail, 1.0)


def holm(p_values: Mapping[K, float]) -> dict[K, float]:
    """P-values adjusted for there being several of them.

    >>> holm({"a": 0.01, "b": 0.04, "c": 0.03})
    {'a': 0.03, 'c': 0.06, 'b': 0.06}
    """
    adjusted, least = {}, 0.0
    for rank, key in enumerate(sorted(p_values, key=p_values.__getitem__)):
        adjusted[key] = least = min(max(least, (len(p_values) - rank) * p_values[key]), 1.0)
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


class Estimated(NamedTuple):
    """A figure with its 95% interval, which one case is too few to give."""

    value: float
    low: float | None
    high: float | None


def mean_of(values: Sequence[float], is_share: bool) -> Estimated:
    """Of shares from 0 to 1 by `share_interval`, and of other numbers by Student's t."""
    size = len(values)
    middle = fsum(values) / size
    variance = fsum([(value - middle) ** 2 for value in values]) / size
    if is_share:
        return share_interval(middle, variance, size)
    if size == 1:
        return Estimated(middle, None, None)
    half = student(size - 1) * sqrt(variance / (size - 1))
    return Estimated(
        middle, middle - half if min(values) < 0 else max(middle - half, 0), middle + half
    )


def share_interval(share: float, variance: float, cases: int) -> Estimated:
    """Wilson's interval, for the count of yes-or-no cases that would vary as little as these.

    One more case of the widest variance is assumed, so that a few equal values prove little.
    """
    widest = share * (1 - share)
    steadier = widest * (cases + 1) / (cases * variance + widest) if widest > 1e-12 else 1
    return Estimated(share, *wilson(share, cases * steadier))


def student(freedom: int) -> float:
    """The 97.5% point of Student's t, to three digits.

    >>> round(student(3), 2), round(student(30), 3)
    (3.18, 2.042)
    """
    if freedom < 5:
        return (12.706, 4.303, 3.182, 2.776)[freedom - 1]
    return Z95 + 2.3723 / freedom + 2.8225 / freedom**2 + 2.556 / freedom**3 + 1.59 / freedom**4


def percentile(ordered: Sequence[float], share: float) -> Estimated:
    """Between the two nearest values. Its interval is by ranks, and ends at the values seen."""

    def at(rank: float) -> float:
        rank = min(max(rank, 0), len(ordered) - 1)
        below, above = ordered[floor(rank)], ordered[ceil(rank)]
        return below + (above - below) * (rank % 1)

    low, high = (end * len(ordered) for end in wilson(share, len(ordered)))
    return Estimated(at(share * (len(ordered) - 1)), at(floor(low) - 1), at(ceil(high)))


def sign_test(lost: int, gained: int) -> float:
    """The one-sided p-value of so many flips for the worse."""
    return mcnemar(lost, gained) / 2 if lost > gained else 1.0
