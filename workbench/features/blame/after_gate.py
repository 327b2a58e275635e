"""What `gate --blame` adds to a verdict."""

from dataclasses import replace

from workbench.core.variant import AppVariant
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.features.blame.explaining import explain, obstacle
from workbench.features.blame.findings import Blame
from workbench.features.blame.prompt_edits import APP_CHANGED, PromptEdits
from workbench.features.gate.coverage import Coverage
from workbench.features.gate.evidence import Evidence
from workbench.features.gate.question import Question
from workbench.results.matrix import Matrix
from workbench.results.past_runs import past_prompt
from workbench.suite.case_names import mentions
from workbench.suite.past_variants import past_variant
from workbench.suite.suite import altered
from workbench.util.values import Json


async def explain_gate(evidence: Evidence, evaluator: Evaluator) -> Blame:
    if evidence.question.accepted:
        return await _explain_drift(evidence, evaluator.job)
    return await explain(evidence, evaluator)


async def _explain_drift(evidence: Evidence, job: Job) -> Blame:
    """Blame against the accepted prompt. Both sides run on today's model."""
    suite, question = evidence.coverage.suite, evidence.question
    accepted, now = question.accepted, suite.variants[question.candidate]
    assert accepted is not None
    spec = accepted.spec or past_prompt(job.database, suite, accepted.prompt)
    if spec is None:
        return Blame(
            "This baseline does not hold its prompt, so there is none to blame against. "
            "The next `workbench baseline accept` will keep it."
        )
    then = past_variant(f"{accepted.variant} as accepted", spec, now).edited(model=now.model)
    if replace(then, name=now.name) == now and isinstance(now, AppVariant):
        same = spec.get("app") == now.app.spec()
        rest = ", in a file that `watch` does not cover, or else what it depends on did" * same
        return Blame(
            f"{now.name} has the accepted config, so all that is known is that {APP_CHANGED}{rest}."
        )
    if replace(then, name=now.name) == now:
        return Blame(
            f"{now.name} has the accepted prompt, so no edit is to blame. The model has changed, "
            "or the grading has."
            + " Its tools' code has changed too."
            * (_code_in(spec) != _code_in(now.spec()))
        )
    if message := obstacle(then, now):
        return Blame(message)
    dev = {case.id for case in suite.cases if case.split == "dev"}
    confirmed = {c: f for c, f in evidence.findings if c in dev and f.outcome == "confirmed"}
    if not confirmed:
        edits = "; ".join(map(str, PromptEdits(then, now).edits))
        return Blame(f"No single dev case drifted, so none can be traced. The edits are: {edits}.")
    pair = altered(suite, variants={v.name: v for v in (then, now)}, baseline=then.name)

    async def both_sides() -> Evaluator:
        evaluator = Evaluator(pair.select(split="dev"), job)
        await evaluator.fill()
        return evaluator

    evaluator = await job.freshness.served.on_current_models(both_sides)
    matrix = Matrix(evaluator.cells)
    flips = {
        c: f for c, f in confirmed.items() if matrix.case_results[then.name][c].status == "pass"
    }
    gated = Evidence(Coverage(Question(then.name, now.name), evaluator.suite, matrix), flips)
    found, before = await explain(gated, evaluator), gated.matrix.case_results[then.name]
    if alike := [c for c in evidence.drifted if c in before and before[c].status == "fail"]:
        cases = mentions(alike, gated.matrix.cases)
        note = f"The accepted prompt now fails too, so no edit is to blame, on {cases}."
        note += f" Since then, {APP_CHANGED}." * (
            isinstance(now, AppVariant) and spec.get("app") != now.app.spec()
        )
        return replace(found, note=f"{note} {found.note}".strip())
    return found


def _code_in(spec: Json) -> object:
    return spec.get("handlers"), spec.get("environment")
