"""Whether the candidate is worse overall, from every sample of every case.

Each case gives one difference in pass rate. If the two sides are alike, each difference is as
likely to have the other sign, which gives an exact test. More samples sharpen a difference, and
never make one case count as several. With one sample a side, this is McNemar's test.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import fsum, gcd, sqrt
from statistics import NormalDist
from typing import Literal, NamedTuple

from workbench.util.formatting import counted, p_value, percent
from workbench.util.stats import ALPHA, mcnemar

Reading = Literal["worse", "suspicious", "cleared"]

# For each look at the totals: the one-sided p-value under which the candidate is worse, and the one
# under which another round is worth its calls. Together they raise about 4% of false alarms.
LOOKS = ((0.01, 0.35), (0.025, 0.19), (0.025, 0.125), (0.048, 0.0))
# Comparisons that share those false alarms each get a part of the first limit. Two more rounds make
# up the power that this costs.
SHARED_LOOKS = ((0.01, 0.4), (0.02, 0.22), (0.02, 0.15), (0.02, 0.1), (0.02, 0.07), (0.035, 0.0))
ONLY_LOOK = (ALPHA / 2, 0.0)  # where more samples would say nothing new
SIDE_LOOK = (0.005, 0.0)  # for the accepted baseline, beside a comparison that takes the rounds

_MOST_EXACT = 300  # differing cases; with more, the normal curve is as good
_Z = NormalDist().inv_cdf(0.95)


def looks_for(share: float) -> Sequence[tuple[float, float]]:
    """For a comparison that has this share of a plan's false alarms."""
    return LOOKS if share == 1 else SHARED_LOOKS


def look(rounds: int, cases: int, share: float) -> tuple[float, float]:
    """Past 100 cases there is power to spare, and some of it buys fewer false alarms."""
    worse, suspicious = looks_for(share)[rounds]
    return worse * max(0.6, min(1, sqrt(100 / (cases or 1)))), suspicious


class Counts(NamedTuple):
    """One case's passes and samples on each side."""

    passed_before: int
    before: int
    passed_after: int
    after: int

    @property
    def drop(self) -> float:
        return self.passed_before / self.before - self.passed_after / self.after

    @property
    def is_unanimous(self) -> bool:
        return self.passed_before in (0, self.before) and self.passed_after in (0, self.after)


@dataclass(frozen=True)
class Overall:
    cases: Sequence[Counts]
    limits: tuple[float, float] = ONLY_LOOK

    def __str__(self) -> str:
        if all(case.before == case.after == 1 for case in self.cases):
            lost, gained = (sum(case.drop == sign for case in self.cases) for sign in (1, -1))
            flips = f"{lost:,} went from pass to fail and {gained:,} from fail to pass"
            return f"{flips} ({p_value(self.p_value)})"
        before, after = map(percent, self.rates)
        samples = sum(case.before + case.after for case in self.cases)
        chance = (
            f"one-sided {p_value(self.p_value / 2)}" if self.drop > 0 else p_value(self.p_value)
        )
        return (
            f"the pass rate went from {before} to {after}, over {samples:,} samples of "
            f"{counted(len(self.cases), 'case')} ({chance})"
        )

    @property
    def finding(self) -> Reading:
        worse, suspicious = (self.drop > 0 and self.p_value / 2 < limit for limit in self.limits)
        return "worse" if worse else "suspicious" if suspicious else "cleared"

    @property
    def rates(self) -> tuple[float, float]:
        """The mean pass rate before, and after."""
        size = len(self.cases) or 1
        before = fsum(case.passed_before / case.before for case in self.cases) / size
        return before, fsum(case.passed_after / case.after for case in self.cases) / size

    @cached_property
    def drop(self) -> float:
        """The sum of the cases' drops."""
        return round(fsum(case.drop for case in self.cases), 9)

    @cached_property
    def p_value(self) -> float:
        """Two-sided."""
        if not self.drop:
            return 1.0
        sizes = {size for case in self.cases for size in (case.before, case.after)}
        gaps = [gap for case in self.cases if (gap := case.passed_before - case.passed_after)]
        if len(sizes) == 1 and len({*map(abs, gaps)}) == 1:
            return mcnemar(sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps))
        if len(sizes) == 1 and len(gaps) <= _MOST_EXACT:
            return _by_signs(gaps)
        z = max(abs(self.drop) - 0.5 / min(sizes), 0) / sqrt(self._variance)
        return 2 * NormalDist().cdf(-z)

    @property
    def most_missed(self) -> float:
        """The largest drop in pass rate that these samples leave plausible, at 95%."""
        bound = self.drop + _Z**2 / 2 + _Z * sqrt(self._variance + _Z**2 / 4)
        return min(max(bound / (len(self.cases) or 1), 0), self.rates[0] if self.cases else 1)

    @cached_property
    def _variance(self) -> float:
        """Of `drop`. Unequal samples skew a difference, so it is at least that of pure chance."""
        by_chance = 0.0
        for passed_before, before, passed_after, after in self.cases:
            passed, size = passed_before + passed_after, before + after
            by_chance += passed * (size - passed) / ((size - 1) * before * after)
        return max(by_chance, fsum(case.drop**2 for case in self.cases))


def _by_signs(gaps: Sequence[int]) -> float:
    """The chance of a sum as far from zero, if each gap's sign were a coin's toss.

    >>> _by_signs([2, 1, 1])
    0.25
    """
    unit = gcd(*gaps)
    smaller = min(sum(g for g in gaps if g > 0), -sum(g for g in gaps if g < 0)) // unit
    chances = [1.0] + [0.0] * smaller
    for size in (abs(gap) // unit for gap in gaps):
        shifted = [0.0] * size + chances
        chances = [(stay + move) / 2 for stay, move in zip(chances, shifted, strict=False)]
    return min(2 * fsum(chances), 1.0)
