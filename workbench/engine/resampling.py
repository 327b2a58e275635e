"""Samples flipped cases again, to tell a real break from noise.

Each series of samples is named after the replies that it confirms. So asking again finds the same
samples in the store, and repeats the verdict for free instead of rolling again.
"""

from __future__ import annotations

from collections.abc import Sequence

from workbench.analysis.gate import Decision, Question
from workbench.analysis.matrix import Matrix, Square
from workbench.analysis.sequential import STREAK, Finding, judge_flip
from workbench.core.values import digest
from workbench.engine.evaluation import Evaluation
from workbench.engine.sampler import NoResult, Sampler
from workbench.engine.tasks import for_each


async def decide(evaluation: Evaluation, question: Question) -> Decision:
    """Confirm the flips in a filled matrix, and apply the gate's rules."""
    matrix, suite, caller = Matrix(evaluation.cells), evaluation.suite, evaluation.caller
    squares, baseline, candidate = matrix.squares, question.baseline, question.candidate
    changes = matrix.changes(baseline, candidate) if baseline else {}
    flipped = [case_id for case_id, change in changes.items() if change == "regressed"]
    dependable = question.accepted.dependable(suite) if question.accepted else []
    failing = [
        (v, c) for v in question.watched for c in dependable if squares[v][c].status == "fail"
    ]
    sampler = Sampler(caller, evaluation.grading)
    suspects = [[squares[baseline or ""][c], squares[candidate][c]] for c in flipped]
    suspects += [[squares[variant][c]] for variant, c in failing]

    async def confirm(sides: list[Square]) -> Finding:
        if question.strict:
            return Finding("confirmed", "Strict: any flip counts.")
        try:
            return await _confirm(evaluation, sampler, sides, len(flipped))
        except NoResult as why:
            return Finding("unconfirmed", f"More samples could not be had: {why}")

    findings = await for_each(suspects, confirm, caller, "Confirming")
    flips = dict(zip(flipped, findings, strict=False))
    drifts = dict(zip(failing, findings[len(flipped) :], strict=True))
    return Decision(question, suite, matrix, flips, drifts, caller.halt.reason)


async def _confirm(
    evaluation: Evaluation, sampler: Sampler, sides: Sequence[Square], flips: int
) -> Finding:
    case = sides[0].typical.case
    series = "confirm:" + digest([[cell.reply_id for cell in side.cells] for side in sides])[:16]
    variants = [evaluation.suite.variants[side.typical.variant] for side in sides]
    noisy = [
        (v, side) for v, side in zip(variants, sides, strict=True) if not sampler.deterministic(v)
    ]
    if not noisy:
        return Finding("confirmed", "The answers are deterministic, so one sample decides.", True)
    if len(noisy) == 1:
        [(variant, side)] = noisy
        did = "passed" if side.status == "pass" else "failed"
        for count in range(STREAK):
            if await sampler.passes(variant, case, series, count) != (side.status == "pass"):
                return Finding(
                    "unstable", f"{variant.name} {did} only {count} of {count + 1} more."
                )
        return Finding("confirmed", f"{variant.name} {did} {STREAK} more samples in a row.", True)
    (baseline, candidate), before, after, pairs, outcome = variants, 0, 0, 0, None
    while outcome is None:
        before += await sampler.passes(baseline, case, series, pairs)
        after += await sampler.passes(candidate, case, series, pairs)
        pairs += 1
        outcome = judge_flip(before, after, pairs, flips)
    passed = f"{baseline.name} passed {before} and {candidate.name} {after}"
    evidence = f"Of {pairs} more samples each, {passed}."
    return Finding(outcome, evidence, before == pairs and not after)
