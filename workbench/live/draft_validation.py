"""What a draft comes to on the suite as it is saved: edits that fit, and problems."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from workbench.core.case import Case, with_fields
from workbench.core.errors import InputError, Place
from workbench.files.tables import parse_json
from workbench.graders.base import Grader
from workbench.live.draft import CaseEdit, Draft
from workbench.live.grader_form import grader_from, keyed
from workbench.live.variant_form import variant_from
from workbench.suite.case_names import title
from workbench.suite.edits import Copy, Edits
from workbench.suite.graders import graders_for
from workbench.suite.hashes import described
from workbench.suite.suite import Suite, altered
from workbench.util.values import Json, as_text, quote

Part = Literal["variants", "graders", "cases", "added", "draft"]


class Problem(NamedTuple):
    """Why an entry of a draft cannot be used. It blocks Run and Save."""

    part: Part
    key: str
    about: str  # the entry, in words
    message: str
    field: str = ""  # of the entry's form, if one is at fault
    is_conflict: bool = False  # with a change on disk, which the entry could overrule

    def __str__(self) -> str:
        if self.field:
            return f"{self.about}, {self.field}: {self.message}"
        return f"{self.about}: {self.message}"


class Resolved(NamedTuple):
    """A draft applied to a suite. An entry with a problem is in neither `edits` nor `suite`."""

    suite: Suite
    edits: Edits
    graders: dict[str, Grader]  # by key
    problems: list[Problem]


class _ChangeOnDisk(NamedTuple):
    """What has become of an edited case in its file."""

    message: str
    can_overrule: bool = True


def resolve(draft: Draft, saved: Suite) -> Resolved:
    """Apply the valid entries of a draft to the saved suite, and list the others' problems."""
    problems: list[Problem] = []  # each step below adds those that it finds
    graders = _resolve_graders(draft, saved, problems)
    graders_changed = described(graders.values()) != described(keyed(saved).values())
    edits = Edits(variants=_resolve_variants(draft, saved, problems))
    if graders_changed:
        edits = replace(edits, graders=tuple(graders.values()))
    if draft.baseline in saved.variants or draft.baseline in edits.variants:
        edits = replace(edits, baseline=draft.baseline)
    if draft.cases or draft.added:
        edits = _with_cases(edits, draft, saved, problems=problems)
    suite = saved if edits == Edits() else edits.applied_to(saved)
    return Resolved(suite=suite, edits=edits, graders=graders, problems=problems)


def _resolve_graders(draft: Draft, saved: Suite, problems: list[Problem]) -> dict[str, Grader]:
    graders = keyed(saved)
    if not draft.graders:
        return graders
    unedited_cases = [
        case for case in saved.cases if not case.retired and case.id not in draft.cases
    ]
    for key, form in draft.graders.items():
        about = f"The grader {form.base.get('name') or form.base['type']}"
        problem = partial(Problem, "graders", key, about)
        if not form.is_new and key not in graders:
            gone = "it has been changed or removed on disk since you edited it."
            problems.append(problem(gone, is_conflict=not form.removed))
        elif form.removed:
            del graders[key]
        else:
            base = form.base if form.is_new else graders[key].spec()
            built = grader_from(base, form.typed, saved, cases=unedited_cases)
            if isinstance(built, Grader):
                graders[key] = built
            else:
                problems += [problem(message, field=field) for field, message in built.items()]
    return graders


def _resolve_variants(draft: Draft, saved: Suite, problems: list[Problem]) -> dict[str, Copy]:
    copies = {}
    for name, form in draft.variants.items():
        problem = partial(Problem, "variants", key=name, about=name)
        source = saved.variants.get(form.source)
        if source is None or source.recorded is not None:
            gone = f"it was made from {form.source}, which is gone from the suite."
            problems.append(problem(message=gone, is_conflict=fallback_source(saved) is not None))
            continue
        built = variant_from(form.fields, source, name, suite=saved)
        if isinstance(built, Copy):
            copies[name] = built
        else:
            problems += [problem(message=message, field=field) for field, message in built.items()]
    return copies


def fallback_source(saved: Suite) -> str | None:
    """Name the variant that replaces a draft's lost source: the last that is not recorded."""
    for name, variant in reversed(saved.variants.items()):
        if variant.recorded is None:
            return name
    return None


def _with_cases(edits: Edits, draft: Draft, saved: Suite, problems: list[Problem]) -> Edits:
    """Add the draft's edits of cases, which must fit the suite as the other edits leave it."""
    saved_cases = {case.id: case for case in saved.cases}
    suite = edits.applied_to(saved)
    expected = {}
    removed = set()
    for case_id, edit in draft.cases.items():
        problem = partial(Problem, "cases", case_id, f"The case {quote(edit.title, 40)}")
        if change := _change_on_disk(edit, saved_cases.get(case_id), saved):
            problems.append(problem(change.message, is_conflict=change.can_overrule))
        elif edit.expected is None:
            removed.add(case_id)
        else:
            try:
                expected[case_id] = _read_expected(edit.expected, saved_cases[case_id], suite)
            except InputError as error:
                problems.append(problem(str(error), field="expected"))

    added = []
    for case_id, fields in draft.added.items():
        try:
            if case_id in saved_cases:
                raise InputError("another case has this id.")
            _check_new_case(fields, suite)
            added.append(fields)
        except InputError as error:
            about = f"The new case {case_id}"
            problems.append(Problem("added", case_id, about, message=str(error)))
    return replace(edits, expected=expected, cases=tuple(added), removed=frozenset(removed))


def _change_on_disk(edit: CaseEdit, case: Case | None, saved: Suite) -> _ChangeOnDisk | None:
    """Compare a case with how it looked when it was edited. `case` is None if its id is gone."""
    if case is None:
        other = in_its_place(edit, saved)
        if other is None:
            return _ChangeOnDisk("it is gone from the suite.", can_overrule=False)
        row = quote(title(other), 40)
        return _ChangeOnDisk(f"it has changed on disk, and its row now has {row}.")
    if title(case)[:200] != edit.title:
        return _ChangeOnDisk(f"it has changed on disk, to {quote(title(case), 40)}.")
    on_disk = as_text(case.expected)
    if on_disk not in (edit.was, edit.expected):
        return _ChangeOnDisk(f"its expected value has become {quote(on_disk, 40)} on disk.")
    return None


def in_its_place(edit: CaseEdit, saved: Suite) -> Case | None:
    """Give the case that is now in the row where the edited one was, if there is one."""
    return next((case for case in saved.cases if place_of(case) == edit.place), None)


def place_of(case: Case) -> str:
    """Say where a case is written, without the folder of its file."""
    return str(case.place._replace(file=Path(case.place.file).name))


def _read_expected(text: str, case: Case, suite: Suite) -> object:
    """Read a typed expected value. Raises InputError if the case's graders cannot use it."""
    value: object = text
    if isinstance(case.expected, list | dict):
        value = parse_json(text, Place())
    graders_for(with_fields(case, expected=value), suite)
    return value


def _check_new_case(fields: Json, suite: Suite) -> None:
    """Raise InputError unless these fields make a case that the suite can grade."""
    with_only_it = Edits(cases=(fields,)).applied_to(altered(suite, cases=()))
    graders_for(with_only_it.cases[0], suite)
