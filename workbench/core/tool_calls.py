"""Reads a tool call from any of the forms in which APIs and SDKs give one."""

import json
from collections.abc import Mapping
from typing import Any

from workbench.core.messages import ToolCall
from workbench.util.values import as_text, quote, too_deep

_ARGUMENT_KEYS = ("arguments", "input", "args", "kwargs", "parameters")


def read_arguments(arguments: object) -> Any:
    """A tool call's arguments as data. Text that does not parse stays text."""
    data = arguments
    if isinstance(arguments, str):
        try:
            data = json.loads(arguments or "{}")
        except (ValueError, RecursionError):
            return arguments
    if too_deep(data):
        return arguments
    return data


def as_tool_call(call: object) -> ToolCall:
    """From a mapping, an SDK's object, or a pair of a name and arguments. Raises TypeError."""
    if isinstance(call, ToolCall):
        return call
    keys = call.model_dump() if hasattr(call, "model_dump") else call
    if isinstance(keys, list | tuple) and len(keys) == 2:
        keys = {"name": keys[0], "arguments": keys[1]}
    call_id = None
    if isinstance(keys, Mapping):
        call_id = keys.get("call_id") or keys.get("id")
        keys = keys.get("function") or keys.get("custom") or keys
    if not (isinstance(keys, Mapping) and isinstance(keys.get("name"), str)):
        raise TypeError(f"each item of `tool_calls` must be {{name, arguments}}, not {quote(call)}")
    arguments: Any = next((keys[key] for key in _ARGUMENT_KEYS if key in keys), {})
    return ToolCall(keys["name"], read_arguments(arguments), as_text(call_id))
