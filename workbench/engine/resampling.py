"""Samples again, to tell a real break from noise: first the flipped cases, then if need be all.

Each series of samples is named after the replies that it confirms. So asking again finds the same
samples in the store, and repeats the verdict for free instead of rolling again.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from workbench.analysis.evidence import Evidence
from workbench.analysis.gate import Decision
from workbench.analysis.matrix import Matrix, Square
from workbench.analysis.question import Question
from workbench.analysis.sequential import SHOWN, STREAK, Finding, judge_flip
from workbench.core.cell import Cell
from workbench.core.values import digest
from workbench.core.variant import Variant
from workbench.engine.evaluation import Evaluation
from workbench.engine.sampler import NoResult, Sampler
from workbench.engine.tasks import for_each

K = TypeVar("K")

_SKIPPED = Finding("unconfirmed", "Not sampled again: the verdict was already clear.", skipped=True)


async def decide(evaluation: Evaluation, question: Question, *, thorough: bool = False) -> Decision:
    """Sample until the rules give a verdict or, if `thorough`, until every flip is settled."""
    matrix, suite, caller = Matrix(evaluation.cells), evaluation.suite, evaluation.caller
    squares, baseline, candidate = matrix.squares, question.baseline, question.candidate
    changes = matrix.changes(baseline, candidate) if baseline else {}
    flips = {
        case_id: [squares[baseline or ""][case_id], squares[candidate][case_id]]
        for case_id, change in changes.items()
        if change == "regressed"
    }
    dependable = question.accepted.dependable(suite) if question.accepted else []
    drifts = {
        (variant, case_id): [squares[variant][case_id]]
        for variant in question.watched
        for case_id in dependable
        if squares[variant][case_id].status == "fail"
    }
    confirming = _Confirming(evaluation, question.strict, thorough, len(flips))
    sides = [name for pair in question.pairs[:1] for name in pair if name]
    first = Decision(
        Evidence(question, suite, matrix),
        drifts=dict.fromkeys(drifts, _SKIPPED),
        resampled=[name for name in sides if confirming.is_noisy(suite.variants[name])],
    )
    second = await confirming.in_waves(flips, lambda found: replace(first, flips=found))
    decision = await confirming.in_waves(drifts, lambda found: replace(second, drifts=found))
    decision = replace(decision, stopped=caller.halt.reason)
    while decision.wants_round and not thorough:
        decision = await _another_round(evaluation, decision)
    return decision


async def _another_round(first: Evaluation, decision: Decision) -> Decision:
    caller, number = first.caller, len(decision.rounds) + 1
    series = {
        name: f"round:{number}:{_name_of([decision.matrix.columns[name]])}"
        for name in decision.resampled
    }
    cached = caller.progress.cached
    evaluation = Evaluation(first.suite.select(variants=series), caller, series=series)
    caller.progress.cached = cached  # which counts the matrix's own cells
    await evaluation.fill(step=f"Round {number + 1} on all cases")
    caller.asked.update(cell.reply_id for cell in evaluation.cells if cell.reply_id)
    if gap := next((c for c in evaluation.cells if c.status in ("error", "pending")), None):
        why = gap.reason if gap.case.split == "dev" else "an error on a holdout case"
        stopped = "the totals look worse, and another round could not be finished"
        return replace(decision, stopped=f"{stopped} ({caller.halt.reason or why})")
    return replace(decision, rounds=[*decision.rounds, Matrix(evaluation.cells)])


def _name_of(columns: Iterable[Iterable[Cell]]) -> str:
    return digest([[cell.reply_id for cell in cells] for cells in columns])[:16]


class _Confirming:
    def __init__(self, evaluation: Evaluation, strict: bool, thorough: bool, flips: int) -> None:
        self._variants, self._caller = evaluation.suite.variants, evaluation.caller
        self._sampler = Sampler(evaluation.caller, evaluation.grading)
        self._strict, self._thorough, self._flips = strict, thorough, flips

    def is_noisy(self, variant: Variant) -> bool:
        return not self._strict and not self._sampler.deterministic(variant)

    async def in_waves(
        self,
        suspects: Mapping[K, Sequence[Square]],
        decision_on: Callable[[dict[K, Finding]], Decision],
    ) -> Decision:
        """Which suspects are examined depends on their samples alone, and never on timing."""

        def urgency(key: K) -> tuple[bool, bool]:
            case = suspects[key][0].typical.case
            return case.priority != "high", case.split != "dev"

        found, waiting = dict.fromkeys(suspects, _SKIPPED), sorted(suspects, key=urgency)
        cells = (side.typical for sides in suspects.values() for side in sides)
        paid = any(self.is_noisy(self._variants[cell.variant]) for cell in cells)
        done, decision = 0, decision_on(found)
        while done < len(waiting):
            wave = waiting[done : max(2 * done, SHOWN) if paid and not self._thorough else None]
            sides = [suspects[key] for key in wave]
            findings = await for_each(sides, self._finding, self._caller, "Confirming")
            found, done = found | dict(zip(wave, findings, strict=True)), done + len(wave)
            decision = decision_on(found)
            confirmed = sum(finding.outcome == "confirmed" for finding in found.values())
            if decision.verdict == "blocked" and (confirmed >= SHOWN or done > SHOWN):
                break
        return decision

    async def _finding(self, sides: Sequence[Square]) -> Finding:
        if self._strict:
            return Finding("confirmed", "Strict: any flip counts.")
        try:
            return await self._sample(sides)
        except NoResult as why:
            return Finding("unconfirmed", f"More samples could not be had: {why}")

    async def _sample(self, sides: Sequence[Square]) -> Finding:
        case, passes = sides[0].typical.case, self._sampler.passes
        series = "confirm:" + _name_of(side.cells for side in sides)
        variants = [self._variants[side.typical.variant] for side in sides]
        noisy = [(v, side) for v, side in zip(variants, sides, strict=True) if self.is_noisy(v)]
        if not noisy:
            return Finding(
                "confirmed", "The answers are deterministic, so one sample decides.", True
            )
        if len(noisy) == 1:
            [(variant, side)] = noisy
            did = f"{variant.name} {'passed' if side.status == 'pass' else 'failed'}"
            for count in range(STREAK):
                if await passes(variant, case, series, count) != (side.status == "pass"):
                    evidence = f"{did} only {count} of {count + 1} more."
                    return Finding("unstable", evidence, passed=side.status == "fail")
            return Finding("confirmed", f"{did} {STREAK} more samples in a row.", True)
        (baseline, candidate), before, after, pairs, outcome = variants, 0, 0, 0, None
        while outcome is None:
            before += await passes(baseline, case, series, pairs)
            after += await passes(candidate, case, series, pairs)
            pairs += 1
            outcome = judge_flip(before, after, pairs, self._flips)
        passed = f"{baseline.name} passed {before} and {candidate.name} {after}"
        evidence = f"Of {pairs} more samples each, {passed}."
        return Finding(outcome, evidence, before == pairs and not after, after > 0)
