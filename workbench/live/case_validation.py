"""What a draft's cases come to on the saved suite: edits that fit, and problems."""

from contextlib import suppress
from dataclasses import replace

from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.live.case_form import in_its_row, text_of, value_of
from workbench.live.disk_changes import disk_lines
from workbench.live.draft import CaseEdit, Draft
from workbench.live.problems import Problem
from workbench.suite.case_names import title
from workbench.suite.checks import check_fields
from workbench.suite.edits import Edits, corrected_case
from workbench.suite.graders import graders_for
from workbench.suite.suite import Suite, altered
from workbench.util.values import Json, quote

LONGEST_TITLE = 200


def with_cases(edits: Edits, draft: Draft, saved: Suite, problems: list[Problem]) -> Edits:
    """Add the draft's edits of cases, which must fit the suite as the other edits leave it."""
    suite = edits.applied_to(saved)
    by_id = {case.id: case for case in suite.cases}
    corrected = {}
    removed = set()
    for case_id, edit in draft.cases.items():
        about = Problem("cases", case_id, f"The case {quote(edit.title, 40)}", message="")
        case = by_id.get(case_id)
        if conflict := _conflict(edit, case, saved, about=about):
            problems.append(conflict)
        elif edit.removed:
            removed.add(case_id)
        elif changes := _changes(edit, by_id[case_id], suite, about=about, problems=problems):
            corrected[case_id] = changes

    added = []
    for case_id, typed in draft.added.items():
        fields = {"id": case_id} | typed
        try:
            if case_id in by_id and case_id not in removed:
                raise InputError("another case has this id.")
            check_new_case(fields, suite)
            added.append(fields)
        except InputError as error:
            name = f"The new case {quote(title(Case(case_id, fields)), 40)}"
            problems.append(Problem("added", case_id, name, message=str(error)))
    return replace(
        edits,
        corrected=corrected,
        cases=tuple(added),
        removed=frozenset(removed),
        made_up_ids=frozenset(key for key, typed in draft.added.items() if "id" not in typed),
    )


def check_new_case(fields: Json, suite: Suite) -> None:
    """Raise InputError unless these fields make a case that the suite can grade."""
    with_only_it = Edits(cases=(fields,)).applied_to(altered(suite, cases=()))
    graders_for(with_only_it.cases[0], suite)


def _conflict(edit: CaseEdit, case: Case | None, saved: Suite, *, about: Problem) -> Problem | None:
    """Compare a case with how it looked when it was edited. `case` is None if its id is gone."""
    conflict = about._replace(is_conflict=True)
    if case is None:
        other = in_its_row(edit, saved)
        if other is None:
            return about._replace(message="it was removed from its file after you edited it.")
        row = quote(title(other), 40)
        message = f"it has changed on disk. Its row now holds the case {row}."
        return conflict._replace(message=message, on_disk=disk_lines(edit.title, title(other)))
    if title(case)[:LONGEST_TITLE] != edit.title:
        message = f"it has changed on disk, to {quote(title(case), 40)}."
        return conflict._replace(message=message, on_disk=disk_lines(edit.title, title(case)))
    for name, touched in edit.typed.items():
        on_disk = text_of(case.fields, name)
        if on_disk != touched.was:
            message = f"it was changed on disk to {quote(on_disk, 40)}."
            lines = disk_lines(touched.was, on_disk)
            return conflict._replace(message=message, field=name, on_disk=lines)
    return None


def _changes(
    edit: CaseEdit, case: Case, suite: Suite, *, about: Problem, problems: list[Problem]
) -> Json:
    """Read a case's typed fields, and give those that are valid."""

    def read(names: list[str]) -> Json:
        changes = {name: value_of(edit.typed[name].now, name, case) for name in names}
        corrected = corrected_case(case, changes, suite)
        graders_for(corrected, suite)
        others = [other for other in suite.cases[:2] if other is not case]
        for variant in suite.variants.values():
            check_fields(variant, [corrected, *others])
        return changes

    with suppress(InputError):  # since two fields may fit only together
        return read(list(edit.typed))
    valid: Json = {}
    for name in edit.typed:
        try:
            valid = read([*valid, name])
        except InputError as error:
            message = str(error).removeprefix(f"{case.place}: ")
            problems.append(about._replace(message=message, field=name))
    return valid
