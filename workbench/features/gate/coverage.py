"""The cases that a verdict rests on, and the rule for when they are too few to pass."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from workbench.core.case import mentions
from workbench.core.formatting import counted, percent
from workbench.features.gate.accepted import CaseChanges
from workbench.features.gate.lines import Reading, readings_of
from workbench.features.gate.overall import Counts
from workbench.features.gate.question import Pair, Question
from workbench.results.figures.figures import Figures
from workbench.results.matrix import Matrix, Square, Totals
from workbench.suite.committed import runs_code
from workbench.suite.hashes import grader_workings
from workbench.suite.suite import Suite

_AGAIN = "Check the results, then run `workbench baseline accept` again."


@dataclass(frozen=True, eq=False)
class Coverage:
    """Holdout cases count in everything, and are named only if the question asks for them."""

    question: Question
    suite: Suite
    matrix: Matrix

    @cached_property
    def holdout(self) -> set[str]:
        return {case.id for case in self.matrix.cases.values() if case.split == "holdout"}

    @cached_property
    def unresolved(self) -> list[str]:
        """The cases that errors or a stop left without a result on either side."""
        return self._with_status("error", "pending")

    @cached_property
    def ungraded(self) -> list[str]:
        return self._with_status("ungraded")

    @cached_property
    def compared(self) -> int:
        """The cases that have a grade on both sides of the main comparison."""
        left_out = {*self.unresolved, *self.ungraded}
        if self.question.accepted and not self.question.baseline:
            left_out |= self.matrix.cases.keys() - self._accepted.keys()
        return len(self.matrix.cases) - len(left_out)

    @cached_property
    def decided_by_people(self) -> int:
        return sum(
            any(mark.by == "person" and mark.weight for mark in cell.marks)
            for name in self.question.variants
            for cell in self.matrix.columns[name]
        )

    @cached_property
    def case_changes(self) -> CaseChanges:
        accepted = self.question.accepted
        return accepted.changes(self.suite) if accepted else CaseChanges([], [], [])

    @cached_property
    def grader_changes(self) -> str:
        accepted = self.question.accepted
        return accepted.grader_changes(self.suite) if accepted else ""

    @cached_property
    def _readings(self) -> list[Reading]:
        question = self.question
        return list(readings_of(Figures(self.matrix), question.candidate, question.options.metrics))

    def lines(self, outcome: str) -> list[str]:
        """What is said of each line on a metric that has this outcome."""
        return [reading.sentence for reading in self._readings if reading.outcome == outcome]

    def counts(self, pair: Pair, rounds: Sequence[Matrix], *, kindly: bool) -> list[Counts]:
        """Each case's samples. `kindly` counts those without a result in the candidate's favour."""

        def side(variant: str, case_id: str, as_passes: bool) -> tuple[int, int]:
            squares = [m.squares[variant][case_id] for m in matrices if variant in m.squares]
            unknown = sum(map(_unknown, squares)) if kindly else 0
            passed = sum(square.passed for square in squares)
            return passed + unknown * as_passes, passed + sum(s.failed for s in squares) + unknown

        matrices, found = (self.matrix, *rounds), []
        for case_id in self.matrix.cases if pair.before else self._accepted:
            before = side(pair.before, case_id, False) if pair.before else self._accepted[case_id]
            found.append(Counts(*before, *side(pair.after, case_id, True)))
        return [counts for counts in found if counts.before and counts.after]

    def shortfalls(self, passed_later: bool) -> Iterator[str]:
        """Why finding nothing wrong would not show that nothing is wrong.

        `passed_later` is whether the candidate passed when a flip was sampled again.
        """
        cases, candidate = len(self.matrix.cases), self.question.candidate
        if 2 * len(self.ungraded) > cases:
            yield (
                f"{len(self.ungraded):,} of {cases:,} cases are ungraded, which leaves too few to "
                f"decide on: {self.named(self.ungraded)}. Give them a grader or an expected value."
            )
        totals = self.matrix.totals[candidate]
        if not (totals.passed or totals.unresolved or passed_later):
            yield f"{candidate} passes no case, so nothing shows that it works."
        if (accepted := self.question.accepted) is None:
            return
        passing = accepted.passing
        if lost := sorted(set(passing).intersection(self.ungraded)):
            yield (
                f"{counted(len(lost), 'case')} passed when accepted, and now went ungraded: "
                f"{self.named(lost)}. Restore the graders, or accept again."
            )
        kept = [case_id for case_id in passing if case_id in self._accepted]
        if 2 * len(kept) < len(passing):
            yield (
                f"Only {len(kept):,} of the {counted(len(passing), 'case')} that passed when "
                f"accepted could be compared: the rest were changed, renamed or removed. {_AGAIN}"
            )
        if not any(passed for passed, _ in self._accepted.values()) and not passing:
            yield f"None of the cases passed when accepted, so none can get worse. {_AGAIN}"
        if self.grader_changes:
            yield f"The new graders may cause or hide a change from the accepted grades. {_AGAIN}"

    def summary(self) -> str:
        cases, others = len(self.matrix.cases), []
        apart = cases - self.compared - len({*self.ungraded, *self.unresolved})
        for count, why in (
            (len(self.ungraded), "ungraded"),
            (len(self.unresolved), "without a result"),
            (apart, "new or changed since acceptance"),
        ):
            others += [f"{count:,} {why}"] if count else []
        rest = f" ({', '.join(others)})" if others else ""
        people = self.decided_by_people
        rated = f" People decided {counted(people, 'cell')}." if people else ""
        return f"The verdict rests on {self.compared:,} of {counted(cases, 'case')}{rest}.{rated}"

    def shown(self, case_ids: Iterable[str]) -> list[str]:
        return [c for c in case_ids if self.question.options.show_holdout or c not in self.holdout]

    def named(self, case_ids: list[str]) -> str:
        shown = self.shown(case_ids)
        hidden = len(case_ids) - len(shown)
        parts = mentions(shown, self.matrix.cases), hidden and counted(hidden, "holdout case")
        return ", ".join(str(part) for part in parts if part)

    @cached_property
    def _accepted(self) -> dict[str, tuple[int, int]]:
        """The passes and samples of the cases that are as they were when accepted."""
        accepted = self.question.accepted
        same = accepted.unchanged(self.suite) if accepted else {}
        return {c: (then.passed, then.samples) for c, then in same.items() if then.samples}

    def _with_status(self, *statuses: str) -> list[str]:
        columns = [self.matrix.squares[name] for name in self.question.variants]
        return [i for i in self.matrix.cases if any(c[i].status in statuses for c in columns)]


def _unknown(square: Square) -> int:
    return sum(cell.status in ("error", "pending") for cell in square.cells)


def warnings_on(coverage: Coverage) -> Iterator[str]:
    yield from _gains_missing_on_holdout(coverage)
    yield from _since_accepted(coverage)
    yield from _since_the_commit(coverage)


def _since_the_commit(coverage: Coverage) -> Iterator[str]:
    question = coverage.question
    if (then := question.committed) is None:
        return
    now = coverage.suite.variants[question.candidate]
    if others := question.also_edited:
        named = ", ".join(others[:5]) + f", {len(others) - 5:,} more" * (len(others) > 5)
        yield f"Edited too, and not compared with that commit: {named}. Gate each with --candidate."
    if then.version != now.version:
        return
    old, new = (
        [cell.reply and cell.reply.output for cell in coverage.matrix.columns[side.name]]
        for side in (then, now)
    )
    if not runs_code(now):
        yield f"{now.name} has the same prompt, model and params as {then.name}."
    elif old == new:
        yield (
            f"{now.name} gave the same answers as {then.name}. Both used today's files if its code "
            "opens them from the working folder or starts a program: gate that with --accepted."
        )


def holdout_totals(coverage: Coverage, variant: str, holdout: bool = True) -> Totals:
    cells = coverage.matrix.columns[variant]
    return Totals.of([cell for cell in cells if (cell.case.id in coverage.holdout) == holdout])


def _gains_missing_on_holdout(coverage: Coverage) -> Iterator[str]:
    baseline = coverage.question.baseline
    for name in coverage.matrix.squares if baseline and coverage.holdout else ():
        rates = [
            holdout_totals(coverage, v, held).pass_rate
            for held in (False, True)
            for v in (baseline, name)
            if v
        ]
        if None not in rates and not any(
            coverage.matrix.totals[v].unresolved for v in (baseline, name) if v
        ):
            dev_before, dev_after, before, after = (rate or 0 for rate in rates)
            if dev_after > dev_before and after <= before and after < 1:
                yield (
                    f"{name} gains on dev ({percent(dev_before)} to {percent(dev_after)}) but "
                    f"not on the holdout ({percent(before)} to {percent(after)}). "
                    "It may be fitted to the dev cases."
                )


def _since_accepted(coverage: Coverage) -> Iterator[str]:
    accepted, suite = coverage.question.accepted, coverage.suite
    if accepted is None:
        return
    column = coverage.matrix.squares[coverage.question.candidate]
    failing = {case_id for case_id, square in column.items() if square.status == "fail"}
    for kind, case_ids in coverage.case_changes._asdict().items():
        if case_ids:
            fail = f" {count:,} of them failed." if (count := len(failing & {*case_ids})) else ""
            named = coverage.named(case_ids)
            yield f"Cases {kind} since acceptance, and not compared: {named}.{fail}"
    same = accepted.unchanged(suite).items()
    if flaky := [c for c, then in same if then.mostly_passes and c in failing]:
        yield f"Failing now, and too flaky when accepted to block alone: {coverage.named(flaky)}."
    if coverage.grader_changes:
        yield f"The suite's graders have changed since acceptance: {coverage.grader_changes}."
    if accepted.workings is None and any(" code " in part for part in grader_workings(suite)):
        yield "This baseline cannot tell whether a grader's code has changed. Accept it again."
    if accepted.variant in coverage.question.watched:
        served = coverage.matrix.served(accepted.variant)
        if suite.variants[accepted.variant].version != accepted.prompt:
            yield f"{accepted.variant} has been edited since it was accepted."
        if served and served != accepted.models:
            was, now = ", ".join(accepted.models), ", ".join(served)
            yield f"The served model was {was}, and is {now}."
