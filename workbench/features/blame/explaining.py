"""Explains a gate's regressions, and tries the candidate without the edits that caused them."""

from collections.abc import Callable
from dataclasses import replace

from workbench.core.variant import AppVariant, Variant
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.features.blame.findings import Blame, Causes, Repair, calls_to_search
from workbench.features.blame.prompt_edits import APP_CHANGED, PromptEdits
from workbench.features.blame.search import CulpritSearch
from workbench.features.gate.evidence import Evidence
from workbench.features.gate.options import GateOptions
from workbench.features.gate.question import Question
from workbench.features.gate.reasons import verdict_on
from workbench.features.gate.resampling import decide
from workbench.suite.suite import altered
from workbench.targets import target_for


def obstacle(baseline: Variant, candidate: Variant) -> str:
    """Why two variants cannot be blamed edit by edit, or an empty text if they can."""
    for variant in (baseline, candidate):
        if not target_for(variant).samples:
            return f"{variant.name} is recorded, so it has no prompt whose edits could be tried."
    if isinstance(baseline, AppVariant) != isinstance(candidate, AppVariant):
        return "One variant is an app and the other a prompt, so they share nothing to edit."
    edits = PromptEdits(baseline, candidate)
    if not edits.edits and isinstance(baseline, AppVariant):
        return f"The variants have the same config and prompt. If they differ, {APP_CHANGED}."
    if not edits.edits:
        return (
            f"{baseline.name} and {candidate.name} send the same request, so no edit is to blame."
        )
    targets = [target_for(variant) for variant in (baseline, candidate)]
    if baseline.turns == candidate.turns and any(
        t.hides_code and not t.multi_step for t in targets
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
    evidence: Evidence,
    evaluator: Evaluator,
    *,
    credit: bool = False,
    propose: bool = True,
    announce: Callable[[int], object] = lambda calls: None,
) -> Blame:
    """Holdout cases play no part. `announce` is told about how many calls it will take."""
    suite, question = evidence.coverage.suite, evidence.question
    if question.baseline is None:
        return Blame("Blame needs a baseline variant to compare with.")
    baseline, candidate = suite.variants[question.baseline], suite.variants[question.candidate]
    if message := obstacle(baseline, candidate):
        return Blame(message)
    dev = {case.id: case for case in suite.cases if case.split == "dev"}
    regressed, fixed = (
        [c for c in ids if c in dev] for ids in (evidence.regressed, evidence.fixed)
    )
    unsure = evidence.has_gaps
    if not regressed and not (credit and fixed):
        if unsure:
            why = f"It ended early: {evidence.stopped}. " if evidence.stopped else ""
            return Blame(f"{why}Errors or a stop left no regression to trace.", complete=False)
        return Blame("No dev case regressed. There is nothing to blame.")
    edits, job = PromptEdits(baseline, candidate), evaluator.job
    steady = {case_id: evidence.flips[case_id].steady for case_id in regressed}
    searches = [*steady.values(), *(True for _ in fixed if credit)]
    calls = sum(calls_to_search(len(edits.edits), each) for each in searches)
    if propose:
        calls += len(dev)
    calls *= 1 + len(target_for(candidate).further(next(iter(dev.values()))))
    announce(calls)

    async def search(case_ids: list[str], to_pass: bool) -> dict[str, Causes]:
        async def one(case_id: str) -> Causes:
            return await CulpritSearch(evaluator, edits, dev[case_id], to_pass).run(
                steady.get(case_id, True)
            )

        step = "Tracing fixes" if to_pass else "Tracing breaks"
        return dict(zip(case_ids, await job.for_each(case_ids, one, step), strict=True))

    found = Blame("", edits, await search(regressed, False), estimated_calls=calls, by_id=dev)
    proposal = await _try(found, evidence, fixed, job) if propose and found.guilty else None
    mended = await search(fixed if credit else proposal.lost if proposal else [], True)
    unsure |= any(causes.interrupted for causes in (*found.broken.values(), *mended.values()))
    unsure |= proposal is not None and proposal.verdict == "inconclusive"
    return replace(found, tried=proposal, mended=mended, complete=not unsure, credit=credit)


async def _try(found: Blame, evidence: Evidence, fixed: list[str], job: Job) -> Repair:
    asked = evidence.question
    baseline = evidence.coverage.suite.variants[asked.baseline or ""]
    variant = found.without_guilty(f"{asked.candidate} without the guilty edits")
    suite = altered(
        evidence.coverage.suite,
        variants={v.name: v for v in (baseline, variant)},
        baseline=baseline.name,
    )
    limits = asked.options.model_dump(include={"min_pass_rate", "max_regression_rate"})
    question = Question(baseline.name, variant.name, options=GateOptions(**limits))
    [gated] = await decide(Evaluator(suite.select(split="dev"), job), [question])
    lost = [c for c in fixed if gated.matrix.case_results[variant.name][c].status == "fail"]
    return Repair(variant, verdict_on(gated), gated.regressed, gated.fixed, lost)
