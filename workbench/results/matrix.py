"""Cells arranged by variant and case, with each variant's totals, the winner and the changes."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import Literal, NamedTuple

from workbench.core.case import Case
from workbench.core.cell import Cell, Status, failure_of
from workbench.core.failures import CLASSES
from workbench.core.prices import total_cost
from workbench.util.gc_pause import gc_paused
from workbench.util.stats import mean, wilson

Change = Literal["regressed", "fixed", "unstable"]
_CHANGES: dict[tuple[Status, Status], Change] = {
    ("pass", "fail"): "regressed",
    ("fail", "pass"): "fixed",
}


class ChangeCounts(NamedTuple):
    """How many cases went from pass to fail, and how many from fail to pass."""

    regressed: int
    fixed: int


class CaseResult(NamedTuple):
    """One variant on one case, over all its repeats."""

    status: Status
    score: float | None
    passed: int
    failed: int
    cells: Sequence[Cell]

    @classmethod
    def of(cls, cells: Sequence[Cell]) -> CaseResult:
        """Combine the repeats of a case.

        The case passes if most of them do, and has no result while missing ones could change that.
        """
        if len(cells) == 1:
            status = cells[0].status
            passed = int(status == "pass")
            failed = int(status == "fail")
            score = cells[0].score
        else:
            statuses = [cell.status for cell in cells]
            status = _majority_status(statuses)
            passed = statuses.count("pass")
            failed = statuses.count("fail")
            score = mean([cell.score for cell in cells])
        return cls(status, score, passed, failed, cells)  # by position, which is faster

    @property
    def typical(self) -> Cell:
        """The first repeat that has the status of the case as a whole."""
        if len(self.cells) == 1:
            return self.cells[0]
        return next(cell for cell in self.cells if cell.status == self.status)


def _majority_status(statuses: list[Status]) -> Status:
    if 2 * statuses.count("pass") > len(statuses):
        return "pass"
    if 2 * statuses.count("fail") >= len(statuses):
        return "fail"
    if "pending" in statuses:
        return "pending"
    if "error" in statuses:
        return "error"
    return "ungraded"


Column = dict[str, CaseResult]  # one variant's results, by case id
Statuses = dict[str, Status]  # by case id


def _column_of(cells: Iterable[Cell]) -> Column:
    by_case: dict[str, list[Cell]] = {}
    for cell in cells:
        by_case.setdefault(cell.case.id, []).append(cell)
    return {case_id: CaseResult.of(repeats) for case_id, repeats in by_case.items()}


def _statuses_of(cells: Sequence[Cell]) -> Statuses:
    statuses = {cell.case.id: cell.status for cell in cells}
    has_repeats = len(statuses) < len(cells)
    return _statuses_in(_column_of(cells)) if has_repeats else statuses


def _statuses_in(column: Column) -> Statuses:
    return {case_id: result.status for case_id, result in column.items()}


class Totals(NamedTuple):
    """One variant's results. Apart from `cases`, the counts are of cells, so repeats add up."""

    cases: int
    passed: int
    failed: int
    errors: int
    ungraded: int
    pending: int
    pass_rate: float | None
    pass_rate_low: float | None  # the ends of its 95% interval
    pass_rate_high: float | None
    mean_score: float | None
    cost: float | None
    latency_ms: float | None

    @classmethod
    def of(cls, cells: Sequence[Cell]) -> Totals:
        counts = Counter([cell.status for cell in cells])
        graded_cells = counts["pass"] + counts["fail"]
        rate = low = high = None
        if graded_cells:
            rate = counts["pass"] / graded_cells
            graded_cases = {cell.case.id for cell in cells if cell.status in ("pass", "fail")}
            low, high = wilson(rate, len(graded_cases))
        replies = [cell.reply for cell in cells if cell.reply is not None]
        cost = total_cost([reply.cost for reply in replies]) if replies else None
        return cls(
            cases=len({cell.case.id for cell in cells}),
            passed=counts["pass"],
            failed=counts["fail"],
            errors=counts["error"],
            ungraded=counts["ungraded"],
            pending=counts["pending"],
            pass_rate=rate,
            pass_rate_low=low,
            pass_rate_high=high,
            mean_score=mean([cell.score for cell in cells]),
            cost=cost,
            latency_ms=mean([reply.latency_ms for reply in replies]),
        )

    @property
    def unresolved(self) -> int:
        """The number of cells that could still pass or fail."""
        return self.errors + self.pending

    @property
    def rate_bounds(self) -> tuple[float, float]:
        """The pass rate if every cell without a result were to fail, and if it were to pass."""
        possible = max(self.passed + self.failed + self.unresolved, 1)
        return self.passed / possible, (self.passed + self.unresolved) / possible


