"""What `gate --blame` adds to a verdict."""

from dataclasses import replace

from workbench.core.variant import AppVariant, Variant
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.features.blame.diagnose import diagnose, obstacle
from workbench.features.blame.diagnosis import Diagnosis
from workbench.features.blame.prompt_edits import APP_CHANGED, PromptEdits
from workbench.features.gate.comparison_result import ComparisonResult
from workbench.features.gate.first_round import FirstRound
from workbench.features.gate.planned_comparison import PlannedComparison
from workbench.results.matrix import Matrix
from workbench.results.past_runs import past_prompt
from workbench.results.regressions import ChangeCheck
from workbench.suite.case_names import mentions
from workbench.suite.past_variants import past_variant
from workbench.suite.suite import Suite, altered
from workbench.util.values import Json


async def explain_gate(result: ComparisonResult, evaluator: Evaluator) -> Diagnosis:
    if result.planned.accepted:
        return await _explain_drift(result, evaluator.job)
    return await diagnose(result, evaluator)


async def _explain_drift(result: ComparisonResult, job: Job) -> Diagnosis:
    """Blame the edits made since the prompt was accepted. Both sides run on today's model."""
    suite = result.first_round.suite
    accepted = result.planned.accepted
    assert accepted is not None
    spec = accepted.spec or past_prompt(job.database, suite, accepted.prompt)
    if spec is None:
        return Diagnosis(
            "The accepted baseline does not hold its prompt, so blame cannot list the edits. "
            "The next `workbench baseline accept` will keep the prompt."
        )
    candidate = suite.variants[result.planned.candidate]
    baseline = past_variant(f"{accepted.variant} as accepted", spec, candidate)
    baseline = baseline.edited(model=candidate.model)
    if replace(baseline, name=candidate.name) == candidate:
        return Diagnosis(_note_on_unedited(candidate, spec))
    if message := obstacle(baseline, candidate):
        return Diagnosis(message)
    confirmed = _confirmed_on_dev(result)
    if not confirmed:
        edits = "; ".join(map(str, PromptEdits(baseline, candidate).edits))
        return Diagnosis(
            f"No single dev case drifted, so blame has no case to search. The edits are: {edits}."
        )

    variants = {baseline.name: baseline, candidate.name: candidate}
    evaluator = await _run_on_dev(altered(suite, variants=variants, baseline=baseline.name), job)
    matrix = Matrix(evaluator.cells)
    before = matrix.case_results[baseline.name]
    regressions = {
        case_id: check for case_id, check in confirmed.items() if before[case_id].status == "pass"
    }
    planned = PlannedComparison(baseline.name, candidate.name)
    rerun = ComparisonResult(FirstRound(planned, evaluator.suite, matrix), regressions)
    diagnosis = await diagnose(rerun, evaluator)

    drifted_on_dev = [case_id for case_id in result.drifted if case_id in before]
    failing_on_both = [case_id for case_id in drifted_on_dev if before[case_id].status == "fail"]
    if not failing_on_both:
        return diagnosis
    cases = mentions(failing_on_both, matrix.cases)
    note = f"The accepted prompt now fails {cases} too, so no edit is to blame for that."
    if _app_has_changed(candidate, spec):
        note += f" Since then, {APP_CHANGED}."
    return replace(diagnosis, note=f"{note} {diagnosis.note}".strip())


def _note_on_unedited(candidate: Variant, accepted_spec: Json) -> str:
    """Say what else may have changed, where the candidate is as it was accepted."""
    name = candidate.name
    if isinstance(candidate, AppVariant):
        note = f"{name} has the accepted config, so the likely cause is that {APP_CHANGED}"
        if not _app_has_changed(candidate, accepted_spec):
            note += " in a file that `watch` does not cover, or that a dependency changed"
        return f"{note}."
    note = (
        f"{name} has the accepted prompt, so no edit is to blame. The model has changed, "
        "or the grading has."
    )
    spec = candidate.spec()
    if any(spec.get(key) != accepted_spec.get(key) for key in ("handlers", "environment")):
        note += " Its tools' code has changed too."
    return note


def _app_has_changed(candidate: Variant, accepted_spec: Json) -> bool:
    return isinstance(candidate, AppVariant) and accepted_spec.get("app") != candidate.app.spec()


def _confirmed_on_dev(result: ComparisonResult) -> dict[str, ChangeCheck]:
    dev = {case.id for case in result.first_round.suite.cases if case.split == "dev"}
    return {
        case_id: check
        for case_id, check in result.checks
        if case_id in dev and check.outcome == "confirmed"
    }


async def _run_on_dev(suite: Suite, job: Job) -> Evaluator:
    """Fill a suite's dev cells, with no reply from a model that has been replaced."""

    async def fill() -> Evaluator:
        evaluator = Evaluator(suite.select(split="dev"), job)
        await evaluator.fill()
        return evaluator

    return await job.freshness.served.on_current_models(fill)
