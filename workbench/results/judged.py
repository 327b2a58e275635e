"""Judges' scores, read from graded cells."""

from collections.abc import Iterable
from typing import NamedTuple

from workbench.core.cell import Cell
from workbench.results.matrix import Column
from workbench.util.stats import mean

REVIEW_DROP = 0.05  # a score that falls by more than this share of itself needs a review


def points(cell: Cell) -> float | None:
    """Give the judges' mean score on their own scales. Where they only vote, a pass is 10."""
    results = [
        result
        for result in cell.grader_results
        if result.by == "judge" and result.score is not None
    ]
    mean_points = mean(result.detail("points") for result in results)
    if mean_points is not None:
        return mean_points
    return mean(10 * (result.score or 0) for result in results)


def dimension_means(cells: Iterable[Cell]) -> dict[str, float]:
    """Give the mean score in each dimension that a judge has rated."""
    scores: dict[str, list[float]] = {}
    for cell in cells:
        for result in cell.grader_results:
            if result.by != "judge":
                continue
            for name, score in (result.detail("dimensions") or {}).items():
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
    """Compare the judges' scores in two columns. Gives None if no case has a score in both."""
    old_scores = []
    new_scores = []
    lower = []
    for case_id in old:
        before = mean(map(points, old[case_id].cells))
        after = mean(map(points, new[case_id].cells))
        if before is None or after is None:
            continue
        old_scores.append(before)
        new_scores.append(after)
        if after < before:
            lower.append(case_id)
    if not old_scores:
        return None
    return ScoreShift(
        before=sum(old_scores) / len(old_scores),
        after=sum(new_scores) / len(new_scores),
        lower=lower,
    )
