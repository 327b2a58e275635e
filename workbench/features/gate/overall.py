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


class Look(NamedTuple):
    """The limits on the one-sided p-value at one look at the totals, after a round of samples."""

    worse: float  # under this, the candidate is worse
    suspicious: float  # under this, another round is worth its calls


# Together, these looks raise about 4% of false alarms.
LOOKS = (Look(0.01, 0.35), Look(0.025, 0.19), Look(0.025, 0.125), Look(0.048, 0.0))
# Comparisons that share those false alarms each get a part of the first limit. Two more rounds make
# up the power that this costs.
SHARED_LOOKS = (
    Look(0.01, 0.4),
    Look(0.02, 0.22),
    Look(0.02, 0.15),
    Look(0.02, 0.1),
    Look(0.02, 0.07),
    Look(0.035, 0.0),
)
ONLY_LOOK = Look(ALPHA / 2, 0.0)  # where more samples would say nothing new
SIDE_LOOK = Look(0.005, 0.0)  # for the accepted baseline, beside a comparison that takes the rounds

_MOST_EXACT = 300  # differing cases; with more, the normal curve is as good
_Z = NormalDist().inv_cdf(0.95)


def looks_for(share: float) -> Sequence[Look]:
    """Return the looks of a comparison that has this share of a plan's false alarms."""
    return LOOKS if share == 1 else SHARED_LOOKS


def look_after(later_rounds: int, cases: int, share: float) -> Look:
    """Return the limits that apply after so many rounds beyond the first.

    Past 100 cases there is power to spare, and some of it buys fewer false alarms.
    """
    look = looks_for(share)[later_rounds]
    scale = sqrt(100 / (cases or 1))
    scale = max(0.6, min(1, scale))
    return Look(look.worse * scale, look.suspicious)


class Counts(NamedTuple):
    """One case's passes and samples on each side."""

    passed_before: int
    samples_before: int
    passed_after: int
    samples_after: int

    @property
    def drop(self) -> float:
        """How far the pass rate fell. It is negative for a gain."""
        return self.passed_before / self.samples_before - self.passed_after / self.samples_after

    @property
    def is_unanimous(self) -> bool:
        """Whether the samples of each side all agree."""
        before_agrees = self.passed_before in (0, self.samples_before)
        return before_agrees and self.passed_after in (0, self.samples_after)


@dataclass(frozen=True)
class Overall:
    """The paired test of two sides' pass rates over all cases. `str` gives it as a clause."""

    cases: Sequence[Counts]
    limits: Look = ONLY_LOOK

    def __str__(self) -> str:
        if all(case.samples_before == case.samples_after == 1 for case in self.cases):
            lost = sum(case.drop == 1 for case in self.cases)
            gained = sum(case.drop == -1 for case in self.cases)
            changes = f"{counted(lost, 'case')} went from pass to fail"
            changes += f" and {gained:,} from fail to pass"
            return f"{changes} ({p_value(self.p_value)})"
        before = sum(case.samples_before for case in self.cases)
        after = sum(case.samples_after for case in self.cases)
        chance = p_value(self.p_value)
        if self.drop > 0:
            chance = f"one-sided {p_value(self.p_value / 2)}"
        return (
            f"the pass rate went from {percent(self.rate_before)} to {percent(self.rate_after)}, "
            f"on {counted(len(self.cases), 'case')}, with {before:,} samples before and "
            f"{after:,} after ({chance})"
        )

    @property
    def conclusion(self) -> Literal["worse", "suspicious", "cleared"]:
        if self.drop <= 0:
            return "cleared"
        one_sided = self.p_value / 2
        if one_sided < self.limits.worse:
            return "worse"
        if one_sided < self.limits.suspicious:
            return "suspicious"
        return "cleared"

    @property
    def rate_before(self) -> float:
        """The mean of the baseline's pass rates on the cases."""
        total = fsum(case.passed_before / case.samples_before for case in self.cases)
        return total / (len(self.cases) or 1)

    @property
    def rate_after(self) -> float:
        """The mean of the candidate's pass rates on the cases."""
        total = fsum(case.passed_after / case.samples_after for case in self.cases)
        return total / (len(self.cases) or 1)

    @cached_property
    def drop(self) -> float:
        """The sum of the cases' drops."""
        return round(fsum(case.drop for case in self.cases), 9)

    @cached_property
    def p_value(self) -> float:
        """The two-sided p-value. It is exact if every case has as many samples on both sides."""
        if not self.drop:
            return 1.0
        sample_sizes = {case.samples_before for case in self.cases}
        sample_sizes |= {case.samples_after for case in self.cases}
        if len(sample_sizes) == 1:
            differences = (case.passed_before - case.passed_after for case in self.cases)
            gaps = [gap for gap in differences if gap]
            if len({abs(gap) for gap in gaps}) == 1:
                return mcnemar(sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps))
            if len(gaps) <= _MOST_EXACT:
                return _sign_flip_test(gaps)
        continuity_correction = 0.5 / min(sample_sizes)
        z = max(abs(self.drop) - continuity_correction, 0) / sqrt(self._variance)
        return 2 * NormalDist().cdf(-z)

    @property
    def most_missed(self) -> float:
        """The largest drop in pass rate that these samples leave plausible.

        It is a one-sided 95% score bound on the sum of the drops, divided by the number of cases.
        """
        bound = self.drop + _Z**2 / 2 + _Z * sqrt(self._variance + _Z**2 / 4)
        per_case = bound / (len(self.cases) or 1)
        largest_possible = self.rate_before if self.cases else 1
        return min(max(per_case, 0), largest_possible)

    @cached_property
    def _variance(self) -> float:
        """The variance of `drop`.

        Unequal samples skew a difference, so it is at least that of pure chance, which deals a
        case's passes out to the two sides at random.
        """
        by_chance = 0.0
        for passed_before, samples_before, passed_after, samples_after in self.cases:
            passed = passed_before + passed_after
            samples = samples_before + samples_after
            failed = samples - passed
            by_chance += passed * failed / ((samples - 1) * samples_before * samples_after)
        return max(by_chance, fsum(case.drop**2 for case in self.cases))


def _sign_flip_test(gaps: Sequence[int]) -> float:
    """Return the chance of a sum as far from zero, if each gap's sign were a coin's toss.

    >>> _sign_flip_test([2, 1, 1])
    0.25
    """
    unit = gcd(*gaps)
    losses = sum(gap for gap in gaps if gap > 0)
    gains = -sum(gap for gap in gaps if gap < 0)
    smaller = min(losses, gains) // unit
    # chances[n] is the chance that the gaps so far that came up heads add up to n units.
    chances = [1.0] + [0.0] * smaller
    for gap in gaps:
        shifted = [0.0] * (abs(gap) // unit) + chances
        chances = [(tails + heads) / 2 for tails, heads in zip(chances, shifted, strict=False)]
    return min(2 * fsum(chances), 1.0)
