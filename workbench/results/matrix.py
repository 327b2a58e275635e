"""Cells arranged by variant and case, with each variant's totals, the winner and the changes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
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


class CaseResult(NamedTuple):
    """One variant on one case, over all its repeats."""

    status: Status
    score: float | None
    passed: int
    failed: int
    cells: Sequence[Cell]

    @classmethod
    def of(cls, cells: Sequence[Cell]) -> CaseResult:
        """It passes if most repeats do, and has no result while missing ones could change that."""
        if len(cells) == 1:
            status = cells[0].status
            return cls(status, cells[0].score, int(status == "pass"), int(status == "fail"), cells)
        counts = Counter(cell.status for cell in cells)
        passed, failed = counts["pass"], counts["fail"]
        if 2 * passed > len(cells):
            status = "pass"
        elif 2 * failed >= len(cells):
            status = "fail"
        else:
            status = "pending" if counts["pending"] else "error" if counts["error"] else "ungraded"
        return cls(status, mean(cell.score for cell in cells), passed, failed, cells)

    @property
    def typical(self) -> Cell:
        """The first repeat that has the square's status."""
        if len(self.cells) == 1:
            return self.cells[0]
        return next(cell for cell in self.cells if cell.status == self.status)


Column = dict[str, CaseResult]  # by case id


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
        replies = [cell.reply for cell in cells if cell.reply is not None]
        passed, failed = counts["pass"], counts["fail"]
        rate = passed / (passed + failed) if passed + failed else None
        graded = len({cell.case.id for cell in cells if cell.status in ("pass", "fail")})
        low, high = (None, None) if rate is None else wilson(rate, graded)
        return cls(
            len({cell.case.id for cell in cells}),
            passed,
            failed,
            counts["error"],
            counts["ungraded"],
            counts["pending"],
            rate,
            low,
            high,
            mean([cell.score for cell in cells]),
            total_cost([reply.cost for reply in replies]) if replies else None,
            mean([reply.latency_ms for reply in replies]),
        )

    @property
    def unresolved(self) -> int:
        return self.errors + self.pending

    @property
    def rate_bounds(self) -> tuple[float, float]:
        """The pass rate if every cell without a result were to fail, and if it were to pass."""
        possible = self.passed + self.failed + self.unresolved or 1
        return self.passed / possible, (self.passed + self.unresolved) / possible


