"""How much a case's result moves by luck when the prompt changes."""

from collections import deque
from collections.abc import Collection, Iterable, Sequence
from math import fsum, hypot, sqrt
from statistics import fmean, pvariance
from typing import NamedTuple

from workbench.features.improve.objective_metric import Shift

_DOUBT_OF_LUCK = 0.3  # its standard error, as a share of it
_LOW = 0.05  # the share of the cases that change
_REMEMBERED = 120  # differences. Luck plays less of a part as the prompt gets better.


class NoiseLevel(NamedTuple):
    """The variance of a case's difference between two prompts that are equally good."""

    variance: float
    is_low: bool  # hardly any case changes by luck

    def spread(self, cases: int) -> float:
        """The standard deviation of the sum of so many differences."""
        return sqrt(self.variance * cases)

    def z(self, shifts: Sequence[Shift], luck: float = 0) -> float:
        """Their joint gain less `luck`, which is itself an estimate, in standard deviations."""
        cases = sum(len(shift.differences) for shift in shifts)
        if not cases:
            return 0.0
        gain = fsum(shift.total for shift in shifts) - luck
        return gain / hypot(self.spread(cases), _DOUBT_OF_LUCK * luck)

    def lucky_gain(self, picked: Iterable[float], population: Collection[float]) -> float:
        """What cases that were picked for their values gain by regression to the mean."""
        if len(set(population)) < 2:
            return 0.0
        share_of_luck = min(self.variance / (2 * pvariance(population)), 1)
        middle = fmean(population)
        return max(share_of_luck * fsum(middle - value for value in picked), 0)


class NoiseRecord:
    """The differences that accepted proposals made on cases that they were not written for."""

    def __init__(self) -> None:
        self._differences: deque[float] = deque(maxlen=_REMEMBERED)

    def __len__(self) -> int:
        return len(self._differences)

    def add(self, differences: Iterable[float]) -> None:
        self._differences.extend(differences)

    def estimate(self, more: Iterable[float]) -> NoiseLevel:
        """Estimate it from the losses alone, since a gain may be real, and luck goes both ways.

        A quarter of one more loss is assumed, so that a few equal results prove little.
        """
        differences = [*self._differences, *more]
        losses = fsum(difference**2 for difference in differences if difference < 0)
        widest = max(map(abs, differences), default=0) or 1
        variance = 2 * (losses + widest**2 / 4) / (len(differences) + 1)
        return NoiseLevel(variance, is_low=variance < _LOW * widest**2)
