"""Tool definitions, in the one form that each API's own is built from."""

import re

from workbench.core.errors import InputError
from workbench.util.values import Json, quote

# The start of each `type` of built-in tool that the service does not run itself.
_LEFT_TO_THE_CALLER = re.compile("custom|computer|bash|local_shell|apply_patch|text_editor|memory")


def read_tools(tools: object) -> list[Json]:
    """Functions as `{name, description, parameters}`, from any of the three APIs' forms.

    A vendor's built-in tool, which has another `type`, is left as it is.

    >>> read_tools([{"name": "f", "input_schema": {"type": "object"}}])
    [{'name': 'f', 'parameters': {'type': 'object'}}]
    """
    if not isinstance(tools, list):
        raise InputError("`tools` must be a list of {name, description, parameters}.")
    return [_read_tool(tool) for tool in tools]


def runs_on_server(tool: Json) -> bool:
    """Whether the service runs a tool itself, within the call, and bills for what it reads."""
    return "type" in tool and not _LEFT_TO_THE_CALLER.match(str(tool["type"]))


def _read_tool(tool: object) -> Json:
    if not isinstance(tool, dict):
        raise _not_a_tool(tool)
    if tool.get("type", "function") != "function":
        return tool
    function = tool.get("function", tool)  # Chat Completions nests it
    if not (isinstance(function, dict) and function.get("name")):
        raise _not_a_tool(tool)
    definition = {key: value for key, value in function.items() if key != "type"}
    input_schema = definition.pop("input_schema", {"type": "object", "properties": {}})
    definition.setdefault("parameters", input_schema)
    return definition


def _not_a_tool(value: object) -> InputError:
    return InputError(f"{quote(value)} is not a tool. Give {{name, description, parameters}}.")
