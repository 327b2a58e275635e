"""The results that a search has gathered, and its budget of calls."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf

from workbench.core.case import Case
from workbench.core.cell import Cell
from workbench.core.errors import Cancelled
from workbench.core.model import Model
from workbench.core.variant import Variant
from workbench.features.improve.objective_metric import CellsByCase
from workbench.features.improve.tunable_text import TunableText


class OutOfBudget(Exception):
    """The next step of a search would take more calls than are left."""


class Trials:
    """Runs variants on cases within a budget of calls, and remembers their cells.

    The budget counts stored replies too, so that a search is repeatable.
    """

    def __init__(self, tunable: TunableText) -> None:
        self.budget = inf
        self._spent = 0
        self._tunable = tunable
        self._cells: dict[tuple[str, Model | None], dict[str, list[Cell]]] = {}

    @property
    def calls_left(self) -> float:
        return self.budget - self._spent

    def spend(self, calls: int) -> None:
        if self._spent + calls > self.budget:
            raise OutOfBudget
        self._spent += calls

    def calls_for(self, cases: Sequence[Case]) -> int:
        """About how many calls one variant takes on these cases."""
        repeats = self._tunable.job.settings.repeats
        return repeats * sum(self._tunable.calls_for(case) for case in cases)

    def affordable(self, variant: Variant, cases: Sequence[Case]) -> Sequence[Case]:
        """The first of these cases, as far as the budget pays for those that the variant lacks."""
        known = self.known(variant)
        calls = 0
        for position, case in enumerate(cases):
            if case.id not in known:
                calls += self.calls_for([case])
            if calls > self.calls_left:
                return cases[:position]
        return cases

    def known(self, variant: Variant) -> CellsByCase:
        """The variant's cells on all the cases that it has run on so far."""
        return self._cells_of(variant)

    async def run(self, variant: Variant, cases: Sequence[Case], step: str) -> CellsByCase:
        """Give the variant's cells, running the cases it lacks. Raises OutOfBudget or Cancelled."""
        known = self._cells_of(variant)
        missing = [case for case in cases if case.id not in known]
        if missing:
            self.spend(self.calls_for(missing))
            named_as_base = replace(variant, name=self._tunable.base.name)
            cells = await self._tunable.evaluate(named_as_base, missing, step)
            if any(cell.status == "pending" for cell in cells):
                raise Cancelled
            self._spent += self._tunable.unforeseen_calls(cells)
            for cell in cells:
                known.setdefault(cell.case.id, []).append(cell)
        return {case.id: known[case.id] for case in cases}

    def _cells_of(self, variant: Variant) -> dict[str, list[Cell]]:
        """Its cells by case. Two functions of one name are two models, with the same version."""
        return self._cells.setdefault((variant.version, variant.model), {})
