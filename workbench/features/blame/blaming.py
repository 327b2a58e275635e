"""Naming the edit that broke a case."""

import sys
from dataclasses import replace
from typing import Unpack

from workbench.core.case import Case
from workbench.core.options import CallOptions
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.engine.waiting import settings_in, wait_for
from workbench.features.blame.explaining import explain, obstacle
from workbench.features.blame.findings import Blame
from workbench.features.gate.question import Question, ask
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
    candidate as it was at that git ref. It takes the options of `run`.
    """
    suite = as_suite(suite)
    if against is not None:
        asked = {"baseline": baseline, "candidate": candidate, "against": against}
        question = ask(suite.select(), asked | {"metrics": {}})
        suite, baseline, candidate = question.part_of(suite), question.baseline, question.candidate
    names, settings = pair_of(suite, baseline, candidate), settings_in(suite.folder, options)
    if message := obstacle(*map(suite.variant, names)):
        return Blame(message)
    suite = suite.select(variants=names, split="dev")
    question = ask(suite, {"baseline": names[0], "candidate": names[1], "metrics": {}})

    def announce(calls: int) -> None:
        if settings.progress:
            print(f"Blame needs about {calls:,} calls more, less any stored.", file=sys.stderr)

    async def work(job: Job) -> Blame:
        evaluator = Evaluator(question.applied_to(suite), job)
        evidence = await decide(evaluator, question, thorough=True)
        found = await explain(evidence, evaluator, credit=credit, announce=announce)
        return replace(found, calls=job.progress.calls, cost=job.progress.cost)

    return wait_for(work, settings)


async def blame_cell(suite: Suite, variant: str, case: Case, job: Job) -> Blame:
    """One regressed cell, with no proposal."""
    evaluator = Evaluator(
        altered(suite.select(variants=[suite.baseline, variant]), cases=(case,)), job
    )
    evidence = await decide(evaluator, Question(suite.baseline, variant), thorough=True)
    for flip in evidence.flips.values():
        if flip.outcome == "unstable":
            return Blame(f"This case is unstable. {flip.evidence}")
    return await explain(evidence, evaluator, propose=False)
