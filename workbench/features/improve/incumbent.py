"""The best prompt so far, the steps that led to it, and what is known of its results."""

from collections.abc import Collection, Sequence

from workbench.core.case import Case
from workbench.core.cell import Cell
from workbench.core.variant import Variant
from workbench.features.improve.noise import NoiseRecord
from workbench.features.improve.objective_metric import CellsByCase, Objective, Shift
from workbench.features.improve.trials import Trials
from workbench.features.improve.witnesses import Witnesses
from workbench.features.improve.writer import Proposal
from workbench.util.formatting import counted
from workbench.util.values import Json

_AHEAD = 1.0  # standard errors


class Incumbent:
    """The best variant so far, which is always the base or a proposal that has gained.

    It does not run on every case after every step, so a case's latest result may be older.
    """

    def __init__(
        self, base: Variant, scored: Sequence[Case], *, trials: Trials, objective: Objective
    ) -> None:
        self.variant = base
        self.earlier: list[Variant] = []  # the best before each step
        self.steps: list[Json] = []  # one for each proposal that was accepted
        self.example_ids: set[str] = set()  # cases that are in the prompt, and so prove nothing
        self.witnesses = Witnesses()
        self.noise = NoiseRecord()
        self.trials = trials
        self.objective = objective
        self._scored = scored
        self._latest: dict[str, Sequence[Cell]] = {}
        self._values: dict[str, float | None] = {}  # of those

    def scored(self, without: Collection[str] = ()) -> list[Case]:
        """The scored cases that are neither examples in the prompt, nor named in `without`."""
        left_out = self.example_ids.union(without)
        return [case for case in self._scored if case.id not in left_out]

    def has_run(self, case: Case) -> bool:
        return case.id in self.trials.known(self.variant)

    async def run(self, cases: Sequence[Case]) -> None:
        self._note(await self.trials.run(self.variant, cases, self._progress_label))

    async def compare(self, other: Variant, cases: Sequence[Case]) -> Shift:
        """Run both on these cases, and give the change from the incumbent to the other."""
        await self.run(cases)
        after = await self.trials.run(other, cases, self._progress_label)
        return self.objective.shift({case.id: self._latest[case.id] for case in cases}, after)

    def values(self) -> dict[str, float]:
        """The latest value of each case that has one."""
        return {
            case_id: value
            for case_id, value in self._values.items()
            if value is not None and case_id not in self.example_ids
        }

    def cells(self) -> dict[str, Cell]:
        """The latest cell of each case that has a value, with the lowest values first."""
        values = self.values()
        ranked = sorted(values, key=lambda case_id: values[case_id])
        return {case_id: failing_or_first(self._latest[case_id]) for case_id in ranked}

    def failures(self) -> dict[str, Cell]:
        """The cells that fail. Where none does and a pass can get better, the worse half."""
        cells = self.cells()
        failing = {case_id: cell for case_id, cell in cells.items() if cell.status == "fail"}
        if failing or self.objective.counts_passes:
            return failing
        return dict(list(cells.items())[: len(cells) // 2 + 1])

    async def matches(self, goal: Variant) -> bool:
        """Whether it does as well as the goal on the scored cases, and hardly by luck."""
        scored = self.scored()
        theirs = await self.trials.run(goal, scored, "On the old model:")

        def is_as_good() -> bool:
            shift = self.objective.shift(theirs, self._latest)
            return bool(shift.differences) and (not shift.worse or shift.z >= _AHEAD)

        if is_as_good():
            await self.run(scored)
        return is_as_good()

    def accept(self, proposal: Proposal, *, written_for: Sequence[Case]) -> None:
        """Make it the best. Its step counts the cases on which both have run."""
        self.example_ids.update(proposal.example_ids)
        known = self.trials.known(self.variant)
        before = {key: cells for key, cells in known.items() if key not in self.example_ids}
        after = self.trials.known(proposal.variant)
        shift = self.objective.shift(before, after)
        scored = {case.id: self._latest[case.id] for case in self.scored()}
        compared = {case_id: after[case_id] for case_id in shift.differences}
        step = {
            "kind": proposal.kind,
            "reason": proposal.reason,
            "gain": self.objective.shift(scored, scored | compared).gain,
            "fixed": shift.better,
            "broken": shift.broken,
            "removed": list(proposal.removed),
        }
        fixed = [case for case in written_for if case.id in shift.better]
        self.witnesses.note(self.variant, proposal.variant, fixed)
        self._note(after)
        self.earlier.append(self.variant)
        self.variant = proposal.variant
        self.steps.append(step)

    def _note(self, results: CellsByCase) -> None:
        for case_id, cells in results.items():
            self._latest[case_id] = cells
            self._values[case_id] = self.objective.value(cells)

    @property
    def _progress_label(self) -> str:
        return f"With {counted(len(self.steps), 'gain')} so far:"


def failing_or_first(cells: Sequence[Cell]) -> Cell:
    for cell in cells:
        if cell.status == "fail":
            return cell
    return cells[0]
