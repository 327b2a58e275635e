"""Grading a log's outputs with a suite's graders."""

from functools import partial
from pathlib import Path

from workbench.core.case import AllCases
from workbench.core.values import Json
from workbench.engine.waiting import settings_in, wait_for
from workbench.features.production.log import Log
from workbench.results.run import Run
from workbench.results.running import evaluate
from workbench.suite.suite import altered, load


def grade_log(path: Path, log: Path, options: Json, classify: bool) -> Run:
    own = load(path)
    logged = Log(log).to_suite(
        graders=own.graders, judge=own.judge, failure_classes=own.failure_classes
    )
    suite = altered(logged, all_cases=AllCases(own.cases + logged.cases)).select(split="dev")
    suite = altered(suite, files_read=own.files_read, sources={**own.sources, log: ""})
    result = wait_for(partial(evaluate, suite), settings_in(own.folder, options))
    return result.classify() if classify and own.judge else result
