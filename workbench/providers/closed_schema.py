"""A user's JSON Schema in the form that Anthropic takes, in which every object is closed."""

import json
from collections.abc import Iterator

from workbench.core.errors import InputError
from workbench.util.values import Json, to_json

# The keywords whose value is a mapping or a list of schemas.
_CONTAINERS = ("properties", "definitions", "$defs", "anyOf", "oneOf", "allOf")


def check_closable(schema: Json) -> None:
    """Raise InputError if closing its objects would change what can be answered."""
    for path, part in _subschemas(schema, "schema"):
        if _is_object(part) and _needs_unlisted_properties(part):
            raise InputError(
                f"Anthropic can answer only with the properties that a schema lists, and {path} "
                "is an object with others. List them under `properties`, or make it an array of "
                "{key, value} objects."
            )


def _is_object(schema: Json) -> bool:
    types = schema.get("type") or []
    if isinstance(types, str):
        return types == "object"
    return "object" in types


def _needs_unlisted_properties(schema: Json) -> bool:
    """Whether an object is meant to hold properties that are not under its `properties`."""
    listed = schema.get("properties") or {}
    additional = schema.get("additionalProperties", True)
    has_schema_for_others = isinstance(additional, dict) and bool(additional)
    if has_schema_for_others or schema.get("patternProperties"):
        return True
    if additional is not False and not listed:  # an object that may hold anything
        return True
    required = set(schema.get("required", ()))
    return not required.issubset(listed)


def with_defs(schema: Json) -> Json:
    """A copy of the schema with `$defs` for the older `definitions`, which the SDK would lose."""
    copy: Json = json.loads(to_json(schema))
    for _, part in _subschemas(copy, ""):
        if isinstance(part.get("$ref"), str):
            part["$ref"] = part["$ref"].replace("/definitions/", "/$defs/")
        if "definitions" in part:
            part["$defs"] = part.pop("definitions") | part.get("$defs", {})
    return copy


def _subschemas(schema: object, path: str) -> Iterator[tuple[str, Json]]:
    """The schema and every schema inside it, each after its path."""
    if not isinstance(schema, dict):
        return
    yield path, schema
    yield from _subschemas(schema.get("items"), f"{path}.items")
    for keyword in _CONTAINERS:
        container = schema.get(keyword)
        if isinstance(container, list):
            container = dict(enumerate(container))
        if isinstance(container, dict):
            for name, part in container.items():
                yield from _subschemas(part, f"{path}.{keyword}.{name}")
