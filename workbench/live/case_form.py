"""A case as the texts of a form, and back."""

from collections.abc import Collection, Mapping
from typing import Any

from workbench.core.case import PRIORITIES, Case, inputs_of
from workbench.core.errors import InputError, Place, suggest
from workbench.files.tables import parse_json
from workbench.live.draft import CaseEdit
from workbench.suite.cases import hash_of_inputs
from workbench.suite.suite import Suite, recorded_fields
from workbench.util.lists import listed_values
from workbench.util.values import Json, Plain, as_data, as_text, fold, quote

ABOUT_A_CASE = ("expected", "tags", "priority", "name")  # what can be edited besides the inputs


def case_fields(saved: Suite) -> tuple[list[str], list[str]]:
    """Name a new case's inputs, and the outputs that recorded variants need of it."""
    recorded = recorded_fields(saved)
    names = dict.fromkeys(name for case in saved.cases[:100] for name in case.fields)
    inputs = list(inputs_of(names, recorded))
    outputs = [name for name in names if fold(name) in recorded]
    return inputs, outputs


def text_of(fields: Mapping[str, Any], name: str) -> str:
    """Give what the form shows for one of a case's fields."""
    value = fields.get(name)
    if name == "priority":
        return fold(as_text(value)) or "medium"
    if name != "tags":
        return as_text(value)
    tags = listed_values(value)
    joined = ", ".join(tags)
    return joined if listed_values(joined) == tags else as_text(tags)


def typed_text(fields: Mapping[str, Any], edit: CaseEdit | None, name: str) -> str:
    """Give a field's text as it was typed, valid or not, or else as the case has it."""
    if edit and name in edit.typed:
        return str(edit.typed[name].now)
    return text_of(fields, name)


def value_of(text: str, name: str, case: Case) -> object:
    """Read a typed field as the same kind of value as the case has. Raises InputError."""
    old = case.fields.get(name)
    if name == "tags":
        return listed_values(text)
    if name == "priority" and text not in PRIORITIES:
        raise InputError(f"a priority cannot be {quote(text)}. {suggest(text, PRIORITIES)}")
    if isinstance(old, list | dict) and text.strip():
        return parse_json(text, Place())
    if name == "expected":
        return text
    data = as_data(Plain(text))
    if isinstance(old, int | float):
        return data
    if name in case.unquoted and not isinstance(as_data(Plain(old)), str):
        return Plain(text)
    return text


def typed_case(typed: Mapping[str, str], saved: Suite) -> Json:
    """Give the fields of a new case. Raises InputError if it has no input."""
    input_names, output_names = case_fields(saved)
    inputs = {name: typed.get(name, "") for name in input_names}
    if not any(text.strip() for text in inputs.values()):
        raise InputError("the new case is empty. Give it an input.")
    case_id = typed.get("id", "").strip() or hash_of_inputs(Case("", inputs), outputs=())
    case: Json = {"id": case_id, **inputs}
    for name in (*output_names, *ABOUT_A_CASE, "split"):
        case = with_text(case, name, typed.get(name, ""))
    return case


def with_text(case: Json, name: str, text: str) -> Json:
    """Set a field of a new case that it may also lack. An empty text takes it away."""
    others = {other: value for other, value in case.items() if other != name}
    if not text.strip() or (name == "priority" and text == "medium"):
        return others
    return case | {name: listed_values(text) if name == "tags" else text}


def neighbours_by_id(saved: Suite, case_ids: Collection[str]) -> dict[str, list[str]]:
    """Give the ids of the cases before and after each of these. At either end, an id is empty."""
    ids = ["", *(case.id for case in saved.cases), ""]
    return {
        case_id: [before, after]
        for before, case_id, after in zip(ids, ids[1:-1], ids[2:], strict=False)
        if case_id in case_ids
    }


def in_its_row(edit: CaseEdit, saved: Suite) -> Case | None:
    """Give the case that now stands between the same two as the edited one did, if there is one."""
    by_id = {case.id: case for case in saved.cases}
    for case_id, neighbours in neighbours_by_id(saved, by_id).items():
        if neighbours == edit.between:
            return by_id[case_id]
    return None
