"""The regression gate, and accepting a baseline for it."""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Unpack

from workbench import features
from workbench.core.errors import IncompleteError, InputError
from workbench.core.options import CallOptions, given
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.engine.settings import settings_in
from workbench.engine.waiting import wait_for
from workbench.features.gate.accepted import SAMPLES, Accepted, read_accepted, write_accepted
from workbench.features.gate.comparison_result import ComparisonResult
from workbench.features.gate.first_round import FirstRound
from workbench.features.gate.options import GateOptions
from workbench.features.gate.plan import Plan, make_plan
from workbench.features.gate.planned_comparison import check_graded, with_cache_bypassed
from workbench.features.gate.reasons import fails_first_layer, verdict_on, worst_first
from workbench.features.gate.resampling import decide
from workbench.features.gate.untested_edits import untested_edits
from workbench.features.gate.verdict import Explanation, Gate, summaries_of
from workbench.files.output import check_writable
from workbench.results.evaluate import evaluate
from workbench.results.matrix import Matrix
from workbench.results.past_runs import record
from workbench.results.run import Run, cut_short, run_of, warnings_of
from workbench.suite.graders import judges_of, keeping_graders
from workbench.suite.own_files import accepted_baseline_file
from workbench.suite.suite import Suite, SuiteLike, altered, as_suite
from workbench.targets import target_for
from workbench.usercode.opened_files import OpenedFiles


class Acceptance(NamedTuple):
    """A baseline that was just accepted, its file, and the warnings on what it does not guard."""

    path: Path
    accepted: Accepted
    warnings: list[str]


def gate(
    suite: SuiteLike,
    *,
    baseline: str | None = None,
    candidate: str | None = None,
    against: str | None = None,
    accepted: bool | None = None,
    strict: bool | None = None,
    min_pass_rate: float | None = None,
    max_regression_rate: float | None = None,
    show_holdout: bool | None = None,
    layers: bool | None = None,
    min_gain: float | None = None,
    blame: bool | None = None,
    reuse: bool | None = None,
    metrics: Mapping[str, Mapping[str, float]] | None = None,
    **options: Unpack[CallOptions],
) -> Gate:
    """Decide whether a change may ship, by comparing it with a baseline case by case.

    By default the gate compares the last variant with the suite's baseline. On a noisy model, a
    case that goes from pass to fail is sampled again before it counts. An argument that you leave
    out takes its value from the suite's `gate` key, if that sets it.

    Args:
        suite: A `Suite`, or the path of a suite's file or folder.
        baseline: The variant to compare with. By default, the suite's baseline.
        candidate: The only variant to check. By default, the last one.
        against: A git branch, tag or commit. Each variant that may have changed since then is
            compared with its old version. You cannot give `baseline` as well.
        accepted: Compare with the results that `accept_baseline` saved.
        strict: Block on any case that goes from pass to fail, without sampling it again.
        min_pass_rate: Block if the candidate's pass rate is under this, from 0 to 1.
        max_regression_rate: The share of cases that may regress, from 0 to 1. By default, none.
        show_holdout: Name holdout cases and show their answers. By default, only their totals show.
        layers: Ask judges only if the candidate passes 80% on the other graders. If the judges'
            scores then drop, wait for a person's ratings.
        min_gain: Block unless the mean judge score rises by at least this much.
        blame: Also find the edits that broke each case.
        reuse: Use a candidate app's stored answers. By default, the app is called again.
        metrics: Thresholds on the candidate's metrics, such as `{"macro_f1": {"min": 0.8}}`.
        **options: How to call models: `store`, `max_cost` and the other call options.

    Returns:
        A `Gate`, whose `verdict` is "pass", "blocked" or "inconclusive".

    Raises:
        InputError: If the suite has no grader, or there is nothing to compare the candidate with.

    Example:
        result = wb.gate("my-suite", baseline="v1", candidate="v2", min_pass_rate=0.8)
        print(result.verdict)
    """
    arguments = dict(locals())
    asked = {name: value for name, value in arguments.items() if name in GateOptions.model_fields}
    suite = as_suite(suite)
    settings = settings_in(suite.folder, options)
    plan = make_plan(suite, settings.with_gate_flags(asked)).only_its_variants()
    return wait_for(partial(check, plan), settings)


def assert_gate(suite: SuiteLike, **options: Any) -> Gate:
    """Run the gate in a test, and fail the test unless the verdict is a pass.

    Args:
        suite: A `Suite`, or the path of a suite's file or folder.
        **options: Any argument of `gate`.

    Returns:
        The `Gate`, if it passed.

    Raises:
        AssertionError: If the verdict is blocked or inconclusive. The message gives the reasons.

    Example:
        def test_prompts():
            wb.assert_gate("my-suite")
    """
    __tracebackhide__ = True
    result = gate(suite, **options)
    if result.verdict != "pass":
        raise AssertionError(repr(result))
    return result


