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
from workbench.engine.report_scope import hand_over
from workbench.engine.waiting import settings_in, wait_for
from workbench.features.gate.accepted import (
    SAMPLES,
    Accepted,
    accepted_file,
    read_accepted,
    write_accepted,
)
from workbench.features.gate.coverage import Coverage
from workbench.features.gate.evidence import Evidence
from workbench.features.gate.options import GateOptions
from workbench.features.gate.question import Question, afresh, ask, check_graded
from workbench.features.gate.reasons import FIRST_LAYER, verdict_on
from workbench.features.gate.resampling import decide
from workbench.features.gate.verdict import Gate, summaries_of
from workbench.files.output import check_writable
from workbench.results.matrix import Matrix
from workbench.results.recording import record
from workbench.results.run import cut_short, run_of, warnings_of
from workbench.results.running import evaluate
from workbench.suite.graders import judges_of, keeping_graders
from workbench.suite.suite import Suite, SuiteLike, altered, as_suite
from workbench.targets import target_for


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
    """Decide whether the candidate may replace the baseline, confirming each flip first.

    The defaults are the suite's baseline, its last other variant, and its `gate` key. With
    `accepted`, the candidate is held against the accepted baseline instead, and with `against`,
    against itself as it was at that git ref. It takes the options of `run`.
    """
    asked = {name: value for name, value in locals().items() if name in GateOptions.model_fields}
    suite = as_suite(suite).select()
    question = ask(suite, asked)
    chosen = question.part_of(suite)
    return wait_for(partial(check, chosen, question), settings_in(suite.folder, options))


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
        afresh(suite.select(variants=accepting.name), [accepting.name]),
        accepted_file(suite),
    )
    check_graded(chosen)
    check_writable(path)
    steady = accepting.recorded is None and target_for(accepting).deterministic
    settings = settings_in(suite.folder, {"repeats": 1 if steady else SAMPLES} | given(options))
    run = wait_for(partial(evaluate, chosen, keep=False), settings)
    if not run.complete:
        raise IncompleteError(" ".join(["nothing was accepted.", *warnings_of(run)]))
    accepted, earlier = Accepted.of(chosen, run.grid, accepting.name), None
    with suppress(InputError):  # accepting again is the cure for a damaged file
        earlier = read_accepted(path)
    write_accepted(path, accepted)
    return path, accepted, list(accepted.given_up(earlier, chosen))


async def check(suite: Suite, question: Question, job: Job) -> Gate:
    """Run every variant of the suite on every case, and answer the question."""
    suite, why = question.applied_to(suite), None
    job.opens_holdout = question.options.show_holdout
    evaluator, evidence = await _in_layers(Evaluator(suite, job), question)
    broke = evidence.regressed or verdict_on(evidence) == "blocked"
    if question.options.blame and broke and not evidence.unjudged:
        for feature in features.modules("after_gate"):
            why = await feature.explain_gate(evidence, evaluator)
    whole = run_of(evaluator)
    evidence = replace(evidence, stopped=evidence.stopped or whole.effort.stopped)
    dev = altered(whole.suite, cases=tuple(c for c in whole.suite.cases if c.split == "dev"))
    everyday = replace(whole, suite=dev, graded=[c for c in whole.graded if c.case.split == "dev"])
    everyday = (
        record(job, everyday, verdict_on(evidence), evidence.holdout)
        if everyday.graded
        else everyday
    )
    stopped = everyday.effort.stopped
    shown = cut_short(whole, stopped) if question.options.show_holdout else everyday
    result = Gate(replace(evidence, stopped=evidence.stopped or stopped), shown, why)
    hand_over("gate", partial(summaries_of, result))
    return result


async def _in_layers(evaluator: Evaluator, question: Question) -> tuple[Evaluator, Evidence]:
    suite, job = evaluator.suite, evaluator.job
    if question.options.layers and (suite.graders is not None or judges_of(suite)):
        evaluator.check_access()
        first = Evaluator(keeping_graders(suite, lambda grader: not grader.judge), job)
        await first.fill()
        matrix = Matrix(first.cells)
        totals = matrix.totals[question.candidate]
        if totals.pass_rate is not None and totals.rate_bounds[1] < FIRST_LAYER:
            return first, Evidence(Coverage(question, suite, matrix), unjudged=True)
        evaluator = Evaluator(suite, job, first.cells)
    return evaluator, await decide(evaluator, question)
