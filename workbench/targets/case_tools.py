"""The tools that a case brings, in the forms that vendors and function-calling data sets use."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any

from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.core.variant import Variant
from workbench.providers.tools import read_tools
from workbench.util.values import Json, as_data, is_blank, quote

# Python's names for types, as the Berkeley Function Calling Leaderboard writes them.
_TYPES = {
    "dict": "object",
    "float": "number",
    "tuple": "array",
    "list": "array",
    "str": "string",
    "int": "integer",
    "bool": "boolean",
}
_SCHEMA_KEYS = ("input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema")
_NEED_TOOLS = ("tool_choice", "parallel_tool_calls")  # params that an API refuses without tools


def params_for(variant: Variant, case: Case) -> Mapping[str, Any]:
    """The variant's params, with the case's tools after its own. Raises InputError for bad ones."""
    if variant.tools_field is None:
        return variant.params
    own = variant.params.get("tools", [])
    try:
        tools = [*own, *_tools_in(case.get(variant.tools_field))]
        _check_names(read_tools(tools))
    except InputError as error:
        raise case.place.error(f"in {variant.tools_field} of case {case.id!r}, {error}") from None
    if not tools:
        return {key: value for key, value in variant.params.items() if key not in _NEED_TOOLS}
    return {**variant.params, "tools": tools}


def _tools_in(value: object) -> list[Json]:
    """The tools in a list, in one tool, or in the JSON text of either."""
    if is_blank(value):
        return []
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            raise InputError(
                f"{quote(value)} is not JSON. Give a list of {{name, description, parameters}}."
            ) from None
    if isinstance(value, list | tuple):
        return [tool for item in value for tool in _tools_in(item)]
    if isinstance(value, Mapping):
        for key in ("functionDeclarations", "function_declarations", "toolSpec"):
            if key in value:  # Gemini's and Bedrock's
                return _tools_in(value[key])
    [tool] = read_tools([_with_parameters(as_data(value))])
    return [tool if "type" in tool else _checked_function(tool)]


def _with_parameters(tool: object) -> object:
    """The tool with its schema under `parameters`, wherever its vendor puts that."""
    if not isinstance(tool, dict) or tool.get("type", "function") != "function":
        return tool
    for key in _SCHEMA_KEYS:
        if isinstance(schema := tool.get(key), dict):
            tool = {name: value for name, value in tool.items() if name != key}
            return tool | {"parameters": schema.get("json", schema)}  # Bedrock nests it
    return tool


def _checked_function(tool: Json) -> Json:
    name = tool["name"]
    if not isinstance(name, str):
        raise InputError(f"a tool's name must be text, not {quote(name)}.")
    if "run" in tool or "returns" in tool:
        raise InputError(
            f"{name} has `run` or `returns`, which a case's tools cannot have. "
            "Remove that key, or move the tool to the variant."
        )
    schema = _as_json_schema(tool["parameters"] or {"properties": {}})
    if isinstance(schema, dict) and "properties" in schema:
        schema = {"type": "object"} | schema
    is_object = isinstance(schema, dict) and schema.get("type") == "object"
    if not (is_object and isinstance(schema.get("properties", {}), dict)):
        raise InputError(
            f"the parameters of {name} are not a JSON Schema like "
            "{type: object, properties: {...}}."
        )
    sent = {
        key: tool[key] for key in ("name", "description", "strict") if tool.get(key) is not None
    }
    return sent | {"parameters": schema}


def _as_json_schema(schema: Any) -> Any:
    """The schema with JSON Schema's names for its types, in place of Python's or Gemini's."""
    if isinstance(schema, list):
        return list(map(_as_json_schema, schema))
    if not isinstance(schema, dict):
        return schema
    schema = dict(schema)
    if isinstance(schema.get("type"), str):
        kind = schema["type"].lower()
        schema["type"] = _TYPES.get(kind, kind)
        if kind == "any":
            del schema["type"]
    for key in ("items", "additionalProperties", "anyOf", "oneOf", "allOf"):
        if key in schema:
            schema[key] = _as_json_schema(schema[key])
    for key in ("properties", "$defs"):
        if isinstance(schema.get(key), dict):
            schema[key] = {name: _as_json_schema(part) for name, part in schema[key].items()}
    return schema


def _check_names(tools: list[Json]) -> None:
    counts = Counter(tool["name"] for tool in tools if "name" in tool)
    for name, count in counts.items():
        if count > 1:
            raise InputError(f"two tools are named {name!r}. Rename one, or remove it.")
