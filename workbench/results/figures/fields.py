"""An extractor's figures, from the results of `fields` graders."""

from dataclasses import dataclass, field

from workbench.results.matrix import Matrix
from workbench.util.values import Json


@dataclass(slots=True)
class FieldScore:
    """How one variant does on one field.

    The counts are of values: a field of a list's items has one for each item.
    """

    values: int = 0
    missing: int = 0
    wrong: list[str] = field(default_factory=list)  # the case of each that is not right
    cases: set[str] = field(default_factory=set)

    @property
    def accuracy(self) -> float:
        return 1 - len(self.wrong) / self.values


def field_scores(matrix: Matrix) -> dict[str, dict[str, FieldScore]]:
    """Give the scores by variant and field. Cells with an error are left out."""
    scores: dict[str, dict[str, FieldScore]] = {name: {} for name in matrix.columns}
    for cell in matrix.cells:
        if cell.status == "error":
            continue
        for result in cell.grader_results:
            if result.kind == "fields" and result.details:
                _count_values(scores[cell.variant], result.details["fields"], cell.case.id)
    return scores


def _count_values(scores: dict[str, FieldScore], values: list[Json], case_id: str) -> None:
    """Add the graded values of one cell to its variant's scores."""
    for value in values:
        name = value["field"]
        if name not in scores:
            scores[name] = FieldScore()
        score = scores[name]
        score.values += 1
        score.cases.add(case_id)
        if value["status"] != "right":
            score.wrong.append(case_id)
            if value["status"] == "missing":
                score.missing += 1
