"""Which of a store's runs are a suite's own. Two suites may have one name, or none."""

import os
from functools import cache
from pathlib import Path

from workbench.core.case import Case
from workbench.store import Database, RunRecord, Runs
from workbench.suite.suite import Suite
from workbench.util.values import Json, as_text, digest

_SAMPLE = 32  # cases that a run is recognised by


def identity_of(suite: Suite, database: Database) -> Json:
    """What a run keeps of its suite: its file, and hashes of some of its cases."""
    cases = suite._all_cases.cases
    sample = cases[:: max(len(cases) // _SAMPLE, 1)]
    file = suite.path and path_from(database.path.parent, suite.path)
    return {"file": file, "cases": sorted(set(map(_hash_of, sample)))}


def runs_of(suite: Suite, database: Database) -> list[RunRecord]:
    """The runs under its name that are its own, oldest first.

    Those are the runs of its file. Runs that have about the same cases count too where either has
    no file, or where their file has gone and this one first ran later: it was moved.
    """
    store = database.path.parent
    own_file = suite.path and path_from(store, suite.path)

    @cache
    def own_cases() -> set[str]:
        return set(map(_hash_of, suite._all_cases.cases))

    def has_same_cases(then: Json) -> bool:
        shared = own_cases().intersection(then["cases"])
        return 2 * len(shared) >= min(len(then["cases"]), len(own_cases()))

    found, has_run = [], False
    for run in Runs(database).of_suite(suite.name):
        then = run.about.get("suite")
        if then is None:  # the run does not say
            is_own = True
        elif not (own_file and then["file"]):
            is_own = has_same_cases(then)
        elif then["file"] == own_file:
            is_own = has_run = True
        else:
            is_own = not (has_run or (store / then["file"]).exists()) and has_same_cases(then)
        if is_own:
            found.append(run)
    return found


def path_from(folder: Path, path: Path) -> str:
    """Relative, so that it stays the same when a project is moved with its store."""
    try:
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    except ValueError:  # they are on two drives
        return path.resolve().as_posix()


def _hash_of(case: Case) -> str:
    return digest([case.input, as_text(case.expected)])[:8]
