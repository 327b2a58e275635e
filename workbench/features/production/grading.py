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


def grade_log(path: Path, log: Path, options: Json, classify: bool) -> Run:
    own = load(path)
    logged = Log(log).to_suite(
        graders=own.graders, judge=own.judge, failure_classes=own.failure_classes
    )
    suite = altered(logged, _all_cases=AllCases(own.cases + logged.cases)).select(split="dev")
    suite = altered(suite, _files_read=own._files_read, _sources={**own._sources, log: ""})
    result = wait_for(partial(evaluate, suite), settings_in(own.folder, options))
    return result.classify() if classify and own.judge else result
