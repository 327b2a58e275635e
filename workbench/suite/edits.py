"""Changes to a suite that are not saved yet."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from workbench.core.case import AllCases, Case
from workbench.core.errors import InputError, Place
from workbench.core.variant import Variant
from workbench.files.rows import Row
from workbench.graders import build_grader
from workbench.graders.base import Context, Grader
from workbench.graders.judging import Judge
from workbench.suite.app_config import script_fields, with_turn_graders
from workbench.suite.cases import build_case, build_cases
from workbench.suite.changed_variants import Copy, changed_like, entry_name, under_entry
from workbench.suite.checks import check_fields
from workbench.suite.graders import all_graders, context_of
from workbench.suite.suite import Suite, altered, recorded_fields
from workbench.util.values import Json, Plain, as_typed

__all__ = ["Copy", "Edits", "JudgeEdit", "corrected_case", "next_version", "with_judge"]


class JudgeEdit(NamedTuple):
    """A suite's next judge, and how it was typed. Both are None if it is to have none."""

    judge: Judge | None
    typed: object


@dataclass(frozen=True)
class Edits:
    """The unsaved changes to a suite. `variants` and `cases` hold only new ones."""

    variants: Mapping[str, Copy] = field(default_factory=dict)
    corrected: Mapping[str, Json] = field(default_factory=dict)  # the changed fields, by case id
    cases: tuple[Json, ...] = ()
    graders: tuple[Grader, ...] | None = None
    baseline: str | None = None  # by the name that it has after these edits
    removed: frozenset[str] = frozenset()  # case ids
    made_up_ids: frozenset[str] = frozenset()  # of the new cases that nobody gave an id
    judge: JudgeEdit | None = None
    # These three go by the name that an entry of `variants` is saved under.
    changed: Mapping[str, Copy] = field(default_factory=dict)
    renamed: Mapping[str, str] = field(default_factory=dict)
    removed_variants: frozenset[str] = frozenset()

    def applied_to(self, suite: Suite) -> Suite:
        """Give the edited suite. Raises InputError if an edit does not fit."""
        cases = self._edited_cases(suite)
        kept = self.kept_variants(suite)
        new = {name: copy.variant for name, copy in self.variants.items()}
        variants = {variant.name: variant for variant in kept.values()} | new
        if not variants:
            raise InputError("a suite needs a variant. Keep at least one.")
        unchecked = [copy.variant for copy in (*self.variants.values(), *self.changed.values())]
        for variant in variants.values() if self.cases else unchecked:
            check_fields(variant, cases)  # a new case must fit every variant

        changes: Json = {"cases": tuple(cases), "variants": variants}
        if self.cases or self.corrected or self.removed:
            changes["_all_cases"] = AllCases(cases)
        if self.graders is not None:
            changes["graders"] = self.graders
        if self.baseline in variants:
            changes["baseline"] = self.baseline
            changes["_names_its_baseline"] = True
        elif suite.baseline in kept:
            changes["baseline"] = kept[suite.baseline].name
        else:
            changes["baseline"] = next(iter(variants))
        edited = altered(suite, **changes)
        if self.judge is None:
            return edited
        return with_judge(edited, self.judge.judge)

    def without_needless_ids(self, suite: Suite) -> Edits:
        """Leave out each made-up id, unless the last file has ids or a twin could lose its own."""
        last_file = suite.cases[-1].place.file
        neighbours = (case for case in suite.cases if case.place.file == last_file)
        if not self.made_up_ids or any("id" in case.fields for case in neighbours):
            return self
        bare = [
            {name: value for name, value in fields.items() if name != "id"}
            if fields["id"] in self.made_up_ids
            else fields
            for fields in self.cases
        ]
        derived_ids = {case.id for case in _new_cases(bare, suite)}
        if any(case.id in derived_ids for case in suite.cases):
            return self
        return replace(self, cases=tuple(bare))

    def kept_variants(self, suite: Suite) -> dict[str, Variant]:
        """Give what becomes of each saved variant that stays, by its saved name."""
        kept = {}
        for name, variant in suite.variants.items():
            entry = entry_name(variant)
            if entry in self.removed_variants:
                continue
            if copy := self.changed.get(entry):
                variant = changed_like(variant, suite.variant(copy.source), copy)
            kept[name] = under_entry(variant, self.renamed.get(entry, entry))
        return kept

    def _edited_cases(self, suite: Suite) -> list[Case]:
        cases = []
        for case in (*suite.cases, *_new_cases(self.cases, suite)):
            if case.id in self.removed:
                continue
            if case.id in self.corrected:
                cases.append(corrected_case(case, self.corrected[case.id], suite))
            else:
                cases.append(case)
        if self.cases and len({case.id for case in cases}) < len(cases):
            raise Place().error("another case has this id. Give the new one its own.")
        return cases


