"""Grades the cells of a suite."""

from __future__ import annotations

from workbench.core.cell import Cell
from workbench.core.suite import BaseSuite
from workbench.core.variant import Variant
from workbench.engine.caller import Caller
from workbench.engine.halt import Halted
from workbench.graders.scheme import grade_cell, scheme_for


class Grading:
    """Making one checks every grader against every case, and raises InputError if one is unfit."""

    def __init__(self, suite: BaseSuite, caller: Caller) -> None:
        self._variants = suite.variants
        self._caller = caller
        self._schemes = {case.id: scheme_for(case, suite.graders) for case in suite.cases}
        self._slow = {
            case_id
            for case_id, scheme in self._schemes.items()
            if any(bound.grader.waits for bound in scheme)
        }

    @property
    def waits(self) -> bool:
        """Whether any grader runs the user's code or asks a model."""
        return bool(self._slow)

    async def grade(self, cell: Cell, variant: Variant | None = None) -> Cell:
        """The cell, graded. It stays pending if the run stops first."""
        scheme = self._schemes[cell.case.id]
        pattern = (variant or self._variants[cell.variant]).extract
        if cell.case.id not in self._slow:
            return await grade_cell(cell, scheme, pattern)
        try:
            with self._caller.halt.working():
                return await grade_cell(cell, scheme, pattern)
        except Halted:
            return cell
