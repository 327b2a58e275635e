"""How each variant does with each grader."""

from dataclasses import dataclass, field

from workbench.core.cell import labels_of
from workbench.results.matrix import Matrix


@dataclass(slots=True)
class GraderScore:
    """Its counts are of cells. A call that failed is an error with every grader."""

    graded: int = 0
    scores: float = 0.0
    errors: int = 0
    failed: list[str] = field(default_factory=list)  # the case of each cell
    cases: set[str] = field(default_factory=set)

    @property
    def pass_rate(self) -> float | None:
        return 1 - len(self.failed) / self.graded if self.graded else None

    @property
    def mean_score(self) -> float | None:
        return self.scores / self.graded if self.graded else None


def grader_scores(matrix: Matrix) -> dict[str, dict[str, GraderScore]]:
    """By variant and grader. Every variant has every grader."""
    found: dict[str, dict[str, GraderScore]] = {name: {} for name in matrix.columns}
    for cell in matrix.cells:
        scores = found[cell.variant]
        for label, mark in zip(labels_of(cell.grader_results), cell.grader_results, strict=True):
            if (score := scores.get(label)) is None:
                score = scores[label] = GraderScore()
            score.errors += mark.status == "error"
            if mark.status in ("pass", "fail"):
                score.graded += 1
                score.scores += mark.score or 0
                score.cases.add(cell.case.id)
                if mark.status == "fail":
                    score.failed.append(cell.case.id)
    labels = dict.fromkeys(label for scores in found.values() for label in scores)
    for name, cells in matrix.columns.items():
        found[name] = {label: found[name].get(label) or GraderScore() for label in labels}
        unanswered = sum(cell.status == "error" and not cell.grader_results for cell in cells)
        for score in found[name].values():
            score.errors += unanswered
    return found
