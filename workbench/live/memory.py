"""What the workbench has learned that no store keeps: errors, some grades and verdicts."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from workbench.core.captured import CapturedPrompt
from workbench.core.case import inputs_of
from workbench.core.cell import Cell
from workbench.core.variant import Variant
from workbench.live.spent import Spent
from workbench.suite.graders import all_graders
from workbench.suite.suite import Suite


class Memory:
    """What a session knows beyond its store.

    Each thing is filed under what it rests on, so it shows exactly while that stands.
    """

    def __init__(self) -> None:
        # By the variant's version, the case and the repeat.
        self._errors: dict[tuple[str, str, int], Cell] = {}
        # By the variant's version, the hash of the grading, the case and the reply's id.
        self._grades: dict[tuple[str, str, str, int | None], Cell] = {}
        # What apps' code wrote, by a variant's version without its override, and by the case.
        self.prompts: dict[str, dict[str, Sequence[CapturedPrompt]]] = {}
        self.spent = Spent()  # by the work that has ended
        self.findings: dict[str, dict[str, object]] = {}  # by kind, and by what each rests on
        self.gated_variants: dict[str, Sequence[str]] = {}  # by the question that a gate was put

    def learn_errors(self, errors: Iterable[tuple[Variant, Cell]]) -> None:
        versions: dict[int, str] = {}  # so that each variant is hashed once
        for variant, cell in errors:
            if id(variant) not in versions:
                versions[id(variant)] = variant.version
            self._errors[versions[id(variant)], cell.case.id, cell.repeat] = cell

    def forget_errors(self, suite: Suite) -> None:
        """Forget the errors of a suite's cells, which are about to be tried again."""
        versions = {variant.version for variant in suite.variants.values()}
        case_ids = {case.id for case in suite.cases}
        kept = {}
        for key, cell in self._errors.items():
            version, case_id, _ = key
            if version not in versions or case_id not in case_ids:
                kept[key] = cell
        self._errors = kept

    def learn_grades(self, cells: Iterable[Cell], suite: Suite, grading: str) -> None:
        """Keep the grades of variants with an environment, which only a run may make to grade."""
        versions = {
            name: variant.version
            for name, variant in suite.variants.items()
            if variant.has_environment
        }
        if not versions:
            return
        for cell in cells:
            if cell.variant in versions and cell.status in ("pass", "fail"):
                self._grades[versions[cell.variant], grading, cell.case.id, cell.reply_id] = cell

    def onto(
        self, cells: Sequence[Cell], suite: Suite, grading: Callable[[], str]
    ) -> Sequence[Cell]:
        """Give the cells with the grades and errors that are known of them.

        `grading` gives a hash of the cases and the graders.
        """
        if not (self._errors or self._grades):
            return cells
        versions = {name: variant.version for name, variant in suite.variants.items()}
        grader_labels = {grader.label for grader in all_graders(suite)}

        def recalled(cell: Cell) -> Cell:
            if cell.status == "pending" and self._grades:
                cell = self._with_grade(cell, versions[cell.variant], grading())
            if cell.status == "pending":
                return self._with_error(cell, versions[cell.variant], grader_labels)
            return cell

        return [recalled(cell) for cell in cells]

    def _with_grade(self, cell: Cell, version: str, grading: str) -> Cell:
        graded = self._grades.get((version, grading, cell.case.id, cell.reply_id))
        if graded is None:
            return cell
        return replace(
            graded, variant=cell.variant, case=cell.case, repeat=cell.repeat, note=cell.note
        )

    def _with_error(self, cell: Cell, version: str, grader_labels: set[str]) -> Cell:
        """Give a pending cell its last error, unless that came from graders that are gone."""
        error = self._errors.get((version, cell.case.id, cell.repeat))
        if error is None or error.reply_id != cell.reply_id:
            return cell
        if error.case is not cell.case and inputs_of(error.case.fields) != inputs_of(
            cell.case.fields
        ):
            return cell
        if error.grader_results:
            crashed = {result.grader for result in error.grader_results if result.status == "error"}
            if crashed.isdisjoint(grader_labels):
                return cell
        return cell.failed(error.reason, error.failure)
