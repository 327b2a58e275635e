"""A comparison's first samples: the cases that it rests on, and when they are too few to pass."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from workbench.core.cell import Cell
from workbench.features.gate.overall import Counts
from workbench.features.gate.planned_comparison import PlannedComparison, advice_to_accept
from workbench.features.gate.since_accepted import SinceAccepted
from workbench.features.gate.thresholds import Thresholds
from workbench.results.matrix import CaseResult, Column, Matrix, Totals
from workbench.suite.case_names import mentions
from workbench.suite.own_examples import own_examples
from workbench.suite.suite import Suite
from workbench.suite.unread_fields import unread_fields
from workbench.util.formatting import counted


class _SampleTally(NamedTuple):
    """One side's samples of one case. Errors or a stop left the `missing` ones with no result."""

    passed: int
    graded: int
    missing: int = 0


@dataclass(frozen=True, eq=False)
class FirstRound:
    """The first samples of one comparison, before any case is sampled again.

    Against an accepted baseline, `since_accepted` has that, and `rerun` has the accepted prompt's
    results on the cases that it was run on again. Holdout cases count in everything, and are named
    only if the options ask for them.
    """

    planned: PlannedComparison
    suite: Suite
    matrix: Matrix
    since_accepted: SinceAccepted | None = None
    rerun: Column | None = None

    @property
    def before(self) -> Column:
        """The baseline's results, on the cases that it has them for."""
        if self.planned.baseline:
            return self.matrix.case_results[self.planned.baseline]
        return self.rerun or {}

    @property
    def after(self) -> Column:
        """The candidate's results."""
        return self.matrix.case_results[self.planned.candidate]

    @cached_property
    def cells(self) -> list[Cell]:
        """The cells of both sides."""
        results = (*self.before.values(), *self.after.values())
        return [cell for result in results for cell in result.cells]

    @cached_property
    def holdout(self) -> set[str]:
        """The ids of the holdout cases."""
        return {case.id for case in self.matrix.cases.values() if case.split == "holdout"}

    @cached_property
    def examples(self) -> set[str]:
        """The cases that the candidate's prompt holds. Its passes there count for nothing."""
        candidate = self.suite.variants[self.planned.candidate]
        return own_examples(candidate, self.matrix.cases.values(), unread_fields(self.suite))

    @cached_property
    def thresholds(self) -> Thresholds:
        return Thresholds(self.planned, self.matrix, self.examples)

    @cached_property
    def unresolved(self) -> list[str]:
        """The cases that errors or a stop left without a result on either side."""
        return self._with_status("error", "pending")

    @cached_property
    def ungraded(self) -> list[str]:
        return self._with_status("ungraded")

    @cached_property
    def compared(self) -> int:
        """The number of cases that have a grade on both sides."""
        left_out = {*self.unresolved, *self.ungraded}
        if self.since_accepted:
            with_older_side = self.since_accepted.counted.keys() | self.before.keys()
            left_out |= self.matrix.cases.keys() - with_older_side
        return len(self.matrix.cases) - len(left_out)

    @cached_property
    def decided_by_people(self) -> int:
        """The number of cells that a person's rating decided."""
        return sum(map(is_decided_by_people, self.cells))

    def counts(self, rounds: Sequence[Matrix], *, favour_candidate: bool) -> list[Counts]:
        """Count each case's passes and samples on both sides, over this round and later `rounds`.

        A sample without a result is left out. With `favour_candidate`, it counts instead as a pass
        of the candidate, or as a failure of the baseline.
        """
        all_counts = []
        for case_id, result in self.after.items():
            before = self._tally_before(case_id, rounds)
            if before is None:
                continue
            after = _tally(result, self.planned.candidate, rounds)
            if favour_candidate:
                before = _SampleTally(before.passed, before.graded + before.missing)
                after = _SampleTally(after.passed + after.missing, after.graded + after.missing)
            if not (before.graded and after.graded):
                continue
            counts = Counts(
                passed_before=before.passed,
                samples_before=before.graded,
                passed_after=after.passed,
                samples_after=after.graded,
            )
            is_gain_on_example = case_id in self.examples and counts.drop < 0
            if not is_gain_on_example:
                all_counts.append(counts)
        return all_counts

    def _tally_before(self, case_id: str, rounds: Sequence[Matrix]) -> _SampleTally | None:
        """Return the accepted counts of a case, or else the baseline's, if it has either."""
        if self.since_accepted and case_id in self.since_accepted.counted:
            accepted = self.since_accepted.counted[case_id]
            return _SampleTally(accepted.passed, accepted.samples)
        if case_id in self.before:
            return _tally(self.before[case_id], self.planned.baseline, rounds)
        return None

    def doubts(self, passed_later: bool) -> Iterator[str]:
        """Say why finding nothing wrong would not show that nothing is wrong.

        `passed_later` is whether the candidate passed when a changed case was sampled again.
        """
        planned = self.planned
        if planned.why_incomparable:
            yield f"{planned.why_incomparable} {advice_to_accept(planned.candidate)}"
        cases = len(self.matrix.cases)
        if 2 * len(self.ungraded) > cases:
            yield (
                f"{len(self.ungraded):,} of {cases:,} cases are ungraded, which leaves too few to "
                f"decide on: {self.named(self.ungraded)}. Give them a grader or an expected answer."
            )
        yield from self._doubts_about_failures(passed_later)
        if self.since_accepted:
            yield from self.since_accepted.doubts(
                self.after, self.before, is_covered=planned.has_other_baseline, named=self.named
            )

    def _doubts_about_failures(self, passed_later: bool) -> Iterator[str]:
        planned = self.planned
        totals = self.matrix.totals[planned.candidate]
        candidate_may_pass = totals.passed or totals.unresolved or passed_later
        baseline_may_pass = any(
            result.passed or _missing_samples(result) for result in self.before.values()
        )
        if not candidate_may_pass:
            may_be_untouched = planned.thresholds == "if the baseline meets them"
            if baseline_may_pass or not may_be_untouched:
                yield (
                    f"{planned.candidate} passes no case, so the gate cannot tell whether it "
                    "works. Check its answers and the graders."
                )
        elif planned.is_against_old_code and totals.failed and not baseline_may_pass:
            yield (
                f"{planned.baseline} passes no case, so the old code may not have run as it did "
                f"at that commit. {advice_to_accept(planned.candidate)}"
            )
        elif totals.failed and self._has_nothing_to_meet:
            yield (
                f"{self.thresholds.rate_clause}, but there is no baseline or threshold to compare "
                "that with. Set `min_pass_rate` under the suite's `gate` key, or run "
                "`workbench baseline accept`."
            )

    @property
    def _has_nothing_to_meet(self) -> bool:
        planned = self.planned
        expects_older_side = planned.has_older_side or planned.why_incomparable
        return not (expects_older_side or planned.options.has_thresholds)

    def summary(self) -> str:
        """Say how many cases the verdict rests on, and why the others are left out."""
        cases = len(self.matrix.cases)
        new_or_changed = cases - self.compared - len({*self.ungraded, *self.unresolved})
        left_out = {
            "ungraded": len(self.ungraded),
            "without a result": len(self.unresolved),
            "new or changed since the baseline was accepted": new_or_changed,
        }
        asides = [f"{count:,} {why}" for why, count in left_out.items() if count]
        text = f"The verdict is based on {self.compared:,} of {counted(cases, 'case')}"
        if asides:
            text += f" ({', '.join(asides)})"
        if self.decided_by_people:
            return f"{text}. People's ratings decided {counted(self.decided_by_people, 'cell')}."
        return f"{text}."

    def totals_on(self, variant: str, *, holdout: bool) -> Totals:
        """Return a variant's totals on the holdout cases, or on the others."""
        cells = self.matrix.columns[variant]
        return Totals.of([cell for cell in cells if (cell.case.id in self.holdout) == holdout])

    def shown(self, case_ids: Iterable[str]) -> list[str]:
        """Leave out the holdout cases, unless the options ask for them."""
        if self.planned.options.show_holdout:
            return list(case_ids)
        return [case_id for case_id in case_ids if case_id not in self.holdout]

    def named(self, case_ids: list[str]) -> str:
        """Name the cases that may be shown, and count the others."""
        shown = self.shown(case_ids)
        parts = []
        if names := mentions(shown, self.matrix.cases):
            parts.append(names)
        if hidden := len(case_ids) - len(shown):
            parts.append(counted(hidden, "holdout case"))
        return ", ".join(parts)

    def _with_status(self, *statuses: str) -> list[str]:
        """Return the cases that have one of these statuses on either side, in the suite's order."""
        results = (*self.before.items(), *self.after.items())
        matching = {case_id for case_id, result in results if result.status in statuses}
        return [case_id for case_id in self.matrix.cases if case_id in matching]


def is_decided_by_people(cell: Cell) -> bool:
    return any(result.by == "person" and result.weight for result in cell.grader_results)


def _tally(first: CaseResult, variant: str | None, rounds: Sequence[Matrix]) -> _SampleTally:
    """Add up a variant's first result on a case, and its results in the later `rounds`."""
    case_id = first.cells[0].case.id
    results = [first]
    for matrix in rounds:
        if variant and variant in matrix.case_results:
            results.append(matrix.case_results[variant][case_id])
    passed = 0
    graded = 0
    missing = 0
    for result in results:
        passed += result.passed
        graded += result.passed + result.failed
        missing += _missing_samples(result)
    return _SampleTally(passed, graded, missing)


def _missing_samples(result: CaseResult) -> int:
    count = 0
    for cell in result.cells:
        if cell.status in ("error", "pending"):
            count += 1
    return count
