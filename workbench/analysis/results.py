"""Everything that is known about one run."""

from __future__ import annotations

import secrets
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from workbench.analysis.blame import Explanation
from workbench.analysis.gate import Decision
from workbench.analysis.lead import Lead, winners_lead
from workbench.analysis.matrix import Change, Matrix, pick_winner
from workbench.analysis.sequential import Finding
from workbench.core.cell import Cell
from workbench.core.failures import failure_of
from workbench.core.roles import cautions
from workbench.core.suite import BaseSuite
from workbench.core.wording import counted, dollars, percent


def new_run_id() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(3)}"


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    suite: BaseSuite
    cells: Sequence[Cell]
    calls: int = 0
    cached: int = 0
    cost: float | None = 0.0  # what this run spent; stored replies are free
    stopped: str | None = None  # why it ended early
    run_id: str = field(default_factory=new_run_id)
    decision: Decision | None = None  # the gate's, if it was asked
    blame: Explanation | None = None
    judge_calls: int = 0  # the judges' part of `calls` and `cost`
    judge_cost: float | None = 0.0
    unanswered: int = 0  # tries that the service may have billed all the same
    possibly_billed: float = 0.0  # their part of `cost`
    notes: Sequence[str] = ()  # on how the run was made

    @cached_property
    def matrix(self) -> Matrix:
        return Matrix(self.cells)

    @cached_property
    def changes(self) -> dict[str, dict[str, Change]]:
        """Each variant's changes against the baseline."""
        changes = {v: self.matrix.changes(self.suite.baseline, v) for v in self.matrix.squares}
        for variant, column in changes.items():
            for case_id, finding in self.findings(variant).items():
                if finding.outcome == "unstable" and case_id in column:
                    column[case_id] = "unstable"
        return changes

    @cached_property
    def lead(self) -> Lead | None:
        return winners_lead(self.matrix)

    def findings(self, variant: str) -> Mapping[str, Finding]:
        """What the gate made of a variant's flips against the baseline."""
        if self.decision is None:
            return {}
        asked = self.decision.question.baseline, self.decision.question.candidate
        return self.decision.flips if asked == (self.suite.baseline, variant) else {}

    def cut_short(self, why: str | None) -> Results:
        """The results, and any verdict on them, as of a run that ended early."""
        if why is None:
            return self
        decision = self.decision and replace(self.decision, stopped=self.decision.stopped or why)
        return replace(self, stopped=self.stopped or why, decision=decision)

    def without_holdout(self) -> Results:
        cases = tuple(case for case in self.suite.cases if case.split == "dev")
        cells = [cell for cell in self.cells if cell.case.split == "dev"]
        return replace(self, suite=self.suite._with(cases=cases), cells=cells)

    @property
    def complete(self) -> bool:
        return self.stopped is None and not any(t.unresolved for t in self.matrix.totals.values())

    def changed(self, variant: str, change: Change) -> list[str]:
        return [case_id for case_id, kind in self.changes[variant].items() if kind == change]

    def headline(self) -> str:
        """The winner and what it broke, in a sentence or two."""
        totals, baseline = self.matrix.totals, self.suite.baseline
        winner, why_none = pick_winner(totals)
        if winner is None:
            return f"No winner: {why_none}."
        rate = percent(totals[winner].pass_rate)
        if totals[winner].errors:
            rate += f" ({counted(totals[winner].errors, 'error')})"
        if len(totals) == 1:
            return f"{winner} passes {rate}."
        if winner == baseline:
            return f"{winner}, the baseline, wins with {rate}."
        fixed, broken = (len(self.changed(winner, kind)) for kind in ("fixed", "regressed"))
        return (
            f"{winner} wins with {rate}. Against {baseline} it fixes {counted(fixed, 'case')} "
            + (f"and breaks {broken:,}." if broken else "and breaks none.")
        )

    def warnings(self) -> list[str]:
        """Why cells have no result, and why results may mislead."""
        pending = any(totals.pending for totals in self.matrix.totals.values())
        not_run = "Incomplete: some cells have not been run." if pending else ""
        notes = [note for note in (self.stop_note() or not_run, self.error_note()) if note]
        return [*notes, *self.notes, *cautions(self.suite)]

    def stop_note(self) -> str:
        if self.stopped is None:
            return ""
        pending = sum(totals.pending for totals in self.matrix.totals.values())
        left = f", with {counted(pending, 'cell')} still to run" if pending else ""
        return (
            f"Incomplete{left}: {self.stopped}. "
            "What arrived is kept, and the next run makes only the missing calls."
        )

    def error_note(self) -> str:
        errors = sum(totals.errors for totals in self.matrix.totals.values())
        if not errors:
            return ""
        first = next(cell for cell in self.cells if cell.status == "error")
        return (
            f"{counted(errors, 'error')}, counted as neither passed nor failed. "
            f"The first, {first.variant} on {first.case.id}: {first.reason}"
        )

    def spending(self) -> str:
        cost = dollars(self.cost)
        if self.possibly_billed and self.cost:
            tries = counted(self.unanswered, "unanswered call")
            cost = f"up to {cost}, with {dollars(self.possibly_billed)} possibly billed for {tries}"
        total = f"{counted(self.calls, 'call')} · {self.cached:,} cached · cost {cost}"
        judging = f"{counted(self.judge_calls, 'call')}, cost {dollars(self.judge_cost)}"
        return f"{total} · of which judging: {judging}" if self.judge_calls else total

    def failure_counts(self) -> dict[str, Counter[str]]:
        """For each class of failure that occurs, its count in each variant."""
        counts: dict[str, Counter[str]] = {}
        for cell in self.cells:
            if cell.status != "pass" and (name := self.failure_class(cell)):
                counts.setdefault(name, Counter())[cell.variant] += 1
        return counts

    def failure_class(self, cell: Cell) -> str:
        failure = failure_of(cell, self.suite.failure_classes)
        return failure.name if failure else ""
