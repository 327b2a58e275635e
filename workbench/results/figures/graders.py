"""How each variant does with each grader."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from workbench.core.cell import Cell, labels_of
from workbench.results.matrix import Matrix


@dataclass(slots=True)
class GraderScore:
    """How one variant does with one grader.

    The counts are of cells. A call that failed is an error with every grader.
    """

    graded: int = 0
    score_sum: float = 0.0
    errors: int = 0
    failed: list[str] = field(default_factory=list)  # the case of each cell
    cases: set[str] = field(default_factory=set)

    @property
    def pass_rate(self) -> float | None:
        return 1 - len(self.failed) / self.graded if self.graded else None

    @property
    def mean_score(self) -> float | None:
        return self.score_sum / self.graded if self.graded else None


def grader_scores(matrix: Matrix) -> dict[str, dict[str, GraderScore]]:
    """Give the scores by variant and grader. Every variant has every grader."""
    counted = {name: _count_results(cells) for name, cells in matrix.columns.items()}
    labels = dict.fromkeys(label for scores in counted.values() for label in scores)
    by_variant = {}
    for name, cells in matrix.columns.items():
        scores = {label: counted[name].get(label) or GraderScore() for label in labels}
        failed_calls = sum(cell.status == "error" and not cell.grader_results for cell in cells)
        for score in scores.values():
            score.errors += failed_calls
        by_variant[name] = scores
    return by_variant


def _count_results(cells: Sequence[Cell]) -> dict[str, GraderScore]:
    """Give a score for each grader that has a result in these cells."""
    scores: dict[str, GraderScore] = {}
    for cell in cells:
        for label, result in zip(labels_of(cell.grader_results), cell.grader_results, strict=True):
            if label not in scores:
                scores[label] = GraderScore()
            score = scores[label]
            if result.status == "error":
                score.errors += 1
            elif result.status in ("pass", "fail"):
                score.graded += 1
                score.score_sum += result.score or 0
                score.cases.add(cell.case.id)
                if result.status == "fail":
                    score.failed.append(cell.case.id)
    return scores
