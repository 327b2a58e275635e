"""The main loop of the gate, which samples until each comparison has a verdict.

To tell a real break from noise, it samples the changed cases again, and then if need be all.
Each series of samples is named after the replies that it confirms. So asking again finds the same
samples in the store, and repeats the verdict for free instead of rolling again.
"""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from workbench.core.cell import Cell
from workbench.engine.evaluator import Evaluator, NoResult
from workbench.engine.served import MOST_RESTARTS
from workbench.features.gate.comparison_result import ComparisonResult
from workbench.features.gate.first_round import FirstRound
from workbench.features.gate.first_samples import Sampled, first_samples
from workbench.features.gate.planned_comparison import PlannedComparison
from workbench.features.gate.reasons import verdict_on, wants_round
from workbench.features.gate.sequential import (
    BREAKS_TO_CONFIRM,
    STREAK,
    failures_to_confirm,
    judge_flip,
)
from workbench.results.matrix import CaseResult, Matrix, changes_between
from workbench.results.regressions import ChangeCheck
from workbench.targets.base import Target
from workbench.util.values import digest

_SKIPPED = ChangeCheck(
    "unconfirmed", "Not sampled again: the verdict was already clear.", skipped=True
)
_DETERMINISTIC = ChangeCheck(
    "confirmed", "The answers do not vary, so one sample is enough.", steady=True
)

CaseCheck = Callable[[str], Awaitable[ChangeCheck]]  # samples the case with this id again


async def decide(
    evaluator: Evaluator,
    comparisons: Sequence[PlannedComparison],
    *,
    only_confirm_breaks: bool = False,
) -> list[ComparisonResult]:
    """Fill the matrix, then sample on until each comparison has a verdict.

    With `only_confirm_breaks`, as blame asks, it checks every case that went from pass to fail, and
    takes no further round over all the cases. Once the replies show that a model has been replaced,
    it starts over without the earlier model's.
    """
    served = evaluator.job.freshness.served
    served.is_watching = True
    restarts = 0

    def restart_if_model_was_replaced() -> bool:
        nonlocal restarts
        if restarts == MOST_RESTARTS or not served.set_aside_replaced():
            return False
        restarts += 1
        evaluator.start_over(evaluator.suite)
        return True

    while True:
        all_sampled = await first_samples(evaluator, comparisons)
        if restart_if_model_was_replaced():
            continue
        suspects = sum(len(_suspected_regressions(sampled.first_round)) for sampled in all_sampled)
        results = []
        for sampled in all_sampled:
            resampler = _Resampler(
                evaluator,
                sampled,
                suspects_in_plan=suspects,
                only_confirm_breaks=only_confirm_breaks,
            )
            results.append(await resampler.run())
        if not restart_if_model_was_replaced():
            return results


def _suspected_regressions(first_round: FirstRound) -> list[str]:
    """Return the cases that the baseline passed and the candidate failed."""
    changes = changes_between(first_round.before, first_round.after)
    return [case_id for case_id, change in changes.items() if change == "regressed"]


def _suspected_drifts(first_round: FirstRound) -> list[str]:
    """Return the cases that passed most samples when accepted, and that the candidate failed."""
    if first_round.since_accepted is None:
        return []
    return [
        case_id
        for case_id, accepted in first_round.since_accepted.counted.items()
        if accepted.passed_majority and first_round.after[case_id].status == "fail"
    ]


