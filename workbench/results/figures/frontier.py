"""The variants that no other beats on both quality and cost, or quality and time."""

from workbench.results.matrix import Matrix
from workbench.util.stats import mean

Point = tuple[float, float]  # what a reply takes, and the pass rate


def points_of(matrix: Matrix, usage: str) -> dict[str, Point]:
    """For `cost` or `latency_ms`. A variant with any reply that lacks it has no point."""
    points = {}
    for name, cells in matrix.columns.items():
        values = [getattr(cell.reply, usage) for cell in cells if cell.reply]
        if (rate := matrix.totals[name].pass_rate) is not None and None not in values:
            points[name] = mean(values) or 0, rate
    return points


def frontier(points: dict[str, Point]) -> list[str]:
    """From the one that takes least."""

    def beats(one: Point, other: Point) -> bool:
        return one != other and one[0] <= other[0] and one[1] >= other[1]

    unbeaten = (
        name for name, own in points.items() if not any(beats(p, own) for p in points.values())
    )
    return sorted(unbeaten, key=points.__getitem__)
