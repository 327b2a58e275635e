"""The regression gate, and accepting a baseline for it."""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from workbench import features
from workbench.core.errors import IncompleteError, InputError
from workbench.core.options import CallOptions, given
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.engine.settings import settings_in
from workbench.engine.waiting import wait_for
from workbench.features.gate.accepted import SAMPLES, Accepted, read_accepted, write_accepted
from workbench.features.gate.coverage import Coverage
from workbench.features.gate.evidence import Evidence
from workbench.features.gate.options import GateOptions
from workbench.features.gate.plan import Plan, make_plan
from workbench.features.gate.question import check_graded, with_cache_bypassed
from workbench.features.gate.reasons import fails_first_layer, verdict_on, worst_first
from workbench.features.gate.resampling import decide
from workbench.features.gate.verdict import Gate, summaries_of
from workbench.files.output import check_writable
from workbench.results.evaluate import evaluate
from workbench.results.matrix import Matrix
from workbench.results.past_runs import record
from workbench.results.run import Run, cut_short, run_of, warnings_of
from workbench.suite.graders import judges_of, keeping_graders
from workbench.suite.own_files import accepted_file
from workbench.suite.suite import SuiteLike, altered, as_suite
from workbench.targets import target_for
from workbench.usercode.opened_files import OpenedFiles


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
    """Decide whether what changed may ship, confirming each flip first.

    By default it holds the last variant against the suite's baseline, under its `gate` key. With
    `against`, it holds each variant that may have changed against itself as it was at that git
    ref. With `accepted`, it uses the accepted baseline. It takes the options of `run`.
    """
    asked = {name: value for name, value in locals().items() if name in GateOptions.model_fields}
    suite = as_suite(suite)
    settings = settings_in(suite.folder, options)
    plan = make_plan(suite, settings.with_gate_flags(asked)).only_its_variants()
    return wait_for(partial(check, plan), settings)


def assert_gate(suite: SuiteLike, **options: Any) -> Gate:
    """`gate` for a pytest test: it fails, with the reasons, unless the verdict is a pass."""
    __tracebackhide__ = True
    result = gate(suite, **options)
    if result.verdict != "pass":
        raise AssertionError(repr(result))
    return result


def accept_baseline(
    suite: SuiteLike, variant: str | None = None, **options: Unpack[CallOptions]
) -> Path:
    """Sample a variant, by default the last, on every case, and write the results beside the suite.

    If errors leave a case without a result, nothing is written. It warns of the cases that the
    gate will not guard, such as those that passed in the baseline which this replaces.
    """
    path, _, losses = accept(suite, variant, options)
    for loss in losses:
        warnings.warn(loss, stacklevel=2)
    return path


def accept(
    suite: SuiteLike, variant: str | None, options: Mapping[str, object]
) -> tuple[Path, Accepted, list[str]]:
    suite = as_suite(suite)
    accepting = suite.variant(variant or list(suite.variants)[-1])
    chosen, path = (
        with_cache_bypassed(suite.select(variants=accepting.name), [accepting.name]),
        accepted_file(suite),
    )
    check_graded(chosen)
    check_writable(path)
    if path in suite._sources:
        raise InputError(f"{path} holds the suite's cases. Rename it, to make room for a baseline.")
    steady = accepting.recorded is None and target_for(accepting).deterministic
    settings = settings_in(suite.folder, {"repeats": 1 if steady else SAMPLES} | given(options))
    opened = OpenedFiles()

    async def sample(job: Job) -> Run:
        job.opened_files = opened
        return await evaluate(chosen, job, keep=False)

    run = wait_for(sample, settings)
    if not run.complete:
        raise IncompleteError(" ".join(["nothing was accepted.", *warnings_of(run)]))
    accepted, earlier = Accepted.of(chosen, run._matrix, accepting.name, opened), None
    with suppress(InputError):  # accepting again is the cure for a damaged file
        earlier = read_accepted(path)
    write_accepted(path, accepted)
    return path, accepted, list(accepted.given_up(earlier, chosen))


async def check(plan: Plan, job: Job) -> Gate:
    """Run every variant of the plan's suite on every case, and answer its questions."""
    job.opens_holdout = plan.options.show_holdout
    if any(question.accepted for question in plan.questions):
        job.opened_files = OpenedFiles()
    evaluator, found = await _in_layers(Evaluator(plan.suite, job), plan)
    worst, why = worst_first(found)[0], None
    broke = worst.regressed or verdict_on(worst) == "blocked"
    if plan.options.blame and broke and not worst.unjudged:
        for feature in features.modules("after_gate"):
            why = await feature.explain_gate(worst, evaluator)
    whole = run_of(evaluator)
    suite = altered(whole.suite, baseline=worst.question.baseline or whole.suite.baseline)
    whole = replace(whole, suite=suite)
    dev = altered(suite, cases=tuple(case for case in suite.cases if case.split == "dev"))
    everyday = replace(whole, suite=dev, _cells=[c for c in whole._cells if c.case.split == "dev"])
    if everyday._cells:
        verdict = verdict_on(replace(worst, stopped=worst.stopped or whole._usage.stopped))
        everyday = record(job, everyday, verdict, worst.holdout)
    stopped = everyday._usage.stopped
    shown = cut_short(whole, stopped) if plan.options.show_holdout else everyday
    found = [replace(each, stopped=each.stopped or stopped) for each in found]
    result = Gate(found, shown, plan.notes, why)
    if job.settings.report:
        job.settings.report.hand_over("gate", summaries_of(result))
    return result


async def _in_layers(evaluator: Evaluator, plan: Plan) -> tuple[Evaluator, list[Evidence]]:
    suite, job = evaluator.suite, evaluator.job
    if plan.options.layers and (suite.graders is not None or judges_of(suite)):
        evaluator.check_access()
        job.freshness.served.is_watching = True
        first = Evaluator(keeping_graders(suite, lambda grader: not grader.judge), job)
        await first.fill()
        matrix = Matrix(first.cells)
        if any(fails_first_layer(question, matrix) for question in plan.questions):
            coverages = (Coverage(question, suite, matrix) for question in plan.questions)
            return first, [Evidence(coverage, unjudged=True) for coverage in coverages]
        evaluator = Evaluator(suite, job, first.cells)
    return evaluator, await decide(evaluator, plan.questions)
