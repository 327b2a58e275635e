"""What a reader of a verdict should know, though it does not decide it."""

from __future__ import annotations

from collections.abc import Iterator

from workbench.core.formatting import percent
from workbench.features.gate.coverage import Coverage
from workbench.results.matrix import Totals
from workbench.suite.hashes import grader_workings


def warnings_on(coverage: Coverage) -> Iterator[str]:
    yield from _gains_missing_on_holdout(coverage)
    yield from _since_accepted(coverage)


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
        if None not in rates:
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
    for kind, case_ids in coverage.case_changes._asdict().items():
        if case_ids:
            yield f"Cases {kind} since acceptance, and not compared: {coverage.named(case_ids)}."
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
