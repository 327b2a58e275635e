"""The properties of a JSON Schema as the rows of a table. A key that no column shows is kept."""

import csv
import io
from collections.abc import Callable, Mapping
from typing import Any

from workbench.core.errors import InputError
from workbench.files.yaml_edit import meaning
from workbench.util.values import Json, Plain, as_data, as_text

_ITEMS = {"type": "string"}  # of a new list, since an API refuses one that does not say


def rows_of(schema: object) -> list[Json] | None:
    """Give a row for each property, or None if the schema is not that of an object."""
    if not isinstance(schema, dict) or schema.get("type", "object") != "object":
        return None
    properties = schema.get("properties", {})
    required = schema.get("required", [])
    if not (isinstance(properties, dict) and isinstance(required, list)):
        return None
    if not all(isinstance(keys, dict) for keys in properties.values()):
        return None
    return [_row(name, keys, is_required=name in required) for name, keys in properties.items()]


def _row(name: str, keys: Json, *, is_required: bool) -> Json:
    """Describe a property. A type or choices that its column cannot hold are None."""
    kind = keys.get("type", "")
    row = {
        "name": name,
        "type": kind if isinstance(kind, str) else None,
        "required": is_required,
        "choices": _choices_text(keys),
        "description": as_text(keys.get("description", "")),
    }
    shown = {"description": "description", "type": "type", "enum": "choices"}
    return row | {"others": [key for key in keys if key not in shown or row[shown[key]] is None]}


def _choices_text(keys: Json) -> str | None:
    choices = keys.get("enum", [])
    if keys.get("type") not in ("string", "integer", "number") or not isinstance(choices, list):
        return None
    text = ", ".join(_quoted(as_text(choice)) for choice in choices)
    reads_back = meaning(_choices_from(text, keys["type"])) == meaning(choices)
    return text if reads_back and "\n" not in text else None


def _quoted(choice: str) -> str:
    if "," in choice or '"' in choice:
        return '"' + choice.replace('"', '""') + '"'
    return choice


def _choices_from(text: str, kind: str) -> list[str]:
    lines = csv.reader(io.StringIO(text, newline=None), skipinitialspace=True)
    choices = [choice.strip() for line in lines for choice in line if choice.strip()]
    return choices if kind == "string" else [Plain(choice) for choice in choices]


def add_property(schema: Json) -> None:
    schema.setdefault("type", "object")
    properties = schema.setdefault("properties", {})
    name = unused_name("field", list(properties))
    properties[name] = {"type": "string"}
    _set_required(schema, name, True)


def unused_name(stem: str, taken: list[str]) -> str:
    names = (f"{stem}_{number}" for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def remove_property(schema: Json, index: int) -> None:
    name = _name_at(schema, index)
    _set_required(schema, name, False)
    del schema["properties"][name]


def set_column(schema: Json, index: int, column: str, *, value: Any) -> None:
    """Change one cell of the table. Raises InputError if the schema cannot hold the value."""
    _SETTERS[column](schema, _name_at(schema, index), value)


def _name_at(schema: Json, index: int) -> str:
    names: list[str] = list(schema.get("properties", ()))
    if index >= len(names):
        raise InputError("that row is gone.")
    return names[index]


def _set_name(schema: Json, old: str, text: str) -> None:
    new = text.strip()
    properties = schema["properties"]
    if not new:
        raise InputError("give it a name.")
    if new != old and new in properties:
        raise InputError(f"another row is named {new}. Choose another name.")
    names = {old: new}
    schema["properties"] = {names.get(name, name): keys for name, keys in properties.items()}
    if "required" in schema:
        schema["required"] = [names.get(name, name) for name in schema["required"]]


def _set_type(schema: Json, name: str, kind: str) -> None:
    keys = schema["properties"][name]
    choices = _choices_text(keys)
    if keys.get("type") == "array" and keys.get("items") == _ITEMS:
        del keys["items"]
    keys["type"] = kind
    if kind == "array":
        keys.setdefault("items", dict(_ITEMS))
    if choices:
        _set_choices(schema, name, choices)


def _set_required(schema: Json, name: str, is_required: bool) -> None:
    others = [each for each in schema.get("required", ()) if each != name]
    put(schema, "required", [*others, name] if is_required else others)


def _set_choices(schema: Json, name: str, text: str) -> None:
    keys = schema["properties"][name]
    choices = _choices_from(text, keys["type"])
    for choice in choices:
        if keys["type"] not in ("string", "integer", "number"):
            raise InputError("only a text or a number can have choices. Clear the choices first.")
        if keys["type"] != "string" and not _is_number(choice, keys["type"]):
            raise InputError(f"the choice {choice} is not of this type. Change or clear it.")
    put(keys, "enum", choices)


def _is_number(choice: str, kind: str) -> bool:
    value = as_data(choice)
    return type(value) is int or (kind == "number" and isinstance(value, float))


def _set_description(schema: Json, name: str, text: str) -> None:
    put(schema["properties"][name], "description", text)


def put(keys: Json, key: str, value: object) -> None:
    """Set a key or, if the value is empty, take it out."""
    if value:
        keys[key] = value
    else:
        keys.pop(key, None)


_SETTERS: Mapping[str, Callable[[Json, str, Any], None]] = {
    "name": _set_name,
    "type": _set_type,
    "required": _set_required,
    "choices": _set_choices,
    "description": _set_description,
}
