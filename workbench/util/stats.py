"""Intervals and tests. Repeats of a case count as one case throughout."""

from collections.abc import Iterable, Mapping, Sequence
from math import ceil, exp, floor, fsum, isqrt, lgamma, log, sqrt
from statistics import NormalDist
from typing import NamedTuple, TypeVar

K = TypeVar("K")

ALPHA = 0.05
Z95 = NormalDist().inv_cdf(0.975)
_POWER = 0.8  # the chance of showing a real difference


def wilson(rate: float, cases: float) -> tuple[float, float]:
    """The 95% Wilson interval of a rate. It is here because importing scipy takes a second.

    >>> [round(end, 4) for end in wilson(0.636, 250)]
    [0.5747, 0.6932]
    """
    shrinkage = Z95**2 / cases
    middle = (rate + shrinkage / 2) / (1 + shrinkage)
    half_width = sqrt(shrinkage * rate * (1 - rate) + shrinkage**2 / 4) / (1 + shrinkage)
    # Rounding must not take an end past 0 or 1, or leave the rate outside.
    low = min(max(middle - half_width, 0), rate)
    high = max(min(middle + half_width, 1), rate)
    return low, high


def mcnemar(lost: int, gained: int) -> float:
    """The two-sided p-value of the exact McNemar test on the cases that changed each way.

    >>> round(mcnemar(59, 54), 5)
    0.70688
    """
    if abs(lost - gained) <= 1:
        return 1.0
    changed = lost + gained
    fewer = min(lost, gained)
    # The lower tail of Binomial(changed, 1/2), with each term computed through its logarithm.
    log_factor = lgamma(changed + 1) - changed * log(2)
    first = max(fewer - 5 * isqrt(changed) - 20, 0)  # the terms below it add nothing
    tail = fsum(
        exp(log_factor - lgamma(k + 1) - lgamma(changed - k + 1)) for k in range(first, fewer + 1)
    )
    return min(2 * tail, 1.0)


def holm(p_values: Mapping[K, float]) -> dict[K, float]:
    """Adjust p-values for multiple comparisons, by Holm's step-down method.

    >>> holm({"a": 0.01, "b": 0.04, "c": 0.03})
    {'a': 0.03, 'c': 0.06, 'b': 0.06}
    """
    adjusted = {}
    previous = 0.0
    for rank, key in enumerate(sorted(p_values, key=p_values.__getitem__)):
        scaled = (len(p_values) - rank) * p_values[key]
        adjusted[key] = min(max(previous, scaled), 1.0)
        previous = adjusted[key]
    return adjusted


def cases_to_settle(lost: int, gained: int, cases: int, alpha: float) -> int | None:
    """About how many cases would show this difference four times in five, if it is real."""
    changed_share = (lost + gained) / cases
    gap = abs(gained - lost) / cases
    if not gap:
        return None
    z_alpha = NormalDist().inv_cdf(1 - alpha / 2)
    z_power = NormalDist().inv_cdf(_POWER)
    # The sample size of McNemar's test by the normal approximation, with a continuity correction.
    spread = z_alpha * sqrt(changed_share) + z_power * sqrt(changed_share - gap**2)
    size = (spread / gap) ** 2 + 1 / gap
    to_two_digits = int(float(f"{size:.2g}"))
    return max(to_two_digits, cases + 1)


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
    """The mean with its interval: `share_interval` for shares from 0 to 1, or else Student's t."""
    size = len(values)
    middle = fsum(values) / size
    variance = fsum([(value - middle) ** 2 for value in values]) / size
    if is_share:
        return share_interval(middle, variance, size)
    if size == 1:
        return Estimated(middle, None, None)
    half_width = student(size - 1) * sqrt(variance / (size - 1))
    low = middle - half_width
    if min(values) >= 0:
        low = max(low, 0)
    return Estimated(middle, low, middle + half_width)


def share_interval(share: float, variance: float, cases: int) -> Estimated:
    """Wilson's interval, for the count of yes-or-no cases that would vary as little as these.

    One more case of the widest variance is assumed, so that a few equal values prove little.
    """
    widest_variance = share * (1 - share)
    effective_cases: float = cases
    if widest_variance > 1e-12:
        effective_cases *= widest_variance * (cases + 1) / (cases * variance + widest_variance)
    low, high = wilson(share, effective_cases)
    return Estimated(share, low, high)


def student(freedom: int) -> float:
    """The 97.5% point of Student's t, to three digits.

    >>> round(student(3), 2), round(student(30), 3)
    (3.18, 2.042)
    """
    if freedom < 5:
        return (12.706, 4.303, 3.182, 2.776)[freedom - 1]
    # The Cornish-Fisher expansion around the normal quantile.
    return Z95 + 2.3723 / freedom + 2.8225 / freedom**2 + 2.556 / freedom**3 + 1.59 / freedom**4


def percentile(ordered: Sequence[float], share: float) -> Estimated:
    """A percentile of sorted values, interpolated between the two nearest.

    The interval is by ranks, so it never reaches past the values seen.
    """
    count = len(ordered)
    low_share, high_share = wilson(share, count)
    return Estimated(
        value=_value_at_rank(ordered, share * (count - 1)),
        low=_value_at_rank(ordered, floor(low_share * count) - 1),
        high=_value_at_rank(ordered, ceil(high_share * count)),
    )


def _value_at_rank(ordered: Sequence[float], rank: float) -> float:
    rank = min(max(rank, 0), len(ordered) - 1)
    below = ordered[floor(rank)]
    above = ordered[ceil(rank)]
    return below + (above - below) * (rank % 1)


def sign_test(lost: int, gained: int) -> float:
    """The one-sided p-value of so many regressions among the changed cases."""
    if lost <= gained:
        return 1.0
    return mcnemar(lost, gained) / 2
