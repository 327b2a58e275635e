"""A user's JSON Schema in the form that OpenAI's strict mode accepts, and the reply back again.

Strict mode wants every object closed and every property required. So an optional property is sent
as a nullable one, and where the reply has null for it, it is taken out again.
"""

import json
from functools import partial
from typing import Any

from workbench.util.values import Json, to_json

_UNSUPPORTED = {
    *("allOf", "oneOf", "not", "if", "then", "else"),
    *("dependentRequired", "dependentSchemas", "patternProperties"),
}
_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")


class _NotStrict(Exception):
    pass


def openai_format(schema: Json) -> Json:
    """The `{name, schema, strict}` of a request. What strict mode cannot express goes as it is."""
    try:
        if schema.get("type") != "object":
            raise _NotStrict
        return {"name": "answer", "schema": _strict(schema, schema), "strict": True}
    except _NotStrict:
        return {"name": "answer", "schema": schema, "strict": False}


def _strict(schema: object, root: Json, inlining: tuple[str, ...] = ()) -> Json:
    """`inlining` has the references that are being written out, around this part."""
    if not isinstance(schema, dict):
        raise _NotStrict
    schema = _without_lone_all_of(schema)
    if not _UNSUPPORTED.isdisjoint(schema):
        raise _NotStrict
    if "$ref" in schema and len(schema) > 1:  # strict mode takes nothing beside a reference
        reference = schema["$ref"]
        if reference in inlining or reference == "#":
            return {"$ref": reference}
        beside = {key: value for key, value in schema.items() if key != "$ref"}
        return _strict(_referred(reference, root) | beside, root, (*inlining, reference))
    strict = dict(schema)
    if strict.get("default", ...) is None:
        del strict["default"]
    if strict.get("format", _FORMATS[0]) not in _FORMATS:
        del strict["format"]
    inner = partial(_strict, root=root, inlining=inlining)
    for key in ("$defs", "definitions"):
        if key in schema:
            strict[key] = {name: inner(part) for name, part in schema[key].items()}
    if "anyOf" in schema:
        strict["anyOf"] = [inner(part) for part in schema["anyOf"]]
    if "items" in schema or "array" in _types(schema):
        strict["items"] = inner(schema.get("items"))
    if "properties" in schema or "object" in _types(schema):
        if schema.get("additionalProperties", False) is not False or "properties" not in schema:
            raise _NotStrict
        strict["properties"] = {
            name: {"anyOf": [inner(part), {"type": "null"}]}
            if _made_nullable(schema, name)
            else inner(part)
            for name, part in schema["properties"].items()
        }
        strict |= {"required": list(schema["properties"]), "additionalProperties": False}
    return strict


def _without_lone_all_of(schema: Json) -> Json:
    """Pydantic 1 puts a reference in an `allOf` of its own, to give it a description."""
    parts = schema.get("allOf")
    if not (isinstance(parts, list) and len(parts) == 1 and isinstance(parts[0], dict)):
        return schema
    return parts[0] | {key: value for key, value in schema.items() if key != "allOf"}


def _referred(reference: str, root: Json) -> Json:
    target: Any = root
    for step in reference.split("/")[1:]:
        target = target.get(step) if isinstance(target, dict) else None
    if not (reference.startswith("#") and isinstance(target, dict)):
        raise _NotStrict
    return target


def _types(schema: object) -> list[str]:
    kinds = schema.get("type", []) if isinstance(schema, dict) else []
    return [kinds] if isinstance(kinds, str) else [kind or "null" for kind in kinds or [None]]


def _made_nullable(parent: Json, name: str) -> bool:
    part = parent["properties"][name]
    if name in parent.get("required", ()) or not isinstance(part, dict):
        return False
    return not any("type" in p and "null" in _types(p) for p in (part, *part.get("anyOf", ())))


def without_added_nulls(text: str, schema: Json | None) -> str:
    """The reply as the user's own schema allows it. Unchanged unless there is such a null."""
    if schema is None or "null" not in text or not openai_format(schema)["strict"]:
        return text
    try:
        data = json.loads(text)
        cleaned = _clean(data, schema, schema)
    except (ValueError, LookupError, RecursionError, _NotStrict):
        return text
    return text if cleaned == data else to_json(cleaned)


def _clean(data: object, schema: Json, root: Json) -> Any:
    schema = _without_lone_all_of(schema)
    if "$ref" in schema:
        return _clean(data, _referred(schema["$ref"], root), root)
    for option in schema.get("anyOf", ()):
        data = _clean(data, option, root)
    if isinstance(data, list) and "items" in schema:
        return [_clean(item, schema["items"], root) for item in data]
    if isinstance(data, dict) and set(data) == set(schema.get("properties", ())):
        return {
            name: _clean(item, schema["properties"][name], root)
            for name, item in data.items()
            if item is not None or not _made_nullable(schema, name)
        }
    return data
