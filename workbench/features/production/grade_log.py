"""Grading a log's outputs with a suite's graders."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from workbench.core.case import AllCases, Case
from workbench.core.errors import InputError, Place
from workbench.engine.settings import settings_in
from workbench.engine.waiting import wait_for
from workbench.features.production.log import Log
from workbench.graders.base import Grader
from workbench.graders.cell_grading import bind_graders
from workbench.results.evaluate import evaluate
from workbench.results.run import Run
from workbench.suite.suite import Suite, altered, load
from workbench.util.values import Json


def grade_log(suite_path: Path, log: Path, options: Json, *, classify: bool) -> Run:
    """Grade a log's outputs. With `classify`, the suite's judge sorts the failures into classes."""
    suite = load(suite_path)
    logged = Log(log).to_suite(
        graders=suite.graders, judge=suite.judge, failure_classes=suite.failure_classes
    )
    # Some graders learn from all the cases, so they get the suite's as well as the log's.
    logged = altered(logged, _all_cases=AllCases(suite.cases + logged.cases)).select(split="dev")
    logged = altered(logged, _files_read=suite._files_read, _sources={**suite._sources, log: ""})
    _check_calls(logged, log)
    run = wait_for(partial(evaluate, logged), settings_in(suite.folder, options))
    if classify and suite.judge:
        return run.classify()
    return run


def _check_calls(logged: Suite, log: Path) -> None:
    """Raise InputError, in the log's terms, if one of the suite's graders cannot grade a call."""
    calls = logged.cases
    for number, call in enumerate(calls, 1):
        placed = replace(call, place=Place(str(log), path=f"call {number}"))
        for grader in logged.graders or ():
            try:
                bind_graders(placed, [grader], logged._all_cases)
            except InputError:
                if grader.reads_expected and call.expected is None:
                    raise _lacks_expected(grader, log, calls) from None
                raise


def _lacks_expected(grader: Grader, log: Path, calls: tuple[Case, ...]) -> InputError:
    lacking = [number for number, call in enumerate(calls, 1) if call.expected is None]
    return grader.error(
        f"{grader.label} needs each call's right answer, and {log} has no `expected` for "
        f"{len(lacking):,} of {len(calls):,}, starting with call {lacking[0]}. Add `expected` "
        "there, set `optional: true` on the grader to skip those calls, or use a suite whose "
        "graders need no right answer, such as a `judge`."
    )
