"""A user's JSON Schema in the form that OpenAI's strict mode accepts, and the reply back again.

Strict mode wants every object closed and every property required. So an optional property is sent
as a nullable one, and where the reply has null for it, it is taken out again.
"""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from workbench.util.values import Json, to_json

_UNSUPPORTED = {
    "allOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
    "dependentRequired",
    "dependentSchemas",
    "patternProperties",
}
_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")


class _NotStrict(Exception):
    """Strict mode cannot express this schema."""


def openai_format(schema: Json) -> Json:
    """The `{name, schema, strict}` of a request. What strict mode cannot express goes as it is."""
    try:
        top = schema
        if "$ref" in schema:  # as Pydantic writes a class that holds itself
            top = _referred(schema["$ref"], schema)
        if top.get("type") != "object":
            raise _NotStrict
        return {"name": "answer", "schema": _strict(schema, schema), "strict": True}
    except _NotStrict:
        return {"name": "answer", "schema": schema, "strict": False}


def _strict(schema: object, root: Json, inlining: tuple[str, ...] = ()) -> Json:
    """One part of the `root` schema, in strict form. Raises _NotStrict if it has none.

    `inlining` has the references that are being written out, around this part.
    """
    if not isinstance(schema, dict):
        raise _NotStrict
    schema = _without_lone_all_of(schema)
    if not _UNSUPPORTED.isdisjoint(schema):
        raise _NotStrict
    if "$ref" in schema and len(schema) > 1:
        return _with_reference_inlined(schema, root, inlining)
    strict = dict(schema)
    if "default" in strict and strict["default"] is None:
        del strict["default"]
    if "format" in strict and strict["format"] not in _FORMATS:
        del strict["format"]
    make_strict = partial(_strict, root=root, inlining=inlining)
    for key in ("$defs", "definitions"):
        if key in schema:
            strict[key] = {name: make_strict(part) for name, part in schema[key].items()}
    if "anyOf" in schema:
        strict["anyOf"] = [make_strict(part) for part in schema["anyOf"]]
    if "items" in schema or "array" in _types(schema):
        strict["items"] = make_strict(schema.get("items"))
    if "properties" in schema or "object" in _types(schema):
        strict |= _closed_object(schema, make_strict)
    return strict


def _with_reference_inlined(schema: Json, root: Json, inlining: tuple[str, ...]) -> Json:
    """Write out a `$ref` that has other keys beside it, which strict mode does not take."""
    reference = schema["$ref"]
    if reference in inlining or reference == "#":  # writing it out would never end
        return {"$ref": reference}
    beside = {key: value for key, value in schema.items() if key != "$ref"}
    return _strict(_referred(reference, root) | beside, root, (*inlining, reference))


def _closed_object(schema: Json, make_strict: Callable[[object], Json]) -> Json:
    """The keywords that make an object require all its properties, and allow no others."""
    if schema.get("additionalProperties", False) is not False or "properties" not in schema:
        raise _NotStrict
    properties = {}
    for name, part in schema["properties"].items():
        if _is_made_nullable(schema, name):
            properties[name] = {"anyOf": [make_strict(part), {"type": "null"}]}
        else:
            properties[name] = make_strict(part)
    return {"properties": properties, "required": list(properties), "additionalProperties": False}


def _without_lone_all_of(schema: Json) -> Json:
    """Unwrap an `allOf` of one schema, which Pydantic 1 uses to give a reference a description."""
    parts = schema.get("allOf")
    if not (isinstance(parts, list) and len(parts) == 1 and isinstance(parts[0], dict)):
        return schema
    return parts[0] | {key: value for key, value in schema.items() if key != "allOf"}


def _referred(reference: str, root: Json) -> Json:
    """The part of the root schema that a reference such as `#/$defs/Place` points to."""
    target: Any = root
    for step in reference.split("/")[1:]:
        if not isinstance(target, dict):
            raise _NotStrict
        target = target.get(step)
    if not (reference.startswith("#") and isinstance(target, dict)):
        raise _NotStrict
    return target


def _types(schema: object) -> list[str]:
    """A schema's types, as a list. A type that is missing or None counts as "null"."""
    if not isinstance(schema, dict):
        return ["null"]
    types = schema.get("type", [])
    if isinstance(types, str):
        return [types]
    if not types:
        return ["null"]
    return [name or "null" for name in types]


def _is_made_nullable(parent: Json, name: str) -> bool:
    """Whether a property is optional and does not allow null, so that the strict form adds it."""
    part = parent["properties"][name]
    if name in parent.get("required", ()) or not isinstance(part, dict):
        return False
    options = [part, *part.get("anyOf", ())]
    allows_null = any("type" in option and "null" in _types(option) for option in options)
    return not allows_null


def without_added_nulls(text: str, schema: Json | None) -> str:
    """The reply as the user's own schema allows it. Unchanged unless there is such a null."""
    if schema is None or "null" not in text or not openai_format(schema)["strict"]:
        return text
    try:
        data = json.loads(text)
        cleaned = _drop_added_nulls(data, schema, schema)
    except (ValueError, LookupError, RecursionError, _NotStrict):
        return text
    return text if cleaned == data else to_json(cleaned)


def _drop_added_nulls(data: object, schema: Json, root: Json) -> Any:
    schema = _without_lone_all_of(schema)
    if "$ref" in schema:
        return _drop_added_nulls(data, _referred(schema["$ref"], root), root)
    for option in schema.get("anyOf", ()):
        data = _drop_added_nulls(data, option, root)
    if isinstance(data, list) and "items" in schema:
        return [_drop_added_nulls(item, schema["items"], root) for item in data]
    if isinstance(data, dict) and set(data) == set(schema.get("properties", ())):
        return {
            name: _drop_added_nulls(item, schema["properties"][name], root)
            for name, item in data.items()
            if item is not None or not _is_made_nullable(schema, name)
        }
    return data
