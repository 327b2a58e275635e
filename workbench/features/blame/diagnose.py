"""Explains a gate's regressions, and tries the candidate without the edits that caused them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from workbench.core.case import Case
from workbench.core.variant import AppVariant, Variant
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.features.blame.app_edits import edits_between
from workbench.features.blame.diagnosis import Causes, Diagnosis, Repair
from workbench.features.blame.edits import EditSet
from workbench.features.blame.prompt_edits import APP_CHANGED, PromptEdits
from workbench.features.blame.search import CulpritSearch, calls_to_search
from workbench.features.gate.comparison_result import ComparisonResult
from workbench.features.gate.options import GateOptions
from workbench.features.gate.planned_comparison import PlannedComparison
from workbench.features.gate.reasons import cause_of_gaps, verdict_on
from workbench.features.gate.resampling import decide
from workbench.results.views.text import as_sentence
from workbench.suite.suite import Suite, altered
from workbench.targets import target_for


def obstacle(baseline: Variant, candidate: Variant) -> str:
    """Say why two variants cannot be blamed edit by edit, or return an empty text if they can."""
    for variant in (baseline, candidate):
        if not target_for(variant).answers_vary:
            return f"{variant.name} is recorded, so it has no prompt for blame to search."
    if isinstance(baseline, AppVariant) != isinstance(candidate, AppVariant):
        return "One variant is an app and the other is a prompt, so blame cannot compare them."
    edits = PromptEdits(baseline, candidate)
    if not edits.edits and isinstance(baseline, AppVariant):
        return f"The variants have the same config and prompt. If they differ, {APP_CHANGED}."
    if not edits.edits:
        return (
            f"{baseline.name} and {candidate.name} send the same request, so no edit is to blame."
        )
    targets = [target_for(baseline), target_for(candidate)]
    hides_code = any(target.hides_code and not target.multi_step for target in targets)
    if baseline.turns == candidate.turns and hides_code:
        return (
            "The variants differ only inside Python functions, so there is no prompt edit to blame."
        )
    if edits.is_rewrite:
        return (
            f"{candidate.name} is a total rewrite of {baseline.name}, so there are no separate "
            "edits to try."
        )
    return ""


async def diagnose(
    result: ComparisonResult,
    evaluator: Evaluator,
    *,
    credit: bool = False,
    propose: bool = True,
    announce: Callable[[int], object] = lambda calls: None,
) -> Diagnosis:
    """Find the edits that broke each regressed dev case. Holdout cases play no part.

    With `credit` it also traces the fixed cases, and with `propose` it gates the candidate without
    the guilty edits. `announce` is told about how many calls it will take.
    """
    suite = result.first_round.suite
    if result.planned.baseline is None:
        return Diagnosis("Blame needs a baseline variant to compare with.")
    baseline = suite.variants[result.planned.baseline]
    candidate = suite.variants[result.planned.candidate]
    if message := obstacle(baseline, candidate):
        return Diagnosis(message)
    dev = {case.id: case for case in suite.cases if case.split == "dev"}
    regressed = [case_id for case_id in result.regressed if case_id in dev]
    fixed = [case_id for case_id in result.fixed if case_id in dev]
    to_credit = fixed if credit else []
    if not regressed and not to_credit:
        return _nothing_to_trace(result)

    job = evaluator.job
    edits, note = await edits_between(baseline, candidate, result, [*regressed, *fixed], job)
    noisy = {case_id for case_id in regressed if not result.regression_checks[case_id].steady}
    tracer = _CaseTracer(evaluator, edits, dev, noisy=noisy)
    samples = tracer.samples_to_trace([*regressed, *to_credit])
    if propose:
        samples += len(dev)
    estimated_calls = samples * _calls_per_sample(candidate, next(iter(dev.values())))
    announce(estimated_calls)

    diagnosis = Diagnosis(
        note,
        prompt_edits=edits,
        broken=await tracer.trace(regressed, is_fix=False),
        cases=dev,
        credit=credit,
        estimated_calls=estimated_calls,
    )
    repair = None
    if propose and diagnosis.guilty:
        variant = diagnosis.without_guilty(f"{result.planned.candidate} without the breaking edits")
        repair = await try_repair(
            variant, baseline, suite, job=job, options=result.planned.options, fixed=fixed
        )
    fixes_to_trace = to_credit
    if repair and not credit:  # the fixes that the repair loses show which edits are trades
        fixes_to_trace = repair.lost
    fixes = await tracer.trace(fixes_to_trace, is_fix=True)

    searches = (*diagnosis.broken.values(), *fixes.values())
    interruptions = [causes.doubt for causes in searches if causes.interrupted]
    repair_is_unsure = repair is not None and repair.verdict == "inconclusive"
    complete = not (result.has_gaps or interruptions or repair_is_unsure)
    trouble = cause_of_gaps(result)
    if interruptions and not trouble:
        trouble = as_sentence(
            f"A call that tried some of the edits had no result: {interruptions[0]}"
        )
    if repair and not trouble:
        trouble = repair.trouble
    if complete:
        trouble = ""
    return replace(diagnosis, repair=repair, fixed=fixes, complete=complete, trouble=trouble)


def _nothing_to_trace(result: ComparisonResult) -> Diagnosis:
    if not result.has_gaps:
        return Diagnosis("No dev case regressed. There is nothing to blame.")
    note = "Some cells have no result, and no other case regressed."
    return Diagnosis(note, complete=False, trouble=cause_of_gaps(result))


def _calls_per_sample(variant: Variant, case: Case) -> int:
    return 1 + len(target_for(variant).further(case))


class _CaseTracer:
    """Searches many cases at once. A case is `noisy` if its samples in the gate disagreed."""

    def __init__(
        self,
        evaluator: Evaluator,
        edits: EditSet,
        cases: Mapping[str, Case],
        *,
        noisy: set[str],
    ) -> None:
        self._evaluator = evaluator
        self._edits = edits
        self._cases = cases
        self._noisy = noisy

    def samples_to_trace(self, case_ids: list[str]) -> int:
        edits = len(self._edits.edits)
        return sum(calls_to_search(edits, case_id not in self._noisy) for case_id in case_ids)

    async def trace(self, case_ids: list[str], *, is_fix: bool) -> dict[str, Causes]:
        """Find the edits that make each case fail or, with `is_fix`, pass."""

        async def trace_one(case_id: str) -> Causes:
            case = self._cases[case_id]
            search = CulpritSearch(self._evaluator, self._edits, case, is_fix=is_fix)
            return await search.run(steady=case_id not in self._noisy)

        step = "Tracing fixes" if is_fix else "Tracing breaks"
        causes = await self._evaluator.job.for_each(case_ids, trace_one, step)
        return dict(zip(case_ids, causes, strict=True))


async def try_repair(
    variant: Variant,
    baseline: Variant,
    suite: Suite,
    *,
    job: Job,
    options: GateOptions | None = None,
    fixed: Sequence[str] = (),
) -> Repair:
    """Gate a variant on the dev cases. `fixed` are those that the one that it replaces fixed."""
    pair = {baseline.name: baseline, variant.name: variant}
    dev_suite = altered(suite, variants=pair, baseline=baseline.name).select(split="dev")
    limits = (options or suite.gate).model_dump(include={"min_pass_rate", "max_regression_rate"})
    planned = PlannedComparison(baseline.name, variant.name, options=GateOptions(**limits))
    [result] = await decide(Evaluator(dev_suite, job), [planned])
    column = result.matrix.case_results[variant.name]
    return Repair(
        variant,
        verdict=verdict_on(result),
        regressed=result.regressed,
        fixed=result.fixed,
        lost=[case_id for case_id in fixed if column[case_id].status == "fail"],
        trouble=cause_of_gaps(result),
    )
