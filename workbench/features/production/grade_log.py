"""Grading a log's outputs with a suite's graders."""

from functools import partial
from pathlib import Path

from workbench.core.case import AllCases
from workbench.engine.settings import settings_in
from workbench.engine.waiting import wait_for
from workbench.features.production.log import Log
from workbench.results.evaluate import evaluate
from workbench.results.run import Run
from workbench.suite.suite import altered, load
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
    run = wait_for(partial(evaluate, logged), settings_in(suite.folder, options))
    if classify and suite.judge:
        return run.classify()
    return run
