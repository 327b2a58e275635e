"""Takes each comparison's first samples, so that both sides meet the same conditions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.features.gate.accepted_prompt import accepted_prompt
from workbench.features.gate.first_round import FirstRound
from workbench.features.gate.planned_comparison import PlannedComparison, with_cache_bypassed
from workbench.features.gate.since_accepted import SinceAccepted
from workbench.results.matrix import Matrix
from workbench.results.past_runs import past_prompt
from workbench.suite.suite import altered
from workbench.targets.base import Target
from workbench.usercode.opened_files import OpenedFiles


class Sampled(NamedTuple):
    """A comparison's first round, and the target that can give more samples of its older side."""

    first_round: FirstRound
    baseline: Target | None = None


async def first_samples(
    evaluator: Evaluator, comparisons: Sequence[PlannedComparison]
) -> list[Sampled]:
    """Fill the evaluator's matrix, and return the first round of each comparison."""
    await evaluator.fill()
    if outdated := _outdated_apps(evaluator, comparisons):
        evaluator.start_over(with_cache_bypassed(evaluator.suite, outdated))
        await evaluator.fill()
    matrix = Matrix(evaluator.cells)
    sampled = []
    for planned in comparisons:
        first_round = FirstRound(planned, evaluator.suite, matrix)
        if planned.accepted:
            sampled.append(await _with_accepted_prompt(first_round, evaluator.job))
        else:
            sampled.append(Sampled(first_round, evaluator.targets.get(planned.baseline or "")))
    return sampled


def _outdated_apps(evaluator: Evaluator, comparisons: Sequence[PlannedComparison]) -> set[str]:
    """Find the apps whose stored answers came from other code. `reuse` trusts only candidates."""
    candidates = {planned.candidate for planned in comparisons}
    baselines = {planned.baseline for planned in comparisons}
    trusted = candidates - baselines
    outdated = {
        cell.variant for cell in evaluator.cells if cell.transcript and cell.transcript.outdated
    }
    return outdated - trusted


async def _with_accepted_prompt(first_round: FirstRound, job: Job) -> Sampled:
    """Run the accepted prompt on the cases that are new, changed or were flaky."""
    suite = first_round.suite
    accepted = first_round.planned.accepted
    assert accepted is not None
    candidate = suite.variants[first_round.planned.candidate]
    since = SinceAccepted(accepted, suite, job.opened_files or OpenedFiles())
    spec = accepted.spec or past_prompt(job.database, suite, accepted.prompt)
    prompt = None
    if since.cases_to_rerun:
        prompt = accepted_prompt(accepted, suite, candidate, spec=spec)
    if prompt is None:
        return Sampled(replace(first_round, since_accepted=since))

    since = replace(since, is_exact=prompt.is_exact)
    first_round = replace(first_round, since_accepted=since)
    if prompt.variant.version == candidate.version:  # so the candidate's results are the prompt's
        if not prompt.is_exact:
            return Sampled(first_round)
        results = {case_id: first_round.after[case_id] for case_id in since.cases_to_rerun}
        return Sampled(replace(first_round, rerun=results))

    name = prompt.variant.name
    cases = tuple(first_round.matrix.cases[case_id] for case_id in since.cases_to_rerun)
    rerun_suite = altered(suite, variants={name: prompt.variant}, cases=cases)
    evaluator = Evaluator(with_cache_bypassed(rerun_suite, [name]), job)
    await evaluator.fill(step="Running the accepted prompt")
    rerun = Matrix(evaluator.cells).case_results[name]
    return Sampled(replace(first_round, rerun=rerun), evaluator.targets[name])
