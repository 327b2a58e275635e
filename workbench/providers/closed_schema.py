"""A user's JSON Schema in the form that Anthropic takes, in which every object is closed."""

import json
from collections.abc import Iterator

from workbench.core.errors import InputError
from workbench.util.values import Json, to_json

_DEFINITIONS = ("definitions", "$defs")


def check_closable(schema: Json) -> None:
    """Raise InputError if closing its objects would change what can be answered."""
    for path, part in _parts(schema, "schema"):
        kinds, named = part.get("type", []), part.get("properties") or {}
        if "object" not in ([kinds] if isinstance(kinds, str) else kinds or []):
            continue
        more = part.get("additionalProperties", True)
        is_map = (isinstance(more, dict) and more) or part.get("patternProperties")
        if is_map or (more is not False and not named) or set(part.get("required", ())) - {*named}:
            raise InputError(
                f"Anthropic can answer only with the properties that a schema lists, and {path} "
                "is an object with others. List them under `properties`, or make it an array of "
                "{key, value} objects."
            )


def with_defs(schema: Json) -> Json:
    """The SDK keeps `$defs`, and loses the older `definitions`."""
    copy: Json = json.loads(to_json(schema))
    for _, part in _parts(copy, ""):
        if isinstance(part.get("$ref"), str):
            part["$ref"] = part["$ref"].replace("/definitions/", "/$defs/")
        if "definitions" in part:
            part["$defs"] = part.pop("definitions") | part.get("$defs", {})
    return copy


def _parts(schema: object, path: str) -> Iterator[tuple[str, Json]]:
    if not isinstance(schema, dict):
        return
    yield path, schema
    yield from _parts(schema.get("items"), f"{path}.items")
    for key in ("properties", *_DEFINITIONS, "anyOf", "oneOf", "allOf"):
        inner = schema.get(key)
        listed = enumerate(inner) if isinstance(inner, list) else ()
        for name, part in inner.items() if isinstance(inner, dict) else listed:
            yield from _parts(part, f"{path}.{key}.{name}")
