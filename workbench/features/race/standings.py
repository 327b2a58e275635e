"""Who stays in a race. Every contender sees the same cases in the same order.

The question is about these very cases: how a variant would do on all of them. So what is in doubt
is only the cases not yet seen, and that doubt shrinks to nothing at the last one.
"""

from collections.abc import Iterator, Mapping, Sequence
from math import ceil, fsum, hypot, prod, sqrt
from statistics import NormalDist
from typing import NamedTuple

from workbench.util.stats import mean

_FIRST_ROUND = 20  # cases
_GROWTH = 1.15  # of the cases seen, from one round to the next
_SMALLEST_ROUND = 4  # cases
_Z = 2.75  # standard errors of doubt to allow; `benchmarks/race.py` shows what this buys
_NORMAL = NormalDist()


class Gap(NamedTuple):
    """An estimate of what a mean difference will come to on all the cases."""

    size: float
    error: float  # its standard error

    @classmethod
    def of(cls, differences: Sequence[float], cases: int) -> "Gap":
        """Estimate it from the differences on the cases seen, out of so many in all.

        One more case in which the two differ is assumed, so that a few alike prove little.
        """
        seen = len(differences)
        if not seen:
            return cls(0, 1)
        size = fsum(differences) / seen
        widest = max(1, *map(abs, differences))
        sum_of_squares = fsum([(difference - size) ** 2 for difference in differences])
        variance = (sum_of_squares + widest**2) / seen
        unseen_share = max(1 - seen / cases, 0)  # the finite population correction
        return cls(size, sqrt(variance / seen * unseen_share))

    def negated(self) -> "Gap":
        return Gap(-self.size, self.error)

    def may_exceed(self, margin: float) -> bool:
        """Whether its upper bound is above the margin."""
        return round(self.size + _Z * self.error - margin, 12) > 0

    def is_under(self, margin: float) -> bool:
        """Whether even its upper bound is below the margin."""
        return round(self.size + _Z * self.error - margin, 12) < 0

    def chance_over(self, margin: float) -> float:
        if not self.error:
            return float(round(self.size - margin, 12) > 0)
        return _NORMAL.cdf((self.size - margin) / self.error)


class ReplyPrice(NamedTuple):
    """The mean cost of a variant's replies and, to tell free ones apart, their mean time."""

    cost: float
    latency_ms: float


class Positions(NamedTuple):
    """A race at one moment, by variant. It is a copy, so any thread may read it."""

    cases: int  # in all
    seen: Mapping[str, int]
    rates: Mapping[str, float | None]
    dropped: Mapping[str, int]


def rounds(cases: int) -> Iterator[int]:
    """Give how many cases have been seen after each round."""
    seen = 0
    while seen < cases:
        wanted = max(_FIRST_ROUND, ceil(seen * _GROWTH), seen + _SMALLEST_ROUND)
        seen = min(wanted, cases)
        yield seen


class Standings:
    """The contenders' scores so far, and which of them are still running.

    `names` come in the order that settles a tie. A gap of up to `within` does not matter.
    """

    def __init__(self, names: Sequence[str], cases: int, within: float) -> None:
        # Each has a score for every case that it has seen, or None where there is no result.
        self.scores: dict[str, list[float | None]] = {name: [] for name in names}
        self.running = list(names)
        self.cases = cases
        self.within = within
        self.dropped: dict[str, int] = {}  # each with how many cases it saw
        self._beaten_by: dict[str, str] = {}

    def gap(self, one: str, other: str) -> Gap:
        """How far one will be ahead of the other, on the cases where both have a result."""
        differences = []
        without_result = 0
        for score, other_score in zip(self.scores[one], self.scores[other], strict=False):
            if score is None or other_score is None:
                without_result += 1
            else:
                differences.append(score - other_score)
        return Gap.of(differences, self.cases - without_result)

    def rate(self, name: str) -> float | None:
        return mean(self.scores[name])

    def positions(self) -> Positions:
        return Positions(
            self.cases,
            seen={name: len(scores) for name, scores in self.scores.items()},
            rates={name: self.rate(name) for name in self.scores},
            dropped=dict(self.dropped),
        )

    @property
    def leader(self) -> str:
        """The best of those running, on the cases that they all have a result for."""
        columns = [self.scores[name] for name in self.running]
        full_rows = [row for row in zip(*columns, strict=False) if None not in row]
        totals = {}
        for index, name in enumerate(self.running):
            totals[name] = round(fsum(row[index] or 0 for row in full_rows), 9)
        return max(self.running, key=lambda name: totals[name])

    def drop(self, names: Sequence[str]) -> None:
        if not names:
            return
        leader = self.leader
        for name in names:
            self._beaten_by[name] = leader
            self.dropped[name] = len(self.scores[name])
        self.running = [name for name in self.running if name not in names]

    def cut_for_best(self) -> None:
        """Drop those that are unlikely to end more than `within` ahead of the leader."""
        leader = self.leader
        beaten = []
        for name in self.running:
            if name != leader and not self.gap(name, leader).may_exceed(self.within):
                beaten.append(name)
        self.drop(beaten)

    def cut_for_cheapest(self, prices: Mapping[str, ReplyPrice]) -> None:
        """Drop those that are too far behind, and those that something cheaper is as good as."""
        leader = self.leader
        self.drop([name for name in self.running if self.gap(name, leader).is_under(-self.within)])
        by_price = sorted(self.running, key=lambda name: prices[name])
        cheapest, *dearer = by_price
        if not any(self.gap(name, cheapest).may_exceed(self.within) for name in dearer):
            self.drop(dearer)
            return
        not_worth_it = []
        for index, name in enumerate(by_price):
            if not all(self.gap(name, cheaper).may_exceed(0) for cheaper in by_price[:index]):
                not_worth_it.append(name)
        self.drop(not_worth_it)

    def short_of(self, name: str, floor: float) -> Gap:
        """How far a contender's rate will be under a floor."""
        scores = self.scores[name]
        shortfalls = [floor - score for score in scores if score is not None]
        without_result = len(scores) - len(shortfalls)
        return Gap.of(shortfalls, self.cases - without_result)

    def confidence(self, winner: str) -> float:
        """Roughly, the chance that no other is over `within` better on all the cases."""
        gaps = [self._gap_to_winner(name, winner) for name in self.scores]
        return prod(1 - gap.chance_over(self.within) for gap in gaps)

    def _gap_to_winner(self, name: str, winner: str) -> Gap:
        """Measure the gap by way of the leader that it fell behind, which was seen for longer."""
        if name == winner:
            return Gap(0, 0)
        rival = self._beaten_by.get(name, winner)
        if rival in (name, winner):
            return self.gap(name, winner)
        to_rival = self.gap(name, rival)
        from_rival = self._gap_to_winner(rival, winner)
        return Gap(to_rival.size + from_rival.size, hypot(to_rival.error, from_rival.error))
