"""Hashes that tell whether cases or graders have changed. Users' baselines hold them."""

import json
from collections.abc import Collection, Iterable
from contextlib import suppress

from workbench.core.case import DESCRIPTIVE, Case
from workbench.core.errors import InputError
from workbench.graders.base import Grader
from workbench.suite.graders import distinct_graders
from workbench.suite.suite import Suite, recorded_fields
from workbench.usercode.calling import function_name
from workbench.util.values import as_text, digest, fold

_EXPECTATIONS = {"expected", "threshold", "expected_keywords", "expected_not"}


def case_hashes(suite: Suite) -> dict[str, str]:
    """Hash what each case asks and expects, without its tags or recorded outputs, by case id."""
    skipped = (DESCRIPTIVE - _EXPECTATIONS) | recorded_fields(suite)
    return {case.id: _case_hash(case, suite, skipped) for case in suite.cases}


def _case_hash(case: Case, suite: Suite, skipped_fields: Collection[str]) -> str:
    parts = []
    for name, value in case.fields.items():
        if fold(name) in skipped_fields:
            continue
        if text := as_text(value):
            parts.append((fold(name), text))
    parts.sort()
    if suite._attach.fields:
        with suppress(InputError):  # of a past run's case, whose file has gone
            parts.append(("attachments", " ".join(file.key for file in suite._attach.of(case))))
    if case.graders:
        parts.append(("graders", described(case.graders)))
    return digest(parts)[:12]


def graders_hash(suite: Suite) -> str:
    """Hash the options of the suite's graders, without those of single cases."""
    return digest(described(suite.graders or ()))[:12]


def grader_workings(suite: Suite) -> dict[str, str]:
    """Give the state of each thing that decides grades besides the graders' options.

    Such a thing has a name like "the code of checks.py:polite".
    """
    states_by_part: dict[str, set[str]] = {}
    for grader in distinct_graders(suite):
        workings = list(grader.workings())
        for member in grader.parts:
            workings += member.case_workings(suite._all_cases.cases)
        for part, state in workings:
            states_by_part.setdefault(part, set()).add(state)
    return {part: " ".join(sorted(states)) for part, states in sorted(states_by_part.items())}


def described(graders: Iterable[Grader]) -> str:
    """Give the graders' options as text, in which a function stands by its name."""
    specs = [grader.spec() for grader in graders]
    return json.dumps(specs, default=_name_or_text)


def _name_or_text(value: object) -> str:
    if callable(value):
        return function_name(value)
    return as_text(value)
