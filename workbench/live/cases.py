"""What a user can do to a session's cases. Each action is one step to undo."""

from collections.abc import Collection, Mapping, Sequence

from workbench.core.case import Case, inputs_of
from workbench.core.errors import InputError
from workbench.live.case_form import (
    ABOUT_A_CASE,
    case_fields,
    neighbours_by_id,
    text_of,
    typed_case,
    typed_text,
    with_text,
)
from workbench.live.case_validation import LONGEST_TITLE, check_new_case
from workbench.live.draft import CaseEdit, Draft, Touched
from workbench.live.messages import on_screen, worded_for_screen
from workbench.live.pasting import pasted_rows
from workbench.live.session import Session
from workbench.live.state import State
from workbench.suite.case_files import check_rewritable
from workbench.suite.case_names import title
from workbench.util.lists import listed_values
from workbench.util.values import Json

_GONE = "that case has changed on disk. Pick it again."


def texts_of(state: State, case_id: str) -> dict[str, str]:
    """Give what a case's form shows for each field that can be edited, valid or not."""
    fields = state.draft.added.get(case_id) or _saved_cases(state, [case_id])[0].fields
    inputs, outputs = case_fields(state.saved)
    names = dict.fromkeys([*inputs, *inputs_of(fields), *outputs, *ABOUT_A_CASE])
    edit = state.draft.cases.get(case_id)
    return {
        name: typed_text(fields, edit, name) for name in [*names, *(edit.typed if edit else ())]
    }


def set_field(session: Session, case_id: str, field: str, text: str) -> None:
    """Type in one field of a saved or added case. Raises InputError if its file cannot change."""
    draft = _with_field(session.editing, field, {case_id: text})
    session.edit(draft, f"case {case_id} {field}")


def set_fields(session: Session, field: str, texts: Mapping[str, str]) -> None:
    """Set one field of several cases, such as their tags. `texts` goes by the cases' ids."""
    session.edit(_with_field(session.editing, field, texts))


def set_tag(session: Session, case_ids: Collection[str], tag: str, *, on: bool) -> None:
    """Put a tag on some cases, or take it off them."""
    draft = session.editing.draft
    tag = tag.strip()
    if not tag:
        raise InputError("the tag is empty. Type one first.")
    fields = {case.id: case.fields for case in session.editing.saved.cases} | draft.added
    texts = {}
    for case_id in case_ids:
        tags = listed_values(typed_text(fields[case_id], draft.cases.get(case_id), "tags"))
        if on != (tag in tags):
            changed = [*tags, tag] if on else [other for other in tags if other != tag]
            texts[case_id] = text_of({"tags": changed}, "tags")
    set_fields(session, "tags", texts)


def remove(session: Session, case_ids: Collection[str]) -> None:
    """Remove saved or added cases. Raises InputError if the file of one cannot be rewritten."""
    state = session.editing
    gone = set(case_ids)
    everyday = (case for case in state.suite.cases if case.split == "dev" and not case.retired)
    if all(case.id in gone for case in everyday):
        raise InputError("a suite needs a case. Keep at least one.")
    edits = _edits_for(state, _saved_cases(state, gone - state.draft.added.keys()))
    removed = {case_id: edit.but(typed={}, removed=True) for case_id, edit in edits.items()}
    added = {case_id: case for case_id, case in state.draft.added.items() if case_id not in gone}
    session.edit(state.draft.but(cases=state.draft.cases | removed, added=added))


def add(session: Session, rows: Sequence[Mapping[str, str]]) -> list[str]:
    """Add cases, each given as texts by field, and give their ids. A misfit adds none of them."""
    draft, case_ids = _with_added(session.editing, rows)
    session.edit(draft)
    return case_ids


def paste(
    session: Session, text: str, columns: Sequence[str] = (), has_header: bool | None = None
) -> list[str]:
    """Add the cases in a spreadsheet's rows. `columns` has the field of each of its columns."""
    return add(session, pasted_rows(text, session.editing.saved, columns, has_header=has_header))


def type_new(session: Session, field: str, text: str) -> None:
    """Type in the form of a case that is not added yet."""
    session.edit(session.editing.draft.put("new_case", field, text or None), f"new case {field}")


def add_typed(session: Session) -> str:
    """Add the case in that form, and give its id. The form keeps its tags and priority."""
    typed = session.editing.draft.new_case
    draft, [case_id] = _with_added(session.editing, [typed])
    kept = {name: text for name, text in typed.items() if name in ("tags", "priority")}
    session.edit(draft.but(new_case=kept))
    return case_id


def _saved_cases(state: State, case_ids: Collection[str]) -> list[Case]:
    cases = [case for case in state.saved.cases if case.id in case_ids]
    if len(cases) < len(case_ids):
        raise InputError(_GONE)
    return cases


def _edits_for(state: State, cases: Sequence[Case]) -> dict[str, CaseEdit]:
    """Give the draft's edit of each case, or an empty one if its file could take that."""
    edits = {case.id: state.draft.cases[case.id] for case in cases if case.id in state.draft.cases}
    untouched = [case for case in cases if case.id not in edits]
    if not untouched:
        return edits
    with worded_for_screen(state.saved):
        check_rewritable(state.saved, untouched)
    neighbours = neighbours_by_id(state.saved, {case.id for case in untouched})
    for case in untouched:
        edits[case.id] = CaseEdit(title=title(case)[:LONGEST_TITLE], between=neighbours[case.id])
    return edits


def _with_field(state: State, field: str, texts: Mapping[str, str]) -> Draft:
    is_input = field not in ABOUT_A_CASE
    if is_input and not inputs_of({field: None}):
        raise InputError(f"a case's {field} cannot be edited here. Change it in the case's file.")
    added = dict(state.draft.added)
    for case_id in added.keys() & texts.keys():
        if is_input:
            added[case_id] = added[case_id] | {field: texts[case_id]}
        else:
            added[case_id] = with_text(added[case_id], field, texts[case_id])
    cases = _saved_cases(state, texts.keys() - added.keys())
    edits = _edits_for(state, cases)
    for case in cases:
        edit = edits[case.id]
        touched = edit.typed.get(field) or Touched(was=text_of(case.fields, field), now="")
        edits[case.id] = edit.but(typed=edit.typed | {field: touched.but(now=texts[case.id])})
    return state.draft.but(added=added, cases=state.draft.cases | edits)


def _with_added(state: State, rows: Sequence[Mapping[str, str]]) -> tuple[Draft, list[str]]:
    taken = {case.id for case in state.saved.cases} | state.draft.added.keys()
    added = {}
    for number, row in enumerate(rows, 1):
        try:
            case = _new_case(row, state, taken)
        except InputError as error:
            where = f"row {number}: " if len(rows) > 1 else ""
            raise InputError(where + on_screen(error, state.saved)) from None
        case_id = case["id"] if row.get("id", "").strip() else case.pop("id")
        added[case_id] = case
        taken.add(case_id)
    return state.draft.but(added=state.draft.added | added), list(added)


def _new_case(row: Mapping[str, str], state: State, taken: Collection[str]) -> Json:
    case = typed_case(row, state.saved)
    _, outputs = case_fields(state.saved)
    for name in outputs:
        if name not in case:
            raise InputError(
                f"a recorded variant cannot answer a new case. Type its answer into {name}."
            )
    if case["id"] in taken and row.get("id", "").strip():
        raise InputError("another case has this id. Give the new case a different id.")
    first_id = case["id"]
    number = 1
    while case["id"] in taken:
        number += 1
        case["id"] = f"{first_id}-{number}"
    check_new_case(case, state.suite)
    return case
