"""Takes each comparison's first samples, so that both sides meet the same conditions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from workbench.engine.evaluator import Evaluator
from workbench.features.gate.accepted_prompt import accepted_prompt
from workbench.features.gate.coverage import Coverage
from workbench.features.gate.question import Question, with_cache_bypassed
from workbench.features.gate.since_accepted import SinceAccepted
from workbench.results.matrix import Matrix
from workbench.results.past_runs import past_prompt
from workbench.suite.suite import altered
from workbench.targets.base import Target
from workbench.usercode.opened_files import OpenedFiles


class Sampled(NamedTuple):
    """A comparison's first samples. `baseline` can give more of the older side's."""

    coverage: Coverage
    baseline: Target | None


async def first_samples(evaluator: Evaluator, questions: Sequence[Question]) -> list[Sampled]:
    await evaluator.fill()
    if outdated := _outdated_apps(evaluator, questions):
        evaluator.start_over(with_cache_bypassed(evaluator.suite, outdated))
        await evaluator.fill()
    matrix, found = Matrix(evaluator.cells), []
    for question in questions:
        coverage = Coverage(question, evaluator.suite, matrix)
        if question.accepted:
            found.append(await _with_accepted_prompt(coverage, evaluator))
        else:
            found.append(Sampled(coverage, evaluator.targets.get(question.baseline or "")))
    return found


def _outdated_apps(evaluator: Evaluator, questions: Sequence[Question]) -> set[str]:
    """The apps whose stored answers came from other code. `reuse` trusts only a candidate's."""
    trusted = {each.candidate for each in questions} - {each.baseline for each in questions}
    outdated = {c.variant for c in evaluator.cells if c.transcript and c.transcript.outdated}
    return outdated - trusted


async def _with_accepted_prompt(coverage: Coverage, first: Evaluator) -> Sampled:
    """Runs the accepted prompt on the cases that are new, changed or were flaky."""
    suite, job, accepted = coverage.suite, first.job, coverage.question.accepted
    assert accepted is not None
    since = SinceAccepted(accepted, suite, job.opened_files or OpenedFiles())
    candidate = suite.variants[coverage.question.candidate]
    spec = accepted.spec or past_prompt(job.database, suite, accepted.prompt)
    prompt = accepted_prompt(accepted, suite, candidate, spec) if since.unsure else None
    if prompt is None:
        return Sampled(replace(coverage, since=since), None)
    then, since = prompt.variant, replace(since, is_exact=prompt.is_exact)
    if then.version == candidate.version:
        own = {case_id: coverage.after[case_id] for case_id in since.unsure}
        return Sampled(replace(coverage, since=since, rerun=own if prompt.is_exact else None), None)
    cases = tuple(coverage.matrix.cases[case_id] for case_id in since.unsure)
    part = with_cache_bypassed(altered(suite, variants={then.name: then}, cases=cases), [then.name])
    evaluator = Evaluator(part, job)
    await evaluator.fill(step="Running the accepted prompt")
    rerun = Matrix(evaluator.cells).case_results[then.name]
    return Sampled(replace(coverage, since=since, rerun=rerun), evaluator.targets[then.name])
