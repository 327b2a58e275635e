"""Who stays in a race. Every contender sees the same cases in the same order.

The question is about these very cases: how a variant would do on all of them. So what is in doubt
is only the cases not yet seen, and that doubt shrinks to nothing at the last one.
"""

from collections.abc import Iterator, Mapping, Sequence
from math import ceil, fsum, hypot, prod, sqrt
from statistics import NormalDist
from typing import NamedTuple

from workbench.util.stats import mean

_FIRST_ROUND, _GROWTH = 20, 1.15
_CAUTION = 2.75  # standard errors; `benchmarks/race.py` shows what this buys
_NORMAL = NormalDist()

Scores = Sequence[float | None]  # by case; None where there is no result


class Gap(NamedTuple):
    """What a difference will come to on all the cases."""

    size: float
    error: float

    @classmethod
    def of(cls, differences: Sequence[float], cases: int) -> "Gap":
        """One more case in which the two differ is assumed, so that a few alike prove little."""
        if not (seen := len(differences)):
            return cls(0, 1)
        size = fsum(differences) / seen
        widest = max(1, *map(abs, differences))
        variance = (fsum([(each - size) ** 2 for each in differences]) + widest**2) / seen
        return cls(size, sqrt(variance / seen * max(1 - seen / cases, 0)))

    def may_exceed(self, margin: float, caution: float = _CAUTION) -> bool:
        return round(self.size + caution * self.error - margin, 12) > 0

    def is_under(self, margin: float) -> bool:
        return round(self.size + _CAUTION * self.error - margin, 12) < 0

    def chance_over(self, margin: float) -> float:
        if not self.error:
            return float(round(self.size - margin, 12) > 0)
        return _NORMAL.cdf((self.size - margin) / self.error)


def rounds(cases: int) -> Iterator[int]:
    """How many cases have been seen after each round."""
    seen = 0
    while seen < cases:
        yield (seen := min(max(_FIRST_ROUND, ceil(seen * _GROWTH), seen + 4), cases))


class Standings:
    """`names` come in the order that settles a tie."""

    def __init__(self, names: Sequence[str], cases: int, within: float) -> None:
        self.scores: dict[str, list[float | None]] = {name: [] for name in names}
        self.running, self.cases, self.within = list(names), cases, within
        self.dropped: dict[str, int] = {}  # each with the cases that it saw
        self._beaten_by: dict[str, str] = {}

    def gap(self, one: str, other: str) -> Gap:
        pairs = zip(self.scores[one], self.scores[other], strict=False)
        both = [(a, b) for a, b in pairs if a is not None and b is not None]
        lost = min(len(self.scores[one]), len(self.scores[other])) - len(both)
        return Gap.of([a - b for a, b in both], self.cases - lost)

    def rate(self, name: str) -> float | None:
        return mean(self.scores[name])

    @property
    def leader(self) -> str:
        """On the cases that all those running have a result for."""
        rows = [
            row
            for row in zip(*map(self.scores.__getitem__, self.running), strict=False)
            if None not in row
        ]
        totals = {name: fsum(row[i] or 0 for row in rows) for i, name in enumerate(self.running)}
        return max(self.running, key=lambda name: round(totals[name], 9))

    def drop(self, names: Sequence[str]) -> None:
        self._beaten_by |= dict.fromkeys(names, self.leader) if names else {}
        self.dropped |= {name: len(self.scores[name]) for name in names}
        self.running = [name for name in self.running if name not in names]

    def cut_for_best(self, caution: float = _CAUTION) -> None:
        leader = self.leader
        self.drop(
            [
                n
                for n in self.running
                if n != leader and not self.gap(n, leader).may_exceed(self.within, caution)
            ]
        )

    def cut_for_cheapest(self, prices: Mapping[str, tuple[float, ...]]) -> None:
        """Drop those that are too far behind, and those that something cheaper is as good as."""
        leader = self.leader
        self.drop([name for name in self.running if self.gap(name, leader).is_under(-self.within)])
        cheapest, *dearer = ranked = sorted(self.running, key=prices.__getitem__)
        if not any(self.gap(name, cheapest).may_exceed(self.within) for name in dearer):
            self.drop(dearer)
            return
        self.drop(
            [
                n
                for i, n in enumerate(ranked)
                if not all(self.gap(n, other).may_exceed(0) for other in ranked[:i])
            ]
        )

    def short_of(self, name: str, floor: float) -> Gap:
        """How far under a rate it will be."""
        known = [floor - score for score in self.scores[name] if score is not None]
        return Gap.of(known, self.cases - len(self.scores[name]) + len(known))

    def confidence(self, winner: str) -> float:
        """Roughly, the chance that no other is over `within` better on all the cases."""

        def gap(name: str) -> Gap:
            """By way of the leader that it fell behind, which has been seen for longer."""
            rival = self._beaten_by.get(name, winner)
            if name == winner or rival in (name, winner):
                return self.gap(name, winner) if name != winner else Gap(0, 0)
            first, rest = self.gap(name, rival), gap(rival)
            return Gap(first.size + rest.size, hypot(first.error, rest.error))

        return prod(1 - gap(name).chance_over(self.within) for name in self.scores)
