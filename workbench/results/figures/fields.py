"""An extractor's figures, from the marks of `fields` graders."""

from dataclasses import dataclass, field

from workbench.results.matrix import Matrix


@dataclass(slots=True)
class FieldScore:
    """Its counts are of values: a field of a list's items has one for each item."""

    values: int = 0
    missing: int = 0
    wrong: list[str] = field(default_factory=list)  # the case of each that is not right
    cases: set[str] = field(default_factory=set)

    @property
    def accuracy(self) -> float:
        return 1 - len(self.wrong) / self.values


def field_scores(matrix: Matrix) -> dict[str, dict[str, FieldScore]]:
    """By variant and field. Cells with an error are left out."""
    found: dict[str, dict[str, FieldScore]] = {name: {} for name in matrix.columns}
    for cell in matrix.cells:
        for mark in cell.grader_results if cell.status != "error" else ():
            if mark.kind == "fields" and mark.details:
                scores, case_id = found[cell.variant], cell.case.id
                for each in mark.details["fields"]:
                    if (score := scores.get(each["field"])) is None:
                        score = scores[each["field"]] = FieldScore()
                    score.values += 1
                    score.cases.add(case_id)
                    if each["status"] != "right":
                        score.wrong.append(case_id)
                        score.missing += each["status"] == "missing"
    return found
