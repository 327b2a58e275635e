"""Explains a gate's regressions, and tries the candidate without the edits that caused them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from workbench.analysis.blame import Causes, Explanation, Proposal, calls_to_search
from workbench.analysis.gate import Decision
from workbench.analysis.prompt_edits import PromptEdits
from workbench.analysis.question import Question
from workbench.core.case import mentions
from workbench.core.suite import BaseSuite
from workbench.core.variant import Variant
from workbench.engine.caller import Caller
from workbench.engine.evaluation import Evaluation
from workbench.engine.grading import Grading
from workbench.engine.journal import past_prompt, past_variant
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
    suite, question = decision.evidence.suite, decision.question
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


async def explain_drift(decision: Decision, caller: Caller) -> Explanation:
    """Blame against the accepted prompt. Both sides run on today's model."""
    suite, question = decision.evidence.suite, decision.question
    accepted, drifted = question.accepted, {v for v, _ in decision.drifts}
    assert accepted is not None
    now = suite.variants[min(question.watched, key=lambda name: name not in drifted)]
    spec = accepted.spec or past_prompt(caller.database, suite.name, accepted.prompt)
    if spec is None:
        return Explanation(
            "This baseline does not hold its prompt, so there is none to blame against. "
            "The next `workbench baseline accept` will keep it."
        )
    then = replace(past_variant(f"{accepted.variant} as accepted", spec), model=now.model)
    if replace(then, name=now.name) == now:
        return Explanation(
            f"{now.name} has the accepted prompt, so no edit is to blame. The model has changed, "
            "or the grading has."
        )
    if message := obstacle(then, now):
        return Explanation(message)
    if all(case.split != "dev" for case in suite.cases):
        return Explanation("No dev case regressed. There is nothing to blame.")
    pair = suite._with(variants={v.name: v for v in (then, now)}, baseline=then.name)
    gated = await _gate_on_dev(pair, Question(then.name, now.name, strict=question.strict), caller)
    found, before = await explain(gated, caller), gated.matrix.squares[then.name]
    if alike := [c for c in decision.drifted if c in before and before[c].status == "fail"]:
        cases = mentions(alike, gated.matrix.cases)
        note = f"The accepted prompt now fails too, so no edit is to blame, on {cases}."
        return replace(found, message=f"{note} {found.message}".strip())
    return found


async def _gate_on_dev(suite: BaseSuite, question: Question, caller: Caller) -> Decision:
    cached = caller.progress.cached
    evaluation = Evaluation(suite.select(split="dev"), caller)
    caller.progress.cached = cached  # one side's cells were counted in the run itself
    await evaluation.fill()
    return await decide(evaluation, question)


async def _try(
    found: Explanation, decision: Decision, fixed: list[str], caller: Caller
) -> Proposal:
    asked = decision.question
    baseline = decision.evidence.suite.variants[asked.baseline or ""]
    variant = found.without_guilty(f"{asked.candidate} without the guilty edits")
    suite = decision.evidence.suite._with(
        variants={v.name: v for v in (baseline, variant)}, baseline=baseline.name
    )
    floor, limit = asked.min_pass_rate, asked.max_regression_rate
    question = Question(baseline.name, variant.name, min_pass_rate=floor, max_regression_rate=limit)
    gated = await _gate_on_dev(suite, question, caller)
    lost = [c for c in fixed if gated.matrix.squares[variant.name][c].status == "fail"]
    return Proposal(variant, gated.verdict, gated.regressed, gated.fixed, lost)
