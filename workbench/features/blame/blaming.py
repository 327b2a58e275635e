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
from workbench.features.blame.explaining import explain, obstacle
from workbench.features.blame.findings import Blame
from workbench.features.gate.plan import make_plan
from workbench.features.gate.question import Question, is_graded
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
    """Find the edits that broke each confirmed regression, and try the candidate without them.

    With `credit`, also find the edits that fixed cases. With `against`, the baseline is the
    candidate as it was at that git ref. Where the gate makes several comparisons, this explains
    the worst. It takes the options of `run`.
    """
    suite = as_suite(suite)
    if against is None and (len(suite.variants) == 1 or not is_graded(suite)):
        pair = pair_of(suite, baseline, candidate)  # which refuses a lone variant
        if message := obstacle(*map(suite.variant, pair)):
            return Blame(message)
    asked = {"baseline": baseline, "candidate": candidate, "against": against}
    settings = settings_in(suite.folder, options)
    plan = make_plan(suite, settings.with_gate_flags({**asked, "metrics": {}}))
    obstacles = [_obstacle_to(each, plan.suite) for each in plan.questions]
    if all(obstacles):
        return Blame(obstacles[-1])
    plan = replace(
        plan, questions=tuple(each for each in plan.questions if each.baseline)
    ).only_its_variants()
    dev = plan.suite.select(split="dev")

    def announce(calls: int) -> None:
        if settings.progress:
            print(f"Blame needs about {calls:,} calls more, less any stored.", file=sys.stderr)

    async def work(job: Job) -> Blame:
        evaluator = Evaluator(dev, job)
        comparisons = worst_first(await decide(evaluator, plan.questions, thorough=True))
        evidence = max(comparisons, key=lambda each: bool(each.regressed))
        found = await explain(evidence, evaluator, credit=credit, announce=announce)
        return replace(found, calls=job.progress.calls, cost=job.progress.cost)

    return wait_for(work, settings)


def _obstacle_to(question: Question, suite: Suite) -> str:
    if question.baseline is None:
        return question.unseen or f"{question.candidate} has no earlier variant to compare with."
    return obstacle(*map(suite.variant, question.variants))


async def blame_cell(suite: Suite, variant: str, case: Case, job: Job) -> Blame:
    """One regressed cell, with no proposal."""
    pair = pair_of(suite, None, variant)
    evaluator = Evaluator(altered(suite.select(variants=pair), cases=(case,)), job)
    [evidence] = await decide(evaluator, [Question(*pair)], thorough=True)
    for flip in evidence.flips.values():
        if flip.outcome == "unstable":
            return Blame(f"This case is unstable. {flip.evidence}")
    return await explain(evidence, evaluator, propose=False)
