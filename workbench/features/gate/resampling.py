"""Samples again, to tell a real break from noise: first the flipped cases, then if need be all.

Each series of samples is named after the replies that it confirms. So asking again finds the same
samples in the store, and repeats the verdict for free instead of rolling again.
"""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace

from workbench.core.cell import Cell
from workbench.engine.evaluator import Evaluator, NoResult
from workbench.engine.served import MOST_RESTARTS
from workbench.features.gate.evidence import Evidence
from workbench.features.gate.first_samples import Sampled, first_samples
from workbench.features.gate.question import Question
from workbench.features.gate.reasons import verdict_on, wants_round
from workbench.features.gate.sequential import SHOWN, STREAK, failures_to_confirm, judge_flip
from workbench.results.matrix import CaseResult, Matrix, changes_between
from workbench.results.regressions import FlipCheck
from workbench.targets.base import Target
from workbench.util.values import digest

_SKIPPED = FlipCheck(
    "unconfirmed", "Not sampled again: the verdict was already clear.", skipped=True
)
_DETERMINISTIC = FlipCheck(
    "confirmed", "The answers are deterministic, so one sample decides.", True
)


async def decide(
    evaluator: Evaluator, questions: Sequence[Question], *, thorough: bool = False
) -> list[Evidence]:
    """Fill the matrix, then sample on until each question has a verdict.

    If `thorough`, it goes on until no flip is open. Once the replies show that a model has been
    replaced, it starts over without the earlier model's.
    """
    served, restarts = evaluator.job.freshness.served, 0
    served.is_watching = True

    def starts_over() -> bool:
        nonlocal restarts
        if restarts == MOST_RESTARTS or not served.set_aside_replaced():
            return False
        restarts += 1
        evaluator.start_over(evaluator.suite)
        return True

    while True:
        sampled = await first_samples(evaluator, questions)
        if starts_over():
            continue
        flips = sum(len(_flipped(each)) for each in sampled)
        found = [await _Confirming(evaluator, each, flips, thorough).run() for each in sampled]
        if not starts_over():
            return found


def _flipped(sampled: Sampled) -> list[str]:
    changes = changes_between(sampled.coverage.before, sampled.coverage.after)
    return [case_id for case_id, change in changes.items() if change == "regressed"]


async def _another_round(first: Evaluator, evidence: Evidence) -> Evidence:
    job, number = first.job, len(evidence.rounds) + 1
    series = {
        name: f"round:{number}:{_name_of([(first.targets[name], evidence.matrix.columns[name])])}"
        for name in evidence.resampled
    }
    evaluator = Evaluator(first.suite.select(variants=series), job, series=series)
    await evaluator.fill(step=f"Round {number + 1} on all cases")
    if gap := next((c for c in evaluator.cells if c.status in ("error", "pending")), None):
        why = gap.reason if gap.case.split == "dev" else "an error on a holdout case"
        stopped = "the totals look worse, and another round could not be finished"
        return replace(evidence, stopped=f"{stopped} ({job.cancellation.reason or why})")
    return replace(evidence, rounds=[*evidence.rounds, Matrix(evaluator.cells)])


def _name_of(columns: Iterable[tuple[Target, Iterable[Cell]]]) -> str:
    return digest([[_lasting_name(target, cell) for cell in cells] for target, cells in columns])[
        :16
    ]


def _lasting_name(target: Target, cell: Cell) -> object:
    """What names a cell's answer in every run that asks for it.

    Code that runs again each time gives a new reply each time. What its model told it is stored.
    """
    if target.has_lasting_replies:
        return cell.reply_id
    steps = cell.transcript.steps if cell.transcript else ()
    inner = [step.message for step in steps if step.is_inner]
    return [message.content for message in inner if message.role == "assistant"]


