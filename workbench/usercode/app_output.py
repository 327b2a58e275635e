"""The answer in what an app returns, which may be a framework's record of a whole run."""

from collections.abc import AsyncIterator, Iterator, Mapping
from typing import Any

from workbench.core.reply import Reply
from workbench.util.values import json_data

# Where frameworks and SDKs keep the final answer. Only frameworks use the first names,
# so those are always unwrapped.
_SURE_ANSWERS = ("final_output", "output_text")
_LIKELY_ANSWERS = ("output", "content")
# What a record of a run or of a call has, and a typed answer has not.
_SIGNS_OF_A_RUN = (
    "all_messages",
    "raw_responses",
    "new_items",
    "tool_calls",
    "response_metadata",
    "token_usage",
    "finish_reason",
    "stop_reason",
    "system_fingerprint",
    "chat_history",
)


def with_plain_output(result: object) -> dict[str, Any]:
    """An app's result as a mapping, with its `output` as text, data or a Reply.

    Raises ValueError, saying what it is, for an output that cannot be graded.
    """
    data = dict(result) if isinstance(result, Mapping) else {"output": result}
    return data | {"output": _answer_in(data.get("output"))}


def _answer_in(output: object) -> object:
    if output is None or isinstance(output, Reply):
        return output
    if isinstance(output, Iterator | AsyncIterator):
        raise ValueError('it is a stream. Return its whole text, as in "".join(pieces)')
    if isinstance(output, str | Mapping | list | tuple):
        return json_data(output)
    for name in _SURE_ANSWERS:
        if hasattr(output, name):
            return _answer_in(getattr(output, name))
    if not _is_record_of_run(output):
        return json_data(output)
    for name in _LIKELY_ANSWERS:
        answer = getattr(output, name, None)
        if answer is not None and not isinstance(answer, list):  # a list holds parts or steps
            return _answer_in(answer)
    raise ValueError(
        f"a {type(output).__name__} is a record of a whole run. Return its final answer alone"
    )


def _is_record_of_run(output: object) -> bool:
    if any(hasattr(output, name) for name in _SIGNS_OF_A_RUN):
        return True
    has_turns = any(hasattr(output, name) for name in ("messages", "choices", "role", "output"))
    if has_turns and hasattr(output, "usage"):
        return True
    return _has_tool_definitions(json_data(output))


def _has_tool_definitions(data: object) -> bool:
    if isinstance(data, list):
        return any(map(_has_tool_definitions, data))
    if not isinstance(data, dict):
        return False
    for key, items in data.items():
        if "tool" in key and isinstance(items, list) and _are_tool_definitions(items):
            return True
    return any(map(_has_tool_definitions, data.values()))


def _are_tool_definitions(items: list[object]) -> bool:
    keys: set[str] = set()
    for item in items:
        if isinstance(item, dict):
            keys.update(item)
    if "function" in keys:
        return True
    return "name" in keys and ("description" in keys or "parameters" in keys)