class Matrix:
    """Cells by variant and case.

    Each variant is compared with `baseline`, unless `baselines` names another for it. `unstable`
    has the flips, by variant and case, that more samples showed to be chance.
    """

    @gc_paused()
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
        self.baseline, self.classes, self._unstable = baseline, classes, unstable
        self.cases: dict[str, Case] = {}
        self.columns: dict[str, list[Cell]] = {}
        grouped: dict[str, dict[str, list[Cell]]] = {}
        for cell in self.cells:
            if cell.variant not in grouped:
                grouped[cell.variant], self.columns[cell.variant] = {}, []
            self.columns[cell.variant].append(cell)
            self.cases[cell.case.id] = cell.case
            grouped[cell.variant].setdefault(cell.case.id, []).append(cell)
        self.case_results = {
            variant: {case_id: CaseResult.of(repeats) for case_id, repeats in column.items()}
            for variant, column in grouped.items()
        }

    @cached_property
    def totals(self) -> dict[str, Totals]:
        return {variant: Totals.of(cells) for variant, cells in self.columns.items()}

    @property
    def winner(self) -> str | None:
        return pick_winner(self.totals)[0]

    def served(self, variant: str) -> list[str]:
        """The models that gave a variant's replies, as the service named them."""
        return sorted({c.reply.model for c in self.columns[variant] if c.reply and c.reply.model})

    def cache_hit_rate(self, variant: str) -> float | None:
        """The share of a variant's input tokens that the provider had cached."""
        replies = [cell.reply for cell in self.columns[variant] if cell.reply]
        tokens = sum(reply.input_tokens or 0 for reply in replies)
        return sum(reply.cached_tokens or 0 for reply in replies) / tokens if tokens else None

    def by_tag(self) -> dict[str, dict[str, Totals]]:
        """For each tag, each variant's totals on the cases that have it."""
        tagged: dict[str, list[str]] = {}
        for case in self.cases.values():
            for tag in case.tags or ("untagged",):
                tagged.setdefault(tag, []).append(case.id)
        return {
            tag: {
                variant: Totals.of([cell for case_id in ids for cell in column[case_id].cells])
                for variant, column in self.case_results.items()
            }
            for tag, ids in sorted(tagged.items())
        }

    def baseline_of(self, variant: str) -> str:
        """What a variant is compared with. That is itself, if it is compared with nothing."""
        own = self._baselines.get(variant, self.baseline)
        return own if own in self.case_results else self.baseline

    def is_baseline(self, variant: str) -> bool:
        others = (self.baseline_of(name) for name in self._baselines if name != variant)
        return variant == self.baseline or variant in others

    def is_compared(self, variant: str) -> bool:
        return self.baseline_of(variant) != variant

    def changes(self, baseline: str, candidate: str) -> dict[str, Change]:
        return changes_between(self.case_results[baseline], self.case_results[candidate])

    @cached_property
    def against_baseline(self) -> dict[str, dict[str, Change]]:
        changes = {name: self.changes(self.baseline_of(name), name) for name in self.case_results}
        for variant, case_id in self._unstable:
            if case_id in changes.get(variant, ()):
                changes[variant][case_id] = "unstable"
        return changes

    def changed(self, variant: str, change: Change) -> list[str]:
        return [c for c, kind in self.against_baseline[variant].items() if kind == change]

    def failure_counts(self) -> dict[str, Counter[str]]:
        """For each class of failure that occurs, its count in each variant."""
        counts: dict[str, Counter[str]] = {}
        for cell in self.cells:
            if cell.status != "pass" and (name := self.failure_class(cell)):
                counts.setdefault(name, Counter())[cell.variant] += 1
        return counts

    @cached_property
    def labelled(self) -> dict[str, dict[str, list[str]]]:
        """For each label that people have put on cells, its cases in each variant."""
        found: dict[str, dict[str, list[str]]] = {}
        noted = (
            (c.note.label, c.variant, c.case.id) for c in self.cells if c.note and c.note.label
        )
        for label, variant, case_id in dict.fromkeys(noted):
            found.setdefault(label, {}).setdefault(variant, []).append(case_id)
        return found

    def failure_class(self, cell: Cell) -> str:
        failure = failure_of(cell, self.classes)
        return failure.name if failure else ""


def changes_between(old: Column, new: Column) -> dict[str, Change]:
    """The cases that went from pass to fail, or from fail to pass. An error is neither."""
    return {
        case_id: change
        for case_id, before in old.items()
        if case_id in new and (change := _CHANGES.get((before.status, new[case_id].status)))
    }


def pick_winner(totals: dict[str, Totals]) -> tuple[str | None, str]:
    """The variant with the highest pass rate and then mean score, or else why there is none."""
    ranks = {
        name: (t.pass_rate, round(t.mean_score or 0, 9))
        for name, t in totals.items()
        if t.pass_rate is not None
    }
    if not ranks:
        return None, "no cell has been graded"
    leader = max(ranks, key=ranks.__getitem__)
    first = totals[leader]
    for name, rival in totals.items():
        open_ended = name != leader and (first.unresolved or rival.unresolved)
        if open_ended and rival.rate_bounds[1] >= first.rate_bounds[0]:
            cause = "pending cells" if first.pending or rival.pending else "errors"
            return None, f"{cause} could change the order"
    if tied := [name for name in ranks if name != leader and ranks[name] == ranks[leader]]:
        return None, f"{leader} ties with {', '.join(tied)}"
    return leader, ""
