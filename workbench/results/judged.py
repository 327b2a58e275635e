"""Judges' scores, read from graded cells."""

from collections.abc import Iterable
from typing import NamedTuple

from workbench.core.cell import Cell
from workbench.results.matrix import Column
from workbench.util.stats import mean

REVIEW_DROP = 0.05


def points(cell: Cell) -> float | None:
    """The judges' mean score on their own scales. Where they only vote, a pass counts as 10."""
    marks = [mark for mark in cell.grader_results if mark.by == "judge" and mark.score is not None]
    scored = mean(mark.detail("points") for mark in marks)
    return mean(10 * (mark.score or 0) for mark in marks) if scored is None else scored


def dimension_means(cells: Iterable[Cell]) -> dict[str, float]:
    scores: dict[str, list[float]] = {}
    for cell in cells:
        for mark in cell.grader_results:
            for name, score in (mark.detail("dimensions") or {}).items():
                scores.setdefault(name, []).append(score)
    return {name: sum(values) / len(values) for name, values in scores.items()}


class ScoreShift(NamedTuple):
    """The mean judge score of two variants, on the cases that have one on both sides."""

    before: float
    after: float
    lower: list[str]  # the cases whose score fell

    @property
    def needs_review(self) -> bool:
        return round(self.before - self.after - REVIEW_DROP * abs(self.before), 9) > 0


def score_shift(old: Column, new: Column) -> ScoreShift | None:
    pairs = {}
    for case_id in old:
        before, after = (mean(map(points, column[case_id].cells)) for column in (old, new))
        if before is not None and after is not None:
            pairs[case_id] = before, after
    if not pairs:
        return None
    before, after = (sum(side) / len(pairs) for side in zip(*pairs.values(), strict=True))
    return ScoreShift(before, after, [case_id for case_id, (b, a) in pairs.items() if a < b])
