"""Tool definitions, in the one form that each API's own is built from."""

from workbench.core.errors import InputError
from workbench.core.values import Json, quote


def read_tools(tools: object) -> list[Json]:
    """Functions as `{name, description, parameters}`, from any of the three APIs' forms.

    A vendor's built-in tool, which has another `type`, is left as it is.

    >>> read_tools([{"name": "f", "input_schema": {"type": "object"}}])
    [{'name': 'f', 'parameters': {'type': 'object'}}]
    """
    if not isinstance(tools, list):
        raise InputError("`tools` must be a list of {name, description, parameters}.")
    return [_read(tool) for tool in tools]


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