def _new_cases(added: Sequence[Json], suite: Suite) -> list[Case]:
    rows = [Row(fields, Place(path="the new case")) for fields in added]
    context = context_of(suite)
    scripts = script_fields(suite.variants.values())
    cases = build_cases(rows, outputs=recorded_fields(suite), context=context)
    return [with_turn_graders(case, scripts, context) for case in cases]


def corrected_case(case: Case, changes: Json, suite: Suite) -> Case:
    """Give a case with other values in some fields. It keeps its id until it is read again."""
    context = context_of(suite)
    fields = {**case.fields, **{name: as_typed(value) for name, value in changes.items()}}
    settings = {name: fields.get(name) for name in ("tags", "category", "priority")}
    read = build_case(Row(settings, case.place), context, from_table=case.from_table)
    unquoted = [name for name in case.unquoted if name not in changes]
    unquoted += [name for name, value in changes.items() if isinstance(value, Plain)]
    case = replace(case, fields=fields, tags=read.tags, priority=read.priority, unquoted=unquoted)
    return _with_turn_graders_again(case, suite, context)


def _with_turn_graders_again(case: Case, suite: Suite, context: Context) -> Case:
    own = tuple(grader for grader in case.graders if not grader.from_script)
    scripts = script_fields(suite.variants.values())
    return with_turn_graders(replace(case, graders=own), scripts, context)


def with_judge(suite: Suite, judge: Judge | None) -> Suite:
    """Give the suite with another judge, which each grader that asked the old one now asks."""
    judged = altered(suite, judge=judge)

    def asks_old_judge(grader: Grader) -> bool:
        return suite.judge is not None and any(part.judge is suite.judge for part in grader.parts)

    asking = {id(grader): grader for grader in all_graders(suite) if asks_old_judge(grader)}
    if not asking:
        return judged
    if judge is None:
        label = next(iter(asking.values())).label
        raise InputError(
            f"the grader {label} needs a judge. Keep the judge, or remove that grader first."
        )
    context = context_of(judged)
    rebuilt = {
        key: build_grader(grader.spec(), Place(), context)
        for key, grader in asking.items()
        if not grader.from_script
    }

    def asking_new_judge(graders: tuple[Grader, ...]) -> tuple[Grader, ...]:
        return tuple(rebuilt.get(id(grader), grader) for grader in graders)

    cases = []
    for case in suite.cases:
        if any(id(grader) in asking for grader in case.graders):
            case = replace(case, graders=asking_new_judge(case.graders))
            case = _with_turn_graders_again(case, suite, context)
        cases.append(case)
    graders = suite.graders and asking_new_judge(suite.graders)
    return altered(judged, graders=graders, cases=tuple(cases), _all_cases=AllCases(cases))


def next_version(names: Collection[str]) -> str:
    """Name the next variant: v4 after v3, or after three variants that are not numbered."""
    numbers = []
    for name in names:
        if match := re.fullmatch(r"v(\d+)", name):
            numbers.append(int(match[1]))
    return f"v{max(numbers, default=len(names)) + 1}"