def accept_baseline(
    suite: SuiteLike, variant: str | None = None, **options: Unpack[CallOptions]
) -> Path:
    """Save a variant's results as the accepted baseline, for later gates to compare with.

    Each case is sampled three times, or once if the model is deterministic. The results go into
    `baseline.json` beside the suite. Commit that file. You get a warning about any case that
    passed in the previous baseline and does not pass now.

    Args:
        suite: A `Suite`, or the path of a suite's file or folder.
        variant: The variant to accept. By default, the last one.
        **options: How to call models: `store`, `max_cost` and the other call options.

    Returns:
        The path of the file.

    Raises:
        IncompleteError: If errors left a case without a result. Nothing is written then.

    Example:
        wb.accept_baseline("my-suite", "v1")
        print(wb.gate("my-suite", accepted=True).verdict)
    """
    acceptance = accept(suite, variant, options)
    for warning in acceptance.warnings:
        warnings.warn(warning, stacklevel=2)
    return acceptance.path


def accept(suite: SuiteLike, name: str | None, options: Mapping[str, object]) -> Acceptance:
    """Sample the variant of this name, by default the last, and write it as the baseline."""
    suite = as_suite(suite)
    variant = suite.variant(name or list(suite.variants)[-1])
    chosen = with_cache_bypassed(suite.select(variants=variant.name), [variant.name])
    path = accepted_baseline_file(suite)
    check_graded(chosen)
    check_writable(path)
    if path in suite._sources:
        raise InputError(
            f"{path} holds the suite's cases, but the baseline needs that name. Rename the file."
        )
    is_deterministic = variant.recorded is None and target_for(variant).deterministic
    repeats = 1 if is_deterministic else SAMPLES
    settings = settings_in(suite.folder, {"repeats": repeats} | given(options))
    opened = OpenedFiles()

    async def sample(job: Job) -> Run:
        job.opened_files = opened
        return await evaluate(chosen, job, keep=False)

    run = wait_for(sample, settings)
    if not run.complete:
        raise IncompleteError(" ".join(["nothing was accepted.", *warnings_of(run)]))
    accepted = Accepted.of(chosen, run._matrix, chosen.variants[variant.name], opened=opened)
    earlier = None
    with suppress(InputError):  # accepting again is the cure for a damaged file
        earlier = read_accepted(path)
    write_accepted(path, accepted)
    return Acceptance(path, accepted, list(accepted.warnings(earlier, chosen)))


async def check(plan: Plan, job: Job) -> Gate:
    """Run every variant of the plan's suite on every case, and make the plan's comparisons."""
    job.opens_holdout = plan.options.show_holdout
    if plan.uses_accepted:
        job.opened_files = OpenedFiles()
    evaluator, results = await _compare(plan, job)
    worst = worst_first(results)[0]
    explanation = None
    if plan.options.blame:
        explanation = await _explain(worst, evaluator)

    whole_run = run_of(evaluator)
    baseline = worst.planned.baseline or whole_run.suite.baseline
    whole_run = replace(whole_run, suite=altered(whole_run.suite, baseline=baseline))
    dev_run = _dev_part(whole_run)
    if dev_run._cells:
        verdict = verdict_on(_stopped_by(whole_run._usage.stopped, worst))
        dev_run = record(job, dev_run, verdict=verdict, holdout=worst.holdout)
    stopped = dev_run._usage.stopped  # recording it may have failed too
    shown_run = dev_run
    if plan.options.show_holdout:
        shown_run = cut_short(whole_run, stopped)

    results = [_stopped_by(stopped, result) for result in results]
    untested = untested_edits(results, plan.whole_suite or plan.suite, job.database)
    outcome = Gate(results, shown_run, notes=plan.notes, untested=untested, explanation=explanation)
    if job.settings.report:
        job.settings.report.hand_over("gate", summaries_of(outcome))
    return outcome


async def _compare(plan: Plan, job: Job) -> tuple[Evaluator, list[ComparisonResult]]:
    """Make the comparisons. With `layers`, judges are asked only if the other graders pass."""
    evaluator = Evaluator(plan.suite, job)
    suite = evaluator.suite
    if plan.options.layers and (suite.graders is not None or judges_of(suite)):
        evaluator.check_access()
        job.freshness.served.is_watching = True
        first_layer = Evaluator(_without_judges(suite), job)
        await first_layer.fill()
        matrix = Matrix(first_layer.cells)
        if any(fails_first_layer(planned, matrix) for planned in plan.comparisons):
            results = [
                ComparisonResult(FirstRound(planned, suite, matrix), unjudged=True)
                for planned in plan.comparisons
            ]
            return first_layer, results
        evaluator = Evaluator(suite, job, first_layer.cells)
    return evaluator, await decide(evaluator, plan.comparisons)


def _without_judges(suite: Suite) -> Suite:
    return keeping_graders(suite, lambda grader: not grader.judge)


async def _explain(worst: ComparisonResult, evaluator: Evaluator) -> Explanation | None:
    """Ask the features that can, such as blame, why a comparison found a break."""
    has_break = worst.regressed or verdict_on(worst) == "blocked"
    if worst.unjudged or not has_break:
        return None
    explanation = None
    for feature in features.modules("after_gate"):
        explanation = await feature.explain_gate(worst, evaluator)
    return explanation


def _dev_part(run: Run) -> Run:
    """Return a run without its holdout cases."""
    cases = tuple(case for case in run.suite.cases if case.split == "dev")
    cells = [cell for cell in run._cells if cell.case.split == "dev"]
    return replace(run, suite=altered(run.suite, cases=cases), _cells=cells)


def _stopped_by(reason: str | None, result: ComparisonResult) -> ComparisonResult:
    """Give a result this reason for ending early, unless it has one."""
    return replace(result, stopped=result.stopped or reason)
