"""Changes to a suite that are not saved yet."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from workbench.core.case import AllCases, Case
from workbench.core.errors import Place
from workbench.core.variant import Variant
from workbench.files.rows import Row
from workbench.graders.base import Grader
from workbench.suite.app_config import script_fields, with_turn_graders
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
    """The unsaved changes to a suite. `variants` and `cases` hold only new ones."""

    variants: Mapping[str, Copy] = field(default_factory=dict)
    expected: Mapping[str, object] = field(default_factory=dict)  # by case id
    cases: tuple[Json, ...] = ()
    graders: tuple[Grader, ...] | None = None
    baseline: str | None = None
    removed: frozenset[str] = frozenset()  # case ids

    def applied_to(self, suite: Suite) -> Suite:
        """Give the edited suite. Raises InputError if an edit does not fit."""
        cases = self._edited_cases(suite)
        new_variants = {name: copy.variant for name, copy in self.variants.items()}
        variants = suite.variants | new_variants
        unchecked = variants if self.cases else new_variants  # a new case must fit every variant
        for variant in unchecked.values():
            check_fields(variant, cases)

        changes: Json = {"cases": tuple(cases), "variants": variants}
        if self.cases or self.expected or self.removed:
            changes["_all_cases"] = AllCases(cases)
        if self.graders is not None:
            changes["graders"] = self.graders
        if self.baseline in variants:
            changes["baseline"] = self.baseline
            changes["_names_its_baseline"] = True
        return altered(suite, **changes)

    def _edited_cases(self, suite: Suite) -> list[Case]:
        cases = []
        for case in (*suite.cases, *self._new_cases(suite)):
            if case.id in self.removed:
                continue
            if case.id in self.expected:
                fields = {**case.fields, "expected": self.expected[case.id]}
                cases.append(replace(case, fields=fields))
            else:
                cases.append(case)
        if self.cases and len({case.id for case in cases}) < len(cases):
            raise Place().error("another case has this id. Give the new one its own.")
        return cases

    def _new_cases(self, suite: Suite) -> list[Case]:
        rows = [Row(fields, Place(path="the new case")) for fields in self.cases]
        context = context_of(suite)
        scripts = script_fields(suite.variants.values())
        cases = build_cases(rows, outputs=(), context=context)
        return [with_turn_graders(case, scripts, context) for case in cases]


def next_version(names: Collection[str]) -> str:
    """Name the next variant: v4 after v3, or after three variants that are not numbered."""
    numbers = []
    for name in names:
        if match := re.fullmatch(r"v(\d+)", name):
            numbers.append(int(match[1]))
    return f"v{max(numbers, default=len(names)) + 1}"
