"""Structured output for a small model: we write the JSON's frame, and it fills in the values."""

import json
from typing import Any, Protocol

from workbench.core.errors import InputError
from workbench.util.values import Json

_LONGEST_STRING = 40  # tokens


class ValueWriter(Protocol):
    """What fills in a schema: the part of `TokenWriter` that is needed here, without NumPy."""

    def force(self, text: str) -> None: ...

    def choose(self, options: list[str]) -> str: ...

    def write_text(self, stops: list[str], limit: int) -> str: ...


def written_out(schema: Json) -> Json:
    """The schema with each `$ref` replaced by its entry in `$defs`, where Pydantic puts a class."""
    whole: Json = _without_references(schema, schema.get("$defs", {}))
    return whole


def _without_references(part: Any, definitions: Json) -> Any:
    """A reference that is unknown, or is inside what it names, stays. `check_shape` refuses it."""
    if not isinstance(part, dict):
        return part
    name = str(part.get("$ref", "")).removeprefix("#/$defs/")
    if name in definitions:
        others = {key: value for key, value in definitions.items() if key != name}
        return _without_references(definitions[name], others)
    if "properties" not in part:
        return part
    properties = part["properties"].items()
    return part | {
        "properties": {key: _without_references(value, definitions) for key, value in properties}
    }


def check_shape(schema: object) -> None:
    """Raise InputError unless `write_shaped` can fill this schema."""
    if isinstance(schema, dict) and "properties" in schema:
        for part in schema["properties"].values():
            check_shape(part)
    elif not isinstance(schema, dict) or not (_options(schema) or schema.get("type") == "string"):
        raise InputError(
            "on the embedded model, a `schema` may hold only objects, strings, enums, booleans, "
            "and numbers with a minimum and a maximum at most 100 apart."
        )


def write_shaped(schema: Json, writer: ValueWriter, lead: str = "") -> Any:
    """A value that fits the schema. `lead` is the part of the frame that is still to be written."""
    if "properties" in schema:
        value: Json = {}
        for name, part in schema["properties"].items():
            before_name = ", " if value else f"{lead} {{".lstrip()
            value[name] = write_shaped(part, writer, lead=f"{before_name}{json.dumps(name)}:")
        writer.force("}")
        return value
    if options := _options(schema):
        writer.force(lead)
        chosen = writer.choose([f" {json.dumps(option)}" for option in options])
        return json.loads(chosen)
    writer.force(f'{lead} "')
    text = writer.write_text(['"', "\n"], _LONGEST_STRING)
    writer.force('"')
    return text


def _options(schema: Json) -> list[Any]:
    """The values that the model may choose among, or none if the schema does not limit them."""
    if schema.get("type") == "boolean":
        return [True, False]
    low = schema.get("minimum")
    high = schema.get("maximum")
    if low is None or high is None or high - low > 100:
        return list(schema.get("enum", ()))
    if high - low <= 1 and schema.get("type") == "number":  # in steps of a tenth of the range
        return [round(low + step * (high - low) / 10, 6) for step in range(11)]
    return [whole for whole in range(int(low), int(high) + 1) if whole >= low]
