"""The regression gate, and accepting a baseline for it."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from workbench.analysis.accepted import SAMPLES, Accepted
from workbench.analysis.evidence import Evidence
from workbench.analysis.gate import FIRST_LAYER, Decision
from workbench.analysis.question import Question
from workbench.analysis.results import Results
from workbench.api.calling import CallOptions, given, settings_for, wait_for
from workbench.api.handover import from_command, to_command
from workbench.api.running import evaluate
from workbench.api.suite import Suite, SuiteLike, as_suite
from workbench.api.verdict import Gate
from workbench.core.errors import IncompleteError, InputError, Place
from workbench.core.roles import judges_of, keeping_graders, pair_of
from workbench.core.rules import GateRules
from workbench.engine.blaming import explain, explain_drift
from workbench.engine.caller import Caller
from workbench.engine.evaluation import Evaluation
from workbench.engine.journal import record
from workbench.engine.resampling import decide
from workbench.files.accepted import accepted_file, read_accepted, write_accepted
from workbench.files.output import check_writable
from workbench.graders.scheme import scheme_for
from workbench.providers import provider_for


class GateOptions(GateRules):
    baseline: str | None = None
    candidate: str | None = None
    accepted: bool = False
    strict: bool = False
    blame: bool = False
    show_holdout: bool = False


def gate(
    suite: SuiteLike,
    *,
    baseline: str | None = None,
    candidate: str | None = None,
    accepted: bool | None = None,
    strict: bool | None = None,
    min_pass_rate: float | None = None,
    max_regression_rate: float | None = None,
    show_holdout: bool | None = None,
    layers: bool | None = None,
    min_gain: float | None = None,
    blame: bool | None = None,
    **options: Unpack[CallOptions],
) -> Gate:
    """Decide whether the candidate may replace the baseline, confirming each flip first.

    The defaults are the suite's baseline, its last other variant, and its `gate` key. With
    `accepted`, the candidate is held against the accepted baseline instead. It takes the options
    of `run`.
    """
    rules = {name: value for name, value in locals().items() if name in GateOptions.model_fields}
    suite = as_suite(suite).select()
    question = ask(suite, rules)
    chosen = suite.select(variants=question.variants)
    return wait_for(partial(check, chosen, question), settings_for(suite, options))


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
    suite: SuiteLike, variant: str | None, options: Mapping[str, Any]
) -> tuple[Path, Accepted, list[str]]:
    suite = as_suite(suite)
    accepting = suite.variant(variant or list(suite.variants)[-1])
    chosen, path = suite.select(variants=accepting.name), accepted_file(suite)
    _check_graded(chosen)
    check_writable(path)
    steady = accepting.model and provider_for(accepting.model).deterministic(accepting.params)
    settings = settings_for(suite, {"repeats": 1 if steady else SAMPLES} | given(options))
    results = wait_for(partial(evaluate, chosen, keep=False), settings)._results
    if not results.complete:
        raise IncompleteError(" ".join(["nothing was accepted.", *results.warnings()]))
    accepted, earlier = Accepted.of(chosen, results.matrix, accepting.name), None
    with suppress(InputError):  # accepting again is the cure for a damaged file
        earlier = read_accepted(path)
    write_accepted(path, accepted)
    return path, accepted, list(accepted.given_up(earlier, chosen))


def ask(suite: Suite, rules: Mapping[str, Any], *, watch_drift: bool = False) -> Question:
    """The question that these rules put. `watch_drift` uses any accepted baseline as well."""
    asked = GateOptions.parse(
        suite.gate.model_dump() | from_command("rules") | given(rules), Place()
    )
    _check_graded(suite)
    names, accepted, watched = list(suite.variants), None, []
    alone = asked.baseline is None and (asked.accepted or len(names) == 1)
    if alone:
        baseline, candidate = None, suite.variant(asked.candidate or names[-1]).name
    else:
        baseline, candidate = pair_of(suite, asked.baseline, asked.candidate)
    if asked.accepted or (watch_drift and accepted_file(suite).exists()):
        accepted = read_accepted(accepted_file(suite))
        changes = accepted.changes(suite)
        if len(changes.added) + len(changes.changed) == len(suite.cases):
            raise InputError(
                f"the suite and {accepted_file(suite)} have no cases in common. "
                "Run `workbench baseline accept` again."
            )
        if accepted.variant in names and not (asked.accepted and asked.candidate):
            watched.append(accepted.variant)
        if asked.accepted or not watched:
            watched.append(candidate)
    elif alone and asked.min_pass_rate is None:
        raise InputError(
            f"{candidate} is the only variant, so there is nothing to hold it against. "
            "Add a variant, set a minimum pass rate, or accept a baseline and use --accepted."
        )
    if asked.min_gain is not None and (alone or not judges_of(suite)):
        raise InputError("`min_gain` needs a baseline variant and a judge among the graders.")
    others = asked.model_dump(exclude={"baseline", "candidate", "accepted"})
    return Question(baseline, candidate, accepted, tuple(dict.fromkeys(watched)), **others)


async def check(suite: Suite, question: Question, caller: Caller) -> Gate:
    """Run every variant of the suite on every case, and answer the question."""
    results = await _layers(
        suite._with(baseline=question.baseline or suite.baseline), question, caller
    )
    everyday = results.without_holdout()
    everyday = record(caller, everyday) if everyday.cells else everyday
    results = results.cut_short(everyday.stopped)
    result = Gate(results if question.show_holdout else everyday, caller.settings)
    to_command("gate", result._handover)
    return result


async def _layers(suite: Suite, question: Question, caller: Caller) -> Results:
    evaluation = Evaluation(suite, caller)
    if question.layers and (suite.graders is not None or judges_of(suite)):
        evaluation.check_access()
        caller.progress.cached = 0
        first = Evaluation(keeping_graders(suite, lambda grader: not grader.judge), caller)
        await first.fill()
        results = first.results()
        totals = results.matrix.totals[question.candidate]
        if totals.pass_rate is not None and totals.rate_bounds[1] < FIRST_LAYER:
            evidence = Evidence(question, suite, results.matrix)
            return replace(results, decision=Decision(evidence, unjudged=True))
        evaluation = Evaluation(suite, caller, first.cells)
    await evaluation.fill()
    decision = await decide(evaluation, question)
    why = None
    if question.blame and (decision.regressed or decision.verdict == "blocked"):
        drift = decision.drifted or (question.accepted and not question.baseline)
        by_accepted = drift and not decision.regressed
        why = await (explain_drift if by_accepted else explain)(decision, caller)
    return replace(evaluation.results(), decision=decision, blame=why).cut_short(caller.halt.reason)


def _check_graded(suite: Suite) -> None:
    if not any(b.grader.weight for case in suite.cases for b in scheme_for(case, suite)):
        raise InputError("no case has a grader, so a gate could never block. Add `graders`.")