class _Resampler:
    """Takes the further samples of one comparison.

    `suspects_in_plan` counts the suspected regressions of all comparisons, which share one budget
    for false alarms.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        sampled: Sampled,
        *,
        suspects_in_plan: int,
        only_confirm_breaks: bool,
    ) -> None:
        self._evaluator = evaluator
        self._job = evaluator.job
        self._first_round = sampled.first_round
        self._planned = sampled.first_round.planned
        self._baseline = sampled.baseline
        self._candidate = evaluator.targets[self._planned.candidate]
        self._suspects_in_plan = suspects_in_plan
        self._only_confirm_breaks = only_confirm_breaks

    async def run(self) -> ComparisonResult:
        """Check the suspected regressions, then the suspected drifts, and then the totals."""
        drifts = _suspected_drifts(self._first_round)
        unchecked = ComparisonResult(
            self._first_round,
            drift_checks=dict.fromkeys(drifts, _SKIPPED),
            noisy_variants=self._variants_for_later_rounds(),
        )
        with_regressions = await self._check_in_waves(
            _suspected_regressions(self._first_round),
            self._check_regression,
            result_with=lambda checks: replace(unchecked, regression_checks=checks),
        )
        result = await self._check_in_waves(
            drifts,
            self._check_drift,
            result_with=lambda checks: replace(with_regressions, drift_checks=checks),
        )
        result = replace(result, stopped=self._job.cancellation.reason)
        while wants_round(result) and not self._only_confirm_breaks:
            result = await self._with_another_round(result)
        return result

    def _variants_for_later_rounds(self) -> list[str]:
        if not self._planned.is_main:
            return []
        targets = self._evaluator.targets
        return [name for name in self._planned.variants if self._is_noisy(targets[name])]

    def _is_noisy(self, target: Target | None) -> bool:
        return not (target is None or target.deterministic or self._planned.options.strict)

    async def _check_in_waves(
        self,
        suspects: Sequence[str],
        check_case: CaseCheck,
        result_with: Callable[[dict[str, ChangeCheck]], ComparisonResult],
    ) -> ComparisonResult:
        """Check the suspects, the most urgent first, and stop once the gate clearly blocks.

        Which suspects are checked depends on their samples alone, and never on timing.
        """
        queue = sorted(suspects, key=self._urgency)
        checks = dict.fromkeys(suspects, _SKIPPED)
        result = result_with(checks)
        done = 0
        while done < len(queue):
            wave = self._next_wave(queue, done)
            outcomes = await self._job.for_each(
                wave, partial(self._check_one, check_case), "Confirming"
            )
            checks = checks | dict(zip(wave, outcomes, strict=True))
            done += len(wave)
            result = result_with(checks)
            confirmed = sum(check.outcome == "confirmed" for check in checks.values())
            # Past the first wave, the verdict is worth no more calls, however few were confirmed.
            has_enough_to_show = confirmed >= BREAKS_TO_CONFIRM or done > BREAKS_TO_CONFIRM
            if verdict_on(result) == "blocked" and has_enough_to_show:
                break
        return result

    def _urgency(self, case_id: str) -> tuple[bool, bool]:
        """Sort high-priority cases first, and then dev cases."""
        case = self._first_round.matrix.cases[case_id]
        return case.priority != "high", case.split != "dev"

    def _next_wave(self, queue: list[str], done: int) -> list[str]:
        """Take all that is left, unless that costs calls. Then each wave doubles the total."""
        costs_calls = self._is_noisy(self._baseline) or self._is_noisy(self._candidate)
        if self._only_confirm_breaks or not costs_calls:
            return queue[done:]
        return queue[done : max(2 * done, BREAKS_TO_CONFIRM)]

    async def _check_one(self, check_case: CaseCheck, case_id: str) -> ChangeCheck:
        if self._planned.options.strict:
            return ChangeCheck("confirmed", "The gate is strict, so one failure counts.")
        try:
            return await check_case(case_id)
        except NoResult as why:
            return ChangeCheck("unconfirmed", f"The case could not be sampled again: {why}")

    async def _check_drift(self, case_id: str) -> ChangeCheck:
        if self._candidate.deterministic:
            return _DETERMINISTIC
        since = self._first_round.since_accepted
        assert since is not None
        accepted = since.counted[case_id]
        length = STREAK
        if accepted.passes_unreliably:
            flaky = sum(case.passes_unreliably for case in since.counted.values())
            length = failures_to_confirm(accepted.passed, accepted.samples, flaky)
        after = self._first_round.after[case_id]
        series = "confirm:" + _hash_of_answers([(self._candidate, after.cells)])
        return await self._check_streak(self._candidate, after, series, length=length)

    async def _check_regression(self, case_id: str) -> ChangeCheck:
        baseline = self._baseline
        candidate = self._candidate
        assert baseline is not None
        if baseline.deterministic and candidate.deterministic:
            return _DETERMINISTIC
        before = self._first_round.before[case_id]
        after = self._first_round.after[case_id]
        series = "confirm:" + _hash_of_answers([(baseline, before.cells), (candidate, after.cells)])
        if baseline.deterministic:
            return await self._check_streak(candidate, after, series, length=STREAK)
        if candidate.deterministic:
            return await self._check_streak(baseline, before, series, length=STREAK)
        return await self._check_in_pairs(baseline, after, series)

    async def _check_in_pairs(
        self, baseline: Target, first: CaseResult, series: str
    ) -> ChangeCheck:
        """Sample both sides in turn, until the sequential test has an outcome."""
        candidate = self._candidate
        case = first.typical.case
        baseline_passes = 0
        candidate_passes = 0
        pairs = 0
        outcome = None
        while outcome is None:
            baseline_passes += await self._evaluator.passes(baseline, case, series, sample=pairs)
            candidate_passes += await self._evaluator.passes(candidate, case, series, sample=pairs)
            pairs += 1
            outcome = judge_flip(
                baseline_passes, candidate_passes, pairs, flips=self._suspects_in_plan
            )
        evidence = (
            f"In {pairs} more samples of each, {baseline.variant.name} passed {baseline_passes} "
            f"and {candidate.variant.name} passed {candidate_passes}."
        )
        steady = baseline_passes == pairs and candidate_passes == 0
        return ChangeCheck(outcome, evidence, steady=steady, passed=candidate_passes > 0)

    async def _check_streak(
        self, target: Target, first: CaseResult, series: str, *, length: int
    ) -> ChangeCheck:
        """Check whether a variant repeats its first result so many times in a row."""
        case = first.typical.case
        passed_first = first.status == "pass"
        verb = "passed" if passed_first else "failed"
        name = target.variant.name
        for sample in range(length):
            passed = await self._evaluator.passes(target, case, series, sample=sample)
            if passed != passed_first:
                evidence = f"{name} {verb} at first, but not on extra sample {sample + 1}."
                return ChangeCheck("unstable", evidence, passed=passed)
        return ChangeCheck(
            "confirmed", f"{name} {verb} {length} more samples in a row.", steady=True
        )

    async def _with_another_round(self, result: ComparisonResult) -> ComparisonResult:
        """Sample the noisy variants once more on every case."""
        number = len(result.later_rounds) + 1
        series = {}
        for name in result.noisy_variants:
            first_answers = (self._evaluator.targets[name], result.matrix.columns[name])
            series[name] = f"round:{number}:{_hash_of_answers([first_answers])}"
        suite = self._evaluator.suite.select(variants=series)
        evaluator = Evaluator(suite, self._job, series=series)
        await evaluator.fill(step=f"Round {number + 1} on all cases")
        unresolved = [cell for cell in evaluator.cells if cell.status in ("error", "pending")]
        if unresolved:
            why = self._job.cancellation.reason or _reason_to_show(unresolved[0])
            stopped = f"the pass rate looks lower, and another round could not be finished ({why})"
            return replace(result, stopped=stopped)
        return replace(result, later_rounds=[*result.later_rounds, Matrix(evaluator.cells)])


def _reason_to_show(cell: Cell) -> str:
    if cell.case.split == "dev":
        return cell.reason
    return "an error on a holdout case"


def _hash_of_answers(columns: Iterable[tuple[Target, Iterable[Cell]]]) -> str:
    names = []
    for target, cells in columns:
        names.append([_lasting_name(target, cell) for cell in cells])
    return digest(names)[:16]


def _lasting_name(target: Target, cell: Cell) -> object:
    """Return what names a cell's answer in every run that asks for it.

    An app that runs again each time gets a new reply id, so its stored model replies are used.
    """
    is_captured = cell.answer_transcript and cell.answer_transcript.traffic.prompts
    if target.has_lasting_replies and not is_captured:
        return cell.reply_id
    if not cell.answer_transcript:
        return []
    inner = [step.message for step in cell.answer_transcript.steps if step.is_inner]
    return [message.content for message in inner if message.role == "assistant"]
