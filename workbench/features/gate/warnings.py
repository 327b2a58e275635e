"""What a reader should know beside a verdict. None of it could make that verdict wrong."""

from collections.abc import Iterator

from workbench.features.gate.coverage import Coverage
from workbench.util.formatting import percent


def warnings_on(coverage: Coverage) -> Iterator[str]:
    yield from _gain_missing_on_holdout(coverage)
    yield from _since_accepted(coverage)


def _gain_missing_on_holdout(coverage: Coverage) -> Iterator[str]:
    baseline, candidate = coverage.question.baseline, coverage.question.candidate
    if baseline is None or not coverage.holdout or coverage.unresolved:
        return
    rates = [
        coverage.totals_on(variant, holdout=holdout).pass_rate
        for holdout in (False, True)
        for variant in (baseline, candidate)
    ]
    if None in rates:
        return
    dev_before, dev_after, before, after = (rate or 0 for rate in rates)
    if dev_after > dev_before and after <= before and after < 1:
        yield (
            f"{candidate} gains on dev ({percent(dev_before)} to {percent(dev_after)}) but "
            f"not on the holdout ({percent(before)} to {percent(after)}). "
            "It may be fitted to the dev cases."
        )


def _since_accepted(coverage: Coverage) -> Iterator[str]:
    if coverage.since is None:
        return
    yield from coverage.since.warnings(coverage.named)
    accepted = coverage.since.accepted
    if accepted.variant != coverage.question.candidate:
        return
    if coverage.suite.variants[accepted.variant].version != accepted.prompt:
        yield f"{accepted.variant} has been edited since it was accepted."
    served = coverage.matrix.served(accepted.variant)
    if served and served != accepted.models:
        yield f"The served model was {', '.join(accepted.models)}, and is {', '.join(served)}."
