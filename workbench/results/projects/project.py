"""Loads several suites, checks them all, and then works on one at a time."""

import os
import re
import sys
import traceback
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from workbench.core.errors import IncompleteError, InputError, WorkbenchError, describe
from workbench.engine.evaluator import Evaluator
from workbench.engine.settings import Settings
from workbench.engine.waiting import open_job
from workbench.results.projects.bill import Bill
from workbench.results.projects.finding import find_suites
from workbench.results.projects.isolation import Isolation
from workbench.results.projects.outcome import SuiteOutcome, without_result
from workbench.suite.keys import suite_name
from workbench.suite.own_files import check_outputs
from workbench.suite.suite import Suite, load
from workbench.util.secrets import Secrets

T = TypeVar("T")
Task = Callable[[], SuiteOutcome]
Outcomes = dict[str, SuiteOutcome]


class Project:
    """The suites that a command was given, by name. Those that do not load are `broken`."""

    def __init__(self, paths: Sequence[Path], *, recursive: bool = False) -> None:
        self.paths = paths
        self.files: dict[str, Path] = {}
        self.suites: dict[str, Suite] = {}
        self.broken: Outcomes = {}
        self._isolations: dict[str, Isolation] = {}
        for file in find_suites(paths, recursive=recursive):
            self._load(file)

    def _load(self, file: Path) -> None:
        isolation = Isolation()
        loaded = _attempt(partial(load, file), isolation)
        name = loaded.name if isinstance(loaded, Suite) else suite_name(file)
        if name in self.files:
            raise InputError(
                f"{self.files[name]} and {file} are both named {name!r}. Give one of them "
                "another `name`."
            )
        self.files[name] = file
        self._isolations[name] = isolation
        if isinstance(loaded, Suite):
            self.suites[name] = loaded
        else:
            self.broken[name] = loaded

    def check_outputs(self, paths: Sequence[Path]) -> None:
        """Raise InputError if writing these files would harm any of the suites."""
        for suite in self.suites.values():
            check_outputs(suite, paths)

    def each(self, prepare: Callable[[Suite], Task | SuiteOutcome], bill: Bill) -> Outcomes:
        """Prepare every suite, and only then do their tasks, which may make calls.

        One suite's error becomes its outcome. After an interrupt, no further task starts.
        """
        prepared = {
            name: _attempt(partial(prepare, suite), self._isolations[name])
            for name, suite in self.suites.items()
        }
        steps = prepared | self.broken
        left_out = [
            name
            for name, step in steps.items()
            if isinstance(step, SuiteOutcome) and step.status == "error"
        ]
        if left_out:
            names = ", ".join(left_out)
            print(f"Skipping {names} because of an error, shown below.", file=sys.stderr)
        return {name: self._finish(name, steps[name], bill) for name in self.files}

    def _finish(self, name: str, step: Task | SuiteOutcome, bill: Bill) -> SuiteOutcome:
        if isinstance(step, SuiteOutcome):
            return step
        if bill.is_interrupted:
            return without_result("inconclusive", "Not run, since the command was interrupted.")
        try:
            return _attempt(step, self._isolations[name])
        except KeyboardInterrupt:
            bill.is_interrupted = True
            return without_result("inconclusive", "It was interrupted.")


def _attempt(step: Callable[[], T], isolation: Isolation) -> T | SuiteOutcome:
    """Do a step of one suite, whose failure must not hide the other suites' results."""
    try:
        with isolation.entered():
            return step()
    except IncompleteError as error:
        return without_result("inconclusive", _message(error))
    except WorkbenchError as error:
        return without_result("error", _message(error))
    except Exception as error:
        traceback.print_exc()
        return without_result("inconclusive", describe(error))


def _message(error: WorkbenchError) -> str:
    """Give an error's text with no key, and with its paths from the working folder."""
    message = Secrets().out_of(str(error))
    folder = Path.cwd()
    if not folder.name:
        return message
    return re.sub(r"(?<![\w./\\])" + re.escape(f"{folder}{os.sep}"), "", message)


def check_access(suite: Suite, settings: Settings) -> None:
    """Raise InputError for what would stop a run before its first call, such as a missing key."""
    with open_job(settings) as job:
        Evaluator(suite, job).check_access()
