"""Hashes that tell whether cases or graders have changed. Users' baselines hold them."""

import json
from collections.abc import Iterable
from contextlib import suppress

from workbench.core.case import DESCRIPTIVE
from workbench.core.errors import InputError
from workbench.graders.base import Grader
from workbench.suite.graders import all_graders
from workbench.suite.suite import Suite, recorded_fields
from workbench.usercode.calling import function_name
from workbench.util.values import as_text, digest, fold

_EXPECTATIONS = {"expected", "threshold", "expected_keywords", "expected_not"}


def case_hashes(suite: Suite) -> dict[str, str]:
    """A hash of what each case asks and expects, without its tags or recorded outputs."""
    skipped = (DESCRIPTIVE - _EXPECTATIONS) | recorded_fields(suite)
    hashes = {}
    for case in suite.cases:
        parts = sorted(
            (fold(name), text)
            for name, value in case.fields.items()
            if fold(name) not in skipped and (text := as_text(value))
        )
        if suite._attach.fields:
            with suppress(InputError):  # of a past run's case, whose file has gone
                parts.append(("attachments", " ".join(f.key for f in suite._attach.of(case))))
        if case.graders:
            parts.append(("graders", described(case.graders)))
        hashes[case.id] = digest(parts)[:12]
    return hashes


def graders_hash(suite: Suite) -> str:
    return digest(described(suite.graders or ()))[:12]


def grader_workings(suite: Suite) -> dict[str, str]:
    """What decides grades besides the graders' options, such as "the code of checks.py:polite"."""
    found: dict[str, set[str]] = {}
    for grader in {id(grader): grader for grader in all_graders(suite)}.values():
        for part, state in grader.workings():
            found.setdefault(part, set()).add(state)
    return {part: " ".join(sorted(states)) for part, states in sorted(found.items())}


def described(graders: Iterable[Grader]) -> str:
    """The graders' options as text, in which a function stands by its name."""
    specs = [grader.spec() for grader in graders]
    return json.dumps(specs, default=lambda v: function_name(v) if callable(v) else as_text(v))