class Matrix:
    """Cells by variant and case.

    Each variant is compared with `baseline`, unless `baselines` names another for it. `unstable`
    has the changes, by variant and case, that more samples showed to be chance.
    """

    def __init__(
        self,
        cells: Iterable[Cell],
        baseline: str = "",
        classes: Collection[str] = CLASSES,
        unstable: Collection[tuple[str, str]] = (),
        baselines: Mapping[str, str] | None = None,
        needs_gate: bool = False,
    ) -> None:
        self._baselines = baselines or {}
        self.needs_gate = needs_gate  # before its winner may be shown as the one to ship
        self.cells = tuple(cells)
        self.baseline = baseline
        self.classes = classes  # of failures
        self._unstable = unstable
        self.cases: dict[str, Case] = {cell.case.id: cell.case for cell in self.cells}
        self.columns: dict[str, list[Cell]] = {}
        for variant, cells_in_a_row in groupby(self.cells, attrgetter("variant")):
            self.columns.setdefault(variant, []).extend(cells_in_a_row)

    @cached_property
    @gc_paused()
    def case_results(self) -> dict[str, Column]:
        """Every result, by variant and case. `statuses` and `results_on` take far less memory."""
        return {variant: _column_of(cells) for variant, cells in self.columns.items()}

    def results_on(self, variant: str, case_ids: Iterable[str]) -> Column:
        """Give one variant's results on some cases, in the matrix's order."""
        wanted = set(case_ids)
        return _column_of([cell for cell in self.columns[variant] if cell.case.id in wanted])

    @cached_property
    def statuses(self) -> dict[str, Statuses]:
        """The status of each case over all its repeats, by variant."""
        return {variant: _statuses_of(cells) for variant, cells in self.columns.items()}

    @cached_property
    def totals(self) -> dict[str, Totals]:
        return {variant: Totals.of(cells) for variant, cells in self.columns.items()}

    @property
    def winner(self) -> str | None:
        winner, _ = pick_winner(self.totals)
        return winner

    def served(self, variant: str) -> list[str]:
        """Give the models that wrote a variant's replies, as the service named them."""
        cells = self.columns[variant]
        return sorted({cell.reply.model for cell in cells if cell.reply and cell.reply.model})

    def cache_hit_rate(self, variant: str) -> float | None:
        """Give the share of a variant's input tokens that the provider had cached."""
        replies = [cell.reply for cell in self.columns[variant] if cell.reply]
        tokens = sum(reply.input_tokens or 0 for reply in replies)
        if not tokens:
            return None
        return sum(reply.cached_tokens or 0 for reply in replies) / tokens

    def by_tag(self) -> dict[str, dict[str, Totals]]:
        """Give each variant's totals on the cases that have a tag, by tag and variant."""
        tagged: dict[str, list[str]] = {}
        for case in self.cases.values():
            for tag in case.tags or ("untagged",):
                tagged.setdefault(tag, []).append(case.id)
        return {tag: self._totals_on(tagged[tag]) for tag in sorted(tagged)}

    def _totals_on(self, case_ids: Sequence[str]) -> dict[str, Totals]:
        totals = {}
        for variant, column in self.case_results.items():
            cells = [cell for case_id in case_ids for cell in column[case_id].cells]
            totals[variant] = Totals.of(cells)
        return totals

    def baseline_of(self, variant: str) -> str:
        """Give what a variant is compared with. That is itself, if it is compared with nothing."""
        baseline = self._baselines.get(variant, self.baseline)
        if baseline in self.columns:
            return baseline
        return self.baseline

    def is_baseline(self, variant: str) -> bool:
        """Tell whether a variant is the suite's baseline, or the baseline of another variant."""
        if variant == self.baseline:
            return True
        return any(self.baseline_of(name) == variant for name in self._baselines if name != variant)

    def is_compared(self, variant: str) -> bool:
        return self.baseline_of(variant) != variant

    def changes(self, baseline: str, candidate: str) -> dict[str, Change]:
        return _changes(self.statuses[baseline], self.statuses[candidate])

    @cached_property
    def against_baseline(self) -> dict[str, dict[str, Change]]:
        """The cases that changed from each variant's baseline, by variant and case."""
        changes = {name: self.changes(self.baseline_of(name), name) for name in self.columns}
        for variant, case_id in self._unstable:
            if case_id in changes.get(variant, ()):
                changes[variant][case_id] = "unstable"
        return changes

    def changed(self, variant: str, change: Change) -> list[str]:
        """Give the ids of the cases that changed in this way from a variant's baseline."""
        changes = self.against_baseline[variant]
        return [case_id for case_id, kind in changes.items() if kind == change]

    def change_counts(self, variant: str) -> ChangeCounts:
        """Count the cases that a variant breaks and fixes, against its baseline."""
        changes = list(self.against_baseline[variant].values())
        return ChangeCounts(regressed=changes.count("regressed"), fixed=changes.count("fixed"))

    def failure_counts(self) -> dict[str, Counter[str]]:
        """Count the failures, by class and variant."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for cell in self.cells:
            if cell.status == "pass":
                continue
            if name := self.failure_class(cell):
                counts[name][cell.variant] += 1
        return dict(counts)

    @cached_property
    def labelled(self) -> dict[str, dict[str, list[str]]]:
        """The cases whose cells people have labelled, by label and variant."""
        labelled: dict[str, dict[str, list[str]]] = {}
        distinct = dict.fromkeys(  # a case counts once, however many repeats have the label
            (cell.note.label, cell.variant, cell.case.id)
            for cell in self.cells
            if cell.note and cell.note.label
        )
        for label, variant, case_id in distinct:
            labelled.setdefault(label, {}).setdefault(variant, []).append(case_id)
        return labelled

    def failure_class(self, cell: Cell) -> str:
        """Give the class of a cell's failure, or an empty text if it has none."""
        failure = failure_of(cell, self.classes)
        return failure.name if failure else ""


