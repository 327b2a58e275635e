"""Tool definitions, in the one form that each API's own is built from."""

import re

from workbench.core.errors import InputError
from workbench.util.values import Json, quote

_LEFT_TO_THE_CALLER = re.compile("custom|computer|bash|local_shell|apply_patch|text_editor|memory")


def read_tools(tools: object) -> list[Json]:
    """Functions as `{name, description, parameters}`, from any of the three APIs' forms.

    A vendor's built-in tool, which has another `type`, is left as it is.

    >>> read_tools([{"name": "f", "input_schema": {"type": "object"}}])
    [{'name': 'f', 'parameters': {'type': 'object'}}]
    """
    if not isinstance(tools, list):
        raise InputError("`tools` must be a list of {name, description, parameters}.")
    return [_read(tool) for tool in tools]


def runs_on_server(tool: Json) -> bool:
    """Whether the service runs a tool itself, within the call, and bills for what it reads."""
    return "type" in tool and not _LEFT_TO_THE_CALLER.match(str(tool["type"]))


def _read(tool: object) -> Json:
    if isinstance(tool, dict):
        if tool.get("type", "function") != "function":
            return tool
        function = tool.get("function", tool)
        if isinstance(function, dict) and function.get("name"):
            flat = {key: value for key, value in function.items() if key != "type"}
            schema = flat.pop("input_schema", {"type": "object", "properties": {}})
            return {**flat, "parameters": flat.get("parameters", schema)}
    raise InputError(f"{quote(tool)} is not a tool. Give {{name, description, parameters}}.")
