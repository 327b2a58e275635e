"""Naming the edit that broke a case."""

import sys
from dataclasses import replace
from typing import Unpack

from workbench.core.case import Case
from workbench.core.options import CallOptions
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.engine.settings import settings_in
from workbench.engine.waiting import wait_for
from workbench.features.blame.diagnose import diagnose, obstacle
from workbench.features.blame.diagnosis import Diagnosis
from workbench.features.blame.result import Blame
from workbench.features.gate.plan import make_plan
from workbench.features.gate.planned_comparison import PlannedComparison, is_graded
from workbench.features.gate.reasons import worst_first
from workbench.features.gate.resampling import decide
from workbench.suite.suite import Suite, SuiteLike, altered, as_suite, pair_of


def blame(
    suite: SuiteLike,
    *,
    baseline: str | None = None,
    candidate: str | None = None,
    against: str | None = None,
    credit: bool = False,
    **options: Unpack[CallOptions],
) -> Blame:
    """Find the edits of a prompt that broke each case, and try the prompt without them.

    Blame explains only the regressions that the gate confirms. If the gate makes several
    comparisons, blame explains the worst.

    Args:
        suite: A `Suite`, or the path of a suite's file or folder.
        baseline: The variant to compare with. By default, the suite's baseline.
        candidate: The variant whose edits are searched. By default, the last one.
        against: A git branch, tag or commit. The baseline is then the candidate as it was there.
        credit: Also find the edits that fixed cases.
        **options: How to call models: `store`, `max_cost` and the other call options.

    Returns:
        A `Blame`. Print it to read the findings.

    Example:
        found = wb.blame("my-suite", baseline="v1", candidate="v2")
        print(found)
    """
    suite = as_suite(suite)
    if against is None and (len(suite.variants) == 1 or not is_graded(suite)):
        pair = pair_of(suite, baseline, candidate)  # which refuses a lone variant
        if message := obstacle(*map(suite.variant, pair)):
            return Blame(Diagnosis(message))
    settings = settings_in(suite.folder, options)
    flags: dict[str, object] = {
        "baseline": baseline,
        "candidate": candidate,
        "against": against,
        "metrics": {},
    }
    plan = make_plan(suite, settings.with_gate_flags(flags))
    obstacles = [_obstacle_to(planned, plan.suite) for planned in plan.comparisons]
    if all(obstacles):
        return Blame(Diagnosis(obstacles[-1]))
    between_variants = tuple(planned for planned in plan.comparisons if planned.baseline)
    plan = replace(plan, comparisons=between_variants).only_its_variants()
    dev = plan.suite.select(split="dev")

    def announce(calls: int) -> None:
        if settings.progress:
            note = (
                f"Blame needs about {calls:,} more calls, and more if a case has several causes "
                "or the model's answers vary. Stored replies are free."
            )
            print(note, file=sys.stderr)

    async def work(job: Job) -> Blame:
        evaluator = Evaluator(dev, job)
        ranked = worst_first(await decide(evaluator, plan.comparisons, only_confirm_breaks=True))
        with_regressions = [result for result in ranked if result.regressed]
        worst = (with_regressions or ranked)[0]
        diagnosis = await diagnose(worst, evaluator, credit=credit, announce=announce)
        return Blame(diagnosis, calls=job.progress.calls, cost=job.progress.cost)

    return wait_for(work, settings)


def _obstacle_to(planned: PlannedComparison, suite: Suite) -> str:
    if planned.baseline is not None:
        return obstacle(suite.variant(planned.baseline), suite.variant(planned.candidate))
    if planned.why_incomparable:
        return planned.why_incomparable
    return f"{planned.candidate} has no earlier variant to compare with."


async def blame_cell(suite: Suite, variant: str, case: Case, job: Job) -> Diagnosis:
    """Find the edits that broke one cell, without trying the prompt that lacks them."""
    pair = pair_of(suite, None, variant)
    evaluator = Evaluator(altered(suite.select(variants=pair), cases=(case,)), job)
    [result] = await decide(evaluator, [PlannedComparison(*pair)], only_confirm_breaks=True)
    for check in result.regression_checks.values():
        if check.outcome == "unstable":
            return Diagnosis(f"This case is unstable, so no edit is to blame. {check.evidence}")
    return await diagnose(result, evaluator, propose=False)