def changes_between(old: Column, new: Column) -> dict[str, Change]:
    """Give the cases that went from pass to fail, or from fail to pass. An error is neither."""
    return _changes(_statuses_in(old), _statuses_in(new))


def _changes(old: Statuses, new: Statuses) -> dict[str, Change]:
    changes = {}
    for case_id, before in old.items():
        after = new.get(case_id, before)
        if after != before and (change := _CHANGES.get((before, after))):
            changes[case_id] = change
    return changes


def pick_winner(totals: dict[str, Totals]) -> tuple[str | None, str]:
    """Give the variant with the highest pass rate and then mean score, or None and the reason."""
    ranks = {
        name: (result.pass_rate, round(result.mean_score or 0, 9))
        for name, result in totals.items()
        if result.pass_rate is not None
    }
    if not ranks:
        return None, "no cell has been graded"
    leader = max(ranks, key=lambda name: ranks[name])
    for name, rival in totals.items():
        if name != leader and _could_catch_up(rival, totals[leader]):
            cause = (
                "cells that have not run" if totals[leader].pending or rival.pending else "errors"
            )
            return None, f"{cause} could change the order"
    tied = [name for name in ranks if name != leader and ranks[name] == ranks[leader]]
    if tied:
        return None, f"{leader} ties with {', '.join(tied)}"
    return leader, ""


def _could_catch_up(rival: Totals, leader: Totals) -> bool:
    """Tell whether the cells without a result could bring a rival level with the leader."""
    if not rival.unresolved and not leader.unresolved:
        return False
    _, rivals_best = rival.rate_bounds
    leaders_worst, _ = leader.rate_bounds
    return rivals_best >= leaders_worst
