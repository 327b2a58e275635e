"""Samples again, to tell a real break from noise: first the flipped cases, then if need be all.

Each series of samples is named after the replies that it confirms. So asking again finds the same
samples in the store, and repeats the verdict for free instead of rolling again.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from workbench.core.cell import Cell
from workbench.core.values import digest
from workbench.engine.evaluator import Evaluator, NoResult
from workbench.features.gate.coverage import Coverage
from workbench.features.gate.evidence import Evidence
from workbench.features.gate.question import Question
from workbench.features.gate.reasons import verdict_on, wants_round
from workbench.features.gate.sequential import SHOWN, STREAK, judge_flip
from workbench.results.breaks import Finding
from workbench.results.matrix import Matrix, Square

K = TypeVar("K")

_SKIPPED = Finding("unconfirmed", "Not sampled again: the verdict was already clear.", skipped=True)


async def decide(evaluator: Evaluator, question: Question, *, thorough: bool = False) -> Evidence:
    """Fill the matrix, then sample on until there is a verdict or, if `thorough`, no open flip."""
    await evaluator.fill()
    matrix, suite, job = Matrix(evaluator.cells), evaluator.suite, evaluator.job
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
    confirming = _Confirming(evaluator, question.options.strict, thorough, len(flips))
    sides = [name for pair in question.pairs[:1] for name in pair if name]
    first = Evidence(
        Coverage(question, suite, matrix),
        drifts=dict.fromkeys(drifts, _SKIPPED),
        resampled=[name for name in sides if confirming.is_noisy(name)],
    )
    second = await confirming.in_waves(flips, lambda found: replace(first, flips=found))
    evidence = await confirming.in_waves(drifts, lambda found: replace(second, drifts=found))
    evidence = replace(evidence, stopped=job.halt.reason)
    while wants_round(evidence) and not thorough:
        evidence = await _another_round(evaluator, evidence)
    return evidence


async def _another_round(first: Evaluator, evidence: Evidence) -> Evidence:
    job, number = first.job, len(evidence.rounds) + 1
    series = {
        name: f"round:{number}:{_name_of([evidence.matrix.columns[name]])}"
        for name in evidence.resampled
    }
    evaluator = Evaluator(first.suite.select(variants=series), job, series=series)
    await evaluator.fill(step=f"Round {number + 1} on all cases")
    if gap := next((c for c in evaluator.cells if c.status in ("error", "pending")), None):
        why = gap.reason if gap.case.split == "dev" else "an error on a holdout case"
        stopped = "the totals look worse, and another round could not be finished"
        return replace(evidence, stopped=f"{stopped} ({job.halt.reason or why})")
    return replace(evidence, rounds=[*evidence.rounds, Matrix(evaluator.cells)])


def _name_of(columns: Iterable[Iterable[Cell]]) -> str:
    return digest([[cell.reply_id for cell in cells] for cells in columns])[:16]


class _Confirming:
    def __init__(self, evaluator: Evaluator, strict: bool, thorough: bool, flips: int) -> None:
        self._evaluator, self._job = evaluator, evaluator.job
        self._strict, self._thorough, self._flips = strict, thorough, flips

    def is_noisy(self, variant: str) -> bool:
        return not self._strict and not self._evaluator.targets[variant].deterministic

    async def in_waves(
        self,
        suspects: Mapping[K, Sequence[Square]],
        evidence_of: Callable[[dict[K, Finding]], Evidence],
    ) -> Evidence:
        """Which suspects are examined depends on their samples alone, and never on timing."""

        def urgency(key: K) -> tuple[bool, bool]:
            case = suspects[key][0].typical.case
            return case.priority != "high", case.split != "dev"

        found, waiting = dict.fromkeys(suspects, _SKIPPED), sorted(suspects, key=urgency)
        cells = (side.typical for sides in suspects.values() for side in sides)
        paid = any(self.is_noisy(cell.variant) for cell in cells)
        done, evidence = 0, evidence_of(found)
        while done < len(waiting):
            wave = waiting[done : max(2 * done, SHOWN) if paid and not self._thorough else None]
            sides = [suspects[key] for key in wave]
            findings = await self._job.for_each(sides, self._finding, "Confirming")
            found, done = found | dict(zip(wave, findings, strict=True)), done + len(wave)
            evidence = evidence_of(found)
            confirmed = sum(finding.outcome == "confirmed" for finding in found.values())
            if verdict_on(evidence) == "blocked" and (confirmed >= SHOWN or done > SHOWN):
                break
        return evidence

    async def _finding(self, sides: Sequence[Square]) -> Finding:
        if self._strict:
            return Finding("confirmed", "Strict: any flip counts.")
        try:
            return await self._sample(sides)
        except NoResult as why:
            return Finding("unconfirmed", f"More samples could not be had: {why}")

    async def _sample(self, sides: Sequence[Square]) -> Finding:
        case, passes = sides[0].typical.case, self._evaluator.passes
        series = "confirm:" + _name_of(side.cells for side in sides)
        targets = [self._evaluator.targets[side.typical.variant] for side in sides]
        noisy = [(t, side) for t, side in zip(targets, sides, strict=True) if not t.deterministic]
        if not noisy:
            return Finding(
                "confirmed", "The answers are deterministic, so one sample decides.", True
            )
        if len(noisy) == 1:
            [(target, side)] = noisy
            did = f"{target.variant.name} {'passed' if side.status == 'pass' else 'failed'}"
            for count in range(STREAK):
                if await passes(target, case, series, count) != (side.status == "pass"):
                    evidence = f"{did} at first, but not on further sample {count + 1}."
                    return Finding("unstable", evidence, passed=side.status == "fail")
            return Finding("confirmed", f"{did} {STREAK} more samples in a row.", True)
        (baseline, candidate), before, after, pairs, outcome = targets, 0, 0, 0, None
        while outcome is None:
            before += await passes(baseline, case, series, pairs)
            after += await passes(candidate, case, series, pairs)
            pairs += 1
            outcome = judge_flip(before, after, pairs, self._flips)
        passed = f"{baseline.variant.name} passed {before} and {candidate.variant.name} {after}"
        evidence = f"Of {pairs} more samples each, {passed}."
        return Finding(outcome, evidence, before == pairs and not after, after > 0)
