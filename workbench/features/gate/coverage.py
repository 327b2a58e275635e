"""The cases that a comparison rests on, and the rule for when they are too few to pass."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from workbench.core.cell import Cell
from workbench.features.gate.overall import Counts
from workbench.features.gate.question import Question, way_around
from workbench.features.gate.since_accepted import SinceAccepted
from workbench.features.gate.thresholds import Thresholds
from workbench.results.matrix import CaseResult, Column, Matrix, Totals
from workbench.suite.case_names import mentions
from workbench.suite.own_examples import own_examples
from workbench.suite.suite import Suite
from workbench.suite.unread_fields import unread_fields
from workbench.util.formatting import counted


@dataclass(frozen=True, eq=False)
class Coverage:
    """One comparison's first samples.

    Against an accepted baseline, `since` has that, and `rerun` the accepted prompt's results on
    the cases that it was run on again. Holdout cases count in everything, and are named only if
    the question asks for them.
    """

    question: Question
    suite: Suite
    matrix: Matrix
    since: SinceAccepted | None = None
    rerun: Column | None = None

    @property
    def before(self) -> Column:
        """The baseline's results, on the cases that it has them for."""
        if self.question.baseline:
            return self.matrix.case_results[self.question.baseline]
        return self.rerun or {}

    @property
    def after(self) -> Column:
        return self.matrix.case_results[self.question.candidate]

    @cached_property
    def cells(self) -> list[Cell]:
        """Of both sides."""
        squares = (*self.before.values(), *self.after.values())
        return [cell for square in squares for cell in square.cells]

    @cached_property
    def holdout(self) -> set[str]:
        return {case.id for case in self.matrix.cases.values() if case.split == "holdout"}

    @cached_property
    def examples(self) -> set[str]:
        """The cases that the candidate's prompt holds. Its passes there count for nothing."""
        candidate = self.suite.variants[self.question.candidate]
        return own_examples(candidate, self.matrix.cases.values(), unread_fields(self.suite))

    @cached_property
    def thresholds(self) -> Thresholds:
        return Thresholds(self.question, self.matrix, self.examples)

    @cached_property
    def unresolved(self) -> list[str]:
        """The cases that errors or a stop left without a result on either side."""
        return self._with_status("error", "pending")

    @cached_property
    def ungraded(self) -> list[str]:
        return self._with_status("ungraded")

    @cached_property
    def compared(self) -> int:
        """The cases that have a grade on both sides."""
        left_out = {*self.unresolved, *self.ungraded}
        if self.since:
            left_out |= self.matrix.cases.keys() - self.since.counted.keys() - self.before.keys()
        return len(self.matrix.cases) - len(left_out)

    @cached_property
    def decided_by_people(self) -> int:
        return sum(map(is_decided_by_people, self.cells))

    def counts(self, rounds: Sequence[Matrix], *, kindly: bool) -> list[Counts]:
        """Each case's samples. `kindly` counts those without a result in the candidate's favour."""
        baseline, candidate = self.question.baseline, self.question.candidate

        def side(first: CaseResult, variant: str | None, as_passes: bool) -> tuple[int, int]:
            case_id = first.cells[0].case.id
            later = (
                m.case_results[variant][case_id]
                for m in rounds
                if variant and variant in m.case_results
            )
            squares = [first, *later]
            unknown = sum(map(_unknown, squares)) if kindly else 0
            passed = sum(square.passed for square in squares)
            return passed + unknown * as_passes, passed + sum(s.failed for s in squares) + unknown

        found = []
        for case_id, square in self.after.items():
            if self.since and (then := self.since.counted.get(case_id)):
                before = then.passed, then.samples
            elif case_id in self.before:
                before = side(self.before[case_id], baseline, False)
            else:
                continue
            counts = Counts(*before, *side(square, candidate, True))
            if (
                counts.before
                and counts.after
                and not (case_id in self.examples and counts.drop < 0)
            ):
                found.append(counts)
        return found

    def shortfalls(self, passed_later: bool) -> Iterator[str]:
        """Why finding nothing wrong would not show that nothing is wrong.

        `passed_later` is whether the candidate passed when a flip was sampled again.
        """
        question, cases = self.question, len(self.matrix.cases)
        if question.unseen:
            yield f"{question.unseen} {way_around(question.candidate)}"
        if 2 * len(self.ungraded) > cases:
            yield (
                f"{len(self.ungraded):,} of {cases:,} cases are ungraded, which leaves too few to "
                f"decide on: {self.named(self.ungraded)}. Give them a grader or an expected value."
            )
        totals = self.matrix.totals[question.candidate]
        old_passes = any(square.passed or _unknown(square) for square in self.before.values())
        may_be_untouched = question.thresholds == "if the baseline meets them"
        if not (totals.passed or totals.unresolved or passed_later):
            if old_passes or not may_be_untouched:
                yield f"{question.candidate} passes no case, so nothing shows that it works."
        elif question.is_against_old_code and totals.failed and not old_passes:
            yield (
                f"{question.baseline} passes no case, so nothing shows that it ran as it did at "
                f"that commit. {way_around(question.candidate)}"
            )
        elif totals.failed and self._has_no_measure:
            yield (
                f"{self.thresholds.rate}, and there is nothing to hold that against. Set "
                "`min_pass_rate` under the suite's `gate` key, or run `workbench baseline accept`."
            )
        if self.since:
            is_covered = question.has_other_baseline
            yield from self.since.doubts(self.after, self.before, is_covered, self.named)

    @property
    def _has_no_measure(self) -> bool:
        question = self.question
        has_other_side = question.baseline or question.accepted or question.unseen
        return not (has_other_side or question.options.has_thresholds)

    def summary(self) -> str:
        cases = len(self.matrix.cases)
        apart = cases - self.compared - len({*self.ungraded, *self.unresolved})
        reasons = {
            "ungraded": len(self.ungraded),
            "without a result": len(self.unresolved),
            "new or changed since acceptance": apart,
        }
        others = [f"{count:,} {why}" for why, count in reasons.items() if count]
        rest = f" ({', '.join(others)})" if others else ""
        people = self.decided_by_people
        rated = f" People decided {counted(people, 'cell')}." if people else ""
        return f"The verdict rests on {self.compared:,} of {counted(cases, 'case')}{rest}.{rated}"

    def totals_on(self, variant: str, *, holdout: bool) -> Totals:
        """On the holdout cases, or on the others."""
        cells = self.matrix.columns[variant]
        return Totals.of([cell for cell in cells if (cell.case.id in self.holdout) == holdout])

    def shown(self, case_ids: Iterable[str]) -> list[str]:
        return [c for c in case_ids if self.question.options.show_holdout or c not in self.holdout]

    def named(self, case_ids: list[str]) -> str:
        shown = self.shown(case_ids)
        hidden = len(case_ids) - len(shown)
        parts = mentions(shown, self.matrix.cases), hidden and counted(hidden, "holdout case")
        return ", ".join(str(part) for part in parts if part)

    def _with_status(self, *statuses: str) -> list[str]:
        sides = self.before, self.after
        found = {c for side in sides for c, square in side.items() if square.status in statuses}
        return [case_id for case_id in self.matrix.cases if case_id in found]


def is_decided_by_people(cell: Cell) -> bool:
    return any(mark.by == "person" and mark.weight for mark in cell.grader_results)


def _unknown(square: CaseResult) -> int:
    return sum(cell.status in ("error", "pending") for cell in square.cells)
