"""Explains a gate's regressions, and tries the candidate without the edits that caused them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from workbench.analysis.blame import Causes, Explanation, Proposal, calls_to_search
from workbench.analysis.gate import Decision, Question
from workbench.analysis.prompt_edits import PromptEdits
from workbench.core.variant import Variant
from workbench.engine.caller import Caller
from workbench.engine.evaluation import Evaluation
from workbench.engine.grading import Grading
from workbench.engine.resampling import decide
from workbench.engine.sampler import Sampler
from workbench.engine.search import Search
from workbench.engine.tasks import for_each


def obstacle(baseline: Variant, candidate: Variant) -> str:
    """Why two variants cannot be blamed edit by edit, or an empty text if they can."""
    for variant in (baseline, candidate):
        if variant.recorded is not None:
            return f"{variant.name} is recorded, so it has no prompt whose edits could be tried."
    edits = PromptEdits(baseline, candidate)
    if not edits.edits:
        return (
            f"{baseline.name} and {candidate.name} send the same request, so no edit is to blame."
        )
    if baseline.turns == candidate.turns and any(
        v.model and v.model.function for v in (baseline, candidate)
    ):
        return (
            "The variants differ only inside Python functions, so there is no prompt edit to blame."
        )
    if edits.is_rewrite:
        return (
            f"{candidate.name} is a total rewrite: it has nothing in common with {baseline.name}."
        )
    return ""


async def explain(
    decision: Decision,
    caller: Caller,
    *,
    credit: bool = False,
    propose: bool = True,
    announce: Callable[[int], object] = lambda calls: None,
) -> Explanation:
    """Holdout cases play no part. `announce` is told about how many calls it will take."""
    suite, question = decision.suite, decision.question
    if question.baseline is None:
        return Explanation("Blame needs a baseline variant to compare with.")
    baseline, candidate = suite.variants[question.baseline], suite.variants[question.candidate]
    if message := obstacle(baseline, candidate):
        return Explanation(message)
    dev = {case.id: case for case in suite.cases if case.split == "dev"}
    regressed, fixed = (
        [c for c in ids if c in dev] for ids in (decision.regressed, decision.fixed)
    )
    unsure = decision.has_gaps
    if not regressed and not (credit and fixed):
        message = (
            "Errors or a stop left no confirmed regression." if unsure else "No dev case regressed."
        )
        return Explanation(f"{message} There is nothing to blame.", unfinished=unsure)
    edits, sampler = PromptEdits(baseline, candidate), Sampler(caller, Grading(suite, caller))
    steady = {case_id: decision.flips[case_id].steady for case_id in regressed}
    searches = [*steady.values(), *(True for _ in fixed if credit)]
    calls = sum(calls_to_search(len(edits.edits), each) for each in searches)
    if propose:
        calls += len(dev)
    announce(calls)

    async def search(case_ids: list[str], to_pass: bool) -> dict[str, Causes]:
        async def one(case_id: str) -> Causes:
            return await Search(sampler, edits, dev[case_id], to_pass).run(
                steady.get(case_id, True)
            )

        step = "Tracing fixes" if to_pass else "Tracing breaks"
        return dict(zip(case_ids, await for_each(case_ids, one, caller, step), strict=True))

    found = Explanation("", edits, await search(regressed, False), estimated_calls=calls, cases=dev)
    proposal = await _try(found, decision, fixed, caller) if propose and found.guilty else None
    mended = await search(fixed if credit else proposal.lost if proposal else [], True)
    unsure |= any(causes.interrupted for causes in (*found.broken.values(), *mended.values()))
    unsure |= proposal is not None and proposal.verdict == "inconclusive"
    return replace(found, proposal=proposal, mended=mended, unfinished=unsure, credit=credit)


async def _try(
    found: Explanation, decision: Decision, fixed: list[str], caller: Caller
) -> Proposal:
    asked = decision.question
    baseline = decision.suite.variants[asked.baseline or ""]
    variant = found.without_guilty(f"{asked.candidate} without the guilty edits")
    suite = decision.suite._with(
        variants={v.name: v for v in (baseline, variant)}, baseline=baseline.name
    )
    cached = caller.progress.cached
    evaluation = Evaluation(suite.select(split="dev"), caller)
    caller.progress.cached = cached  # the baseline's cells were counted in the run itself
    await evaluation.fill()
    floor, limit = asked.min_pass_rate, asked.max_regression_rate
    question = Question(baseline.name, variant.name, min_pass_rate=floor, max_regression_rate=limit)
    gated = await decide(evaluation, question)
    lost = [c for c in fixed if gated.matrix.squares[variant.name][c].status == "fail"]
    return Proposal(variant, gated.verdict, gated.regressed, gated.fixed, lost)