class _Confirming:
    """The further samples of one comparison. `flips` counts those of the whole plan."""

    def __init__(self, evaluator: Evaluator, sampled: Sampled, flips: int, thorough: bool) -> None:
        self._evaluator, self._job = evaluator, evaluator.job
        self._sampled, self._coverage = sampled, sampled.coverage
        self._question = sampled.coverage.question
        self._candidate = evaluator.targets[self._question.candidate]
        self._flips, self._thorough = flips, thorough

    async def run(self) -> Evidence:
        coverage, question, targets = self._coverage, self._question, self._evaluator.targets
        then = coverage.since.counted if coverage.since else {}
        drifts = [
            case_id
            for case_id, counts in then.items()
            if 2 * counts.passed > counts.samples and coverage.after[case_id].status == "fail"
        ]
        noisy = [name for name in question.variants if self._is_noisy(targets[name])]
        first = Evidence(
            coverage,
            drifts=dict.fromkeys(drifts, _SKIPPED),
            resampled=noisy if question.is_main else (),
        )
        second = await self._in_waves(
            _flipped(self._sampled), self._flip, lambda found: replace(first, flips=found)
        )
        evidence = await self._in_waves(
            drifts, self._drift, lambda found: replace(second, drifts=found)
        )
        evidence = replace(evidence, stopped=self._job.cancellation.reason)
        while wants_round(evidence) and not self._thorough:
            evidence = await _another_round(self._evaluator, evidence)
        return evidence

    def _is_noisy(self, target: Target | None) -> bool:
        return not (target is None or target.deterministic or self._question.options.strict)

    async def _in_waves(
        self,
        suspects: Sequence[str],
        examine: Callable[[str], Awaitable[FlipCheck]],
        evidence_of: Callable[[dict[str, FlipCheck]], Evidence],
    ) -> Evidence:
        """Which suspects are examined depends on their samples alone, and never on timing."""

        def urgency(case_id: str) -> tuple[bool, bool]:
            case = self._coverage.matrix.cases[case_id]
            return case.priority != "high", case.split != "dev"

        async def finding(case_id: str) -> FlipCheck:
            if self._question.options.strict:
                return FlipCheck("confirmed", "Strict: any flip counts.")
            try:
                return await examine(case_id)
            except NoResult as why:
                return FlipCheck("unconfirmed", f"More samples could not be had: {why}")

        found, waiting = dict.fromkeys(suspects, _SKIPPED), sorted(suspects, key=urgency)
        paid = self._is_noisy(self._sampled.baseline) or self._is_noisy(self._candidate)
        done, evidence = 0, evidence_of(found)
        while done < len(waiting):
            wave = waiting[done : max(2 * done, SHOWN) if paid and not self._thorough else None]
            findings = await self._job.for_each(wave, finding, "Confirming")
            found, done = found | dict(zip(wave, findings, strict=True)), done + len(wave)
            evidence = evidence_of(found)
            confirmed = sum(finding.outcome == "confirmed" for finding in found.values())
            if verdict_on(evidence) == "blocked" and (confirmed >= SHOWN or done > SHOWN):
                break
        return evidence

    async def _drift(self, case_id: str) -> FlipCheck:
        since, square = self._coverage.since, self._coverage.after[case_id]
        assert since is not None
        then, length = since.counted[case_id], STREAK
        if then.mostly_passes:
            flaky = sum(each.mostly_passes for each in since.counted.values())
            length = failures_to_confirm(then.passed, then.samples, flaky)
        if self._candidate.deterministic:
            return _DETERMINISTIC
        series = _series_of((self._candidate, square))
        return await self._streak(self._candidate, square, series, length)

    async def _flip(self, case_id: str) -> FlipCheck:
        baseline, candidate = self._sampled.baseline, self._candidate
        assert baseline is not None
        old, new = self._coverage.before[case_id], self._coverage.after[case_id]
        case, series = new.typical.case, _series_of((baseline, old), (candidate, new))
        if baseline.deterministic and candidate.deterministic:
            return _DETERMINISTIC
        if baseline.deterministic:
            return await self._streak(candidate, new, series, STREAK)
        if candidate.deterministic:
            return await self._streak(baseline, old, series, STREAK)
        before = after = pairs = 0
        outcome = None
        while outcome is None:
            before += await self._evaluator.passes(baseline, case, series, pairs)
            after += await self._evaluator.passes(candidate, case, series, pairs)
            pairs += 1
            outcome = judge_flip(before, after, pairs, self._flips)
        passed = f"{baseline.variant.name} passed {before} and {candidate.variant.name} {after}"
        evidence = f"Of {pairs} more samples each, {passed}."
        return FlipCheck(outcome, evidence, before == pairs and not after, after > 0)

    async def _streak(
        self, target: Target, first: CaseResult, series: str, length: int
    ) -> FlipCheck:
        """Whether a variant repeats its first result so many times in a row."""
        passed, case = first.status == "pass", first.typical.case
        did = f"{target.variant.name} {'passed' if passed else 'failed'}"
        for count in range(length):
            if await self._evaluator.passes(target, case, series, count) != passed:
                evidence = f"{did} at first, but not on further sample {count + 1}."
                return FlipCheck("unstable", evidence, passed=not passed)
        return FlipCheck("confirmed", f"{did} {length} more samples in a row.", True)


def _series_of(*sides: tuple[Target, CaseResult]) -> str:
    return "confirm:" + _name_of((target, square.cells) for target, square in sides)
