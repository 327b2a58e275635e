"""The variants that no other beats on both quality and cost, or quality and time."""

from typing import NamedTuple

from workbench.results.matrix import Matrix
from workbench.util.stats import mean


class TradeOff(NamedTuple):
    """What a variant's mean reply takes, in dollars or milliseconds, and its pass rate."""

    usage: float
    pass_rate: float

    def beats(self, other: "TradeOff") -> bool:
        return self != other and self.usage <= other.usage and self.pass_rate >= other.pass_rate


def trade_offs(matrix: Matrix, measure: str) -> dict[str, TradeOff]:
    """Give each variant's trade-off, where the measure is `cost` or `latency_ms`.

    A variant is left out if any of its replies lacks the measure.
    """
    points = {}
    for name, cells in matrix.columns.items():
        values = [getattr(cell.reply, measure) for cell in cells if cell.reply]
        pass_rate = matrix.totals[name].pass_rate
        if pass_rate is not None and None not in values:
            points[name] = TradeOff(mean(values) or 0, pass_rate)
    return points


def frontier(points: dict[str, TradeOff]) -> list[str]:
    """Give the variants on the Pareto frontier, starting with the one that takes least."""
    unbeaten = []
    for name, point in points.items():
        if not any(other.beats(point) for other in points.values()):
            unbeaten.append(name)
    return sorted(unbeaten, key=lambda name: points[name])
