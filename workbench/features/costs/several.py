"""What running several suites will cost."""

from functools import partial

from workbench.core.prices import total_cost
from workbench.engine.estimate import Estimate
from workbench.features.costs.estimating import estimate_under
from workbench.results.projects.bill import Bill
from workbench.results.projects.outcome import SuiteOutcome, without_result
from workbench.results.projects.parts import check_part, part_for
from workbench.results.projects.project import Outcomes, Project, Task
from workbench.results.selection import NothingFailed
from workbench.suite.suite import Suite
from workbench.util.values import Json


def estimate_all(project: Project, *, part: Json, options: Json) -> tuple[Outcomes, Estimate]:
    """Give each suite's estimate, and their sum."""
    check_part(project, part)
    estimates: list[Estimate] = []
    bill = Bill(options["max_cost"])

    def prepare(suite: Suite) -> Task | SuiteOutcome:
        own = part_for(suite, part)
        if isinstance(own, SuiteOutcome):
            return own
        return partial(estimate_one, suite, own)

    def estimate_one(suite: Suite, own: Json) -> SuiteOutcome:
        try:
            estimate = estimate_under(bill, suite, part=own, options=options)
        except NothingFailed:
            estimate = Estimate()
        if bill.is_interrupted:
            return without_result("inconclusive", "It was interrupted.")
        estimates.append(estimate)
        return SuiteOutcome("done", repr(estimate).splitlines()[0], estimate.to_dict())

    outcomes = project.each(prepare, bill)
    return outcomes, _sum_of(estimates)


def _sum_of(estimates: list[Estimate]) -> Estimate:
    sums: Json = {}
    for prefix in ("", "judge_", "gate_", "gate_most_"):
        sums[f"{prefix}calls"] = sum(getattr(each, f"{prefix}calls") for each in estimates)
        sums[f"{prefix}cost"] = total_cost(getattr(each, f"{prefix}cost") for each in estimates)
    for doubt in ("rough", "_assumes_size"):
        sums[doubt] = any(getattr(each, doubt) for each in estimates)
    return Estimate(**sums)
