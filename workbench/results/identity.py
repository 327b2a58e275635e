"""Which of a store's runs are a suite's own. Two suites may have one name, or none."""

import os
from functools import cache
from pathlib import Path

from workbench.core.case import Case
from workbench.store import Database, RunRecord, Runs
from workbench.suite.suite import Suite
from workbench.util.values import Json, as_text, digest

_SAMPLE_SIZE = 32  # cases that a run is recognised by


def identity_of(suite: Suite, database: Database) -> Json:
    """Give what a run keeps of its suite: its file, and hashes of some of its cases."""
    cases = suite._all_cases.cases
    stride = max(len(cases) // _SAMPLE_SIZE, 1)
    hashes = {_hash_of(case) for case in cases[::stride]}
    return {"file": _file_of(suite, database), "cases": sorted(hashes)}


def runs_of(suite: Suite, database: Database) -> list[RunRecord]:
    """Give the runs under the suite's name that are its own, oldest first.

    Those are the runs of its file. Runs that have about the same cases count too where either has
    no file, or where their file has gone and this one first ran later: it was moved.
    """
    store_folder = database.path.parent
    suite_file = _file_of(suite, database)

    @cache
    def case_hashes() -> set[str]:
        return {_hash_of(case) for case in suite._all_cases.cases}

    def has_same_cases(identity: Json) -> bool:
        """Tell whether at least half of the smaller set of cases is in the other."""
        shared = case_hashes().intersection(identity["cases"])
        return 2 * len(shared) >= min(len(identity["cases"]), len(case_hashes()))

    runs = []
    file_has_run = False
    for run in Runs(database).of_suite(suite.name):
        identity = run.about.get("suite")
        if identity is None:  # the run does not say
            belongs = True
        elif not suite_file or not identity["file"]:
            belongs = has_same_cases(identity)
        elif identity["file"] == suite_file:
            belongs = True
            file_has_run = True
        else:
            may_have_moved = not file_has_run and not (store_folder / identity["file"]).exists()
            belongs = may_have_moved and has_same_cases(identity)
        if belongs:
            runs.append(run)
    return runs


def path_from(folder: Path, path: Path) -> str:
    """Give a relative path, which stays the same when a project is moved with its store."""
    try:
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    except ValueError:  # they are on two drives
        return path.resolve().as_posix()


def _file_of(suite: Suite, database: Database) -> str | None:
    if suite.path is None:
        return None
    return path_from(database.path.parent, suite.path)


def _hash_of(case: Case) -> str:
    return digest([case.input, as_text(case.expected)])[:8]
