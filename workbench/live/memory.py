"""What the workbench has learned that no store keeps: errors, failure classes and verdicts."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from workbench.core.cell import Cell
from workbench.core.failures import Failure
from workbench.core.variant import Variant
from workbench.suite.graders import all_graders
from workbench.suite.suite import Suite


class Memory:
    """Each thing is filed under what it rests on, so it shows exactly while that stands."""

    def __init__(self) -> None:
        self._errors: dict[tuple[str, str, int], Cell] = {}
        self._classes: dict[tuple[str, str], Failure] = {}
        self._grades: dict[tuple[str, str, str, int | None], Cell] = {}
        self.findings: dict[str, dict[str, object]] = {}  # by kind, and by what each rests on
        self.gated_variants: dict[str, Sequence[str]] = {}  # by the question that a gate was put

    def learn_errors(self, errors: Iterable[tuple[Variant, Cell]]) -> None:
        versions: dict[int, str] = {}
        for variant, cell in errors:
            if id(variant) not in versions:
                versions[id(variant)] = variant.version
            self._errors[versions[id(variant)], cell.case.id, cell.repeat] = cell

    def forget_errors(self, suite: Suite) -> None:
        """Of the cells that are about to be tried again."""
        versions, case_ids = (
            {v.version for v in suite.variants.values()},
            {c.id for c in suite.cases},
        )
        kept = self._errors.items()
        self._errors = {k: c for k, c in kept if not (k[0] in versions and k[1] in case_ids)}

    def learn_grades(self, cells: Iterable[Cell], suite: Suite, grading: str) -> None:
        """Of the variants with an environment, which only a run may make for their graders."""
        versions = {n: v.version for n, v in suite.variants.items() if v.has_environment}
        for cell in cells if versions else ():
            if cell.variant in versions and cell.status in ("pass", "fail"):
                self._grades[versions[cell.variant], grading, cell.case.id, cell.reply_id] = cell

    def learn_classes(self, cells: Iterable[Cell]) -> None:
        for cell in cells:
            if cell.status == "fail" and cell.reply and cell.failure:
                self._classes[cell.case.id, cell.reply.shown] = cell.failure

    def onto(
        self, cells: Sequence[Cell], suite: Suite, grading: Callable[[], str]
    ) -> Sequence[Cell]:
        """`grading` gives a hash of the cases and the graders."""
        if not (self._errors or self._classes or self._grades):
            return cells
        versions = {name: variant.version for name, variant in suite.variants.items()}
        labels = {grader.label for grader in all_graders(suite)}

        def recalled(cell: Cell) -> Cell:
            if self._grades and cell.status == "pending":
                key = versions[cell.variant], grading(), cell.case.id, cell.reply_id
                if known := self._grades.get(key):
                    cell = replace(
                        known,
                        variant=cell.variant,
                        case=cell.case,
                        repeat=cell.repeat,
                        note=cell.note,
                    )
            if cell.status == "fail" and cell.reply:
                return replace(cell, failure=self._classes.get((cell.case.id, cell.reply.shown)))
            old = self._errors.get((versions[cell.variant], cell.case.id, cell.repeat))
            if cell.status != "pending" or old is None or old.reply_id != cell.reply_id:
                return cell
            if old.grader_results and labels.isdisjoint(
                m.grader for m in old.grader_results if m.status == "error"
            ):
                return cell
            return cell.failed(old.reason, old.failure)

        return [recalled(cell) for cell in cells]
