"""Changes to a suite that are not saved yet."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from workbench.core.case import AllCases
from workbench.core.errors import Place
from workbench.core.variant import Variant
from workbench.files.rows import Row
from workbench.graders.base import Grader
from workbench.suite.app_config import with_turn_graders
from workbench.suite.cases import build_cases
from workbench.suite.checks import check_fields
from workbench.suite.graders import context_of
from workbench.suite.suite import Suite, altered
from workbench.util.values import Json


class Copy(NamedTuple):
    """A new variant, and the saved one whose model and params it has."""

    variant: Variant
    source: str
    model: object = None  # as it was typed, if it is another than the source's


@dataclass(frozen=True)
class Edits:
    variants: Mapping[str, Copy] = field(default_factory=dict)
    expected: Mapping[str, object] = field(default_factory=dict)  # by case id
    cases: tuple[Json, ...] = ()
    graders: tuple[Grader, ...] | None = None
    baseline: str | None = None
    removed: frozenset[str] = frozenset()  # case ids

    def applied_to(self, suite: Suite) -> Suite:
        """The edited suite. Raises InputError if an edit does not fit."""
        rows = [Row(fields, Place(path="the new case")) for fields in self.cases]
        context = context_of(suite)
        scripts = dict.fromkeys(v.script for v in suite.variants.values() if v.script)
        added = [with_turn_graders(c, scripts, context) for c in build_cases(rows, (), context)]
        cases = [
            replace(case, fields={**case.fields, "expected": self.expected[case.id]})
            if case.id in self.expected
            else case
            for case in (*suite.cases, *added)
            if case.id not in self.removed
        ]
        if rows and len({case.id for case in cases}) < len(cases):
            raise Place().error("another case has this id. Give the new one its own.")
        variants = suite.variants | {name: copy.variant for name, copy in self.variants.items()}
        for name in variants if rows else self.variants:
            check_fields(variants[name], cases)
        return altered(
            suite,
            cases=tuple(cases),
            _all_cases=AllCases(cases)
            if rows or self.expected or self.removed
            else suite._all_cases,
            variants=variants,
            graders=suite.graders if self.graders is None else self.graders,
            baseline=self.baseline if self.baseline in variants else suite.baseline,
            _names_its_baseline=suite._names_its_baseline or self.baseline in variants,
        )


def next_version(names: Collection[str]) -> str:
    numbers = [int(found[1]) for name in names if (found := re.fullmatch(r"v(\d+)", name))]
    return f"v{max(numbers, default=len(names)) + 1}"
