"""The answer in what an app returns, which may be a framework's record of a whole run."""

from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import suppress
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
    if "output" not in data and _is_graph_state(data):
        data = _from_graph_state(data)
    return data | {"output": _answer_in(data.get("output"))}


def _is_graph_state(data: Mapping[str, Any]) -> bool:
    """Whether it is a LangGraph state, whose `messages` are the conversation so far."""
    return isinstance(data.get("messages"), list) and bool(data["messages"])


def _from_graph_state(state: dict[str, Any]) -> dict[str, Any]:
    """The answer in a LangGraph state, with those of its other keys that are plain data."""
    last = state["messages"][-1]
    if isinstance(last, Mapping):
        role = last.get("role") or last.get("type")
    else:
        role = getattr(last, "type", None)
    output = state.get("structured_response")
    if output is None:
        if role not in ("ai", "assistant", "AIMessageChunk") or state.get("__interrupt__"):
            raise ValueError("its `messages` do not end with the assistant's answer")
        output = _text_of(last["content"] if isinstance(last, Mapping) else last.content)
    data = {"output": output}
    for key in state.keys() - {"messages", "structured_response"}:
        with suppress(ValueError):
            data[key] = json_data(state[key])
    return data


def _text_of(content: object) -> object:
    """The text of a message's content, which may be a list of parts."""
    if not isinstance(content, list):
        return content
    texts = []
    for part in map(json_data, content):
        if isinstance(part, str):
            texts.append(part)
        elif isinstance(part, dict) and part.get("type") in ("text", "output_text"):
            texts.append(part["text"])
    return "".join(texts) if texts else None


def _answer_in(output: object) -> object:
    if output is None or isinstance(output, Reply):
        return output
    if isinstance(output, Iterator | AsyncIterator):
        raise ValueError("it holds a stream. Return the stream itself, or its whole text")
    if isinstance(output, str | Mapping | list | tuple):
        return json_data(output)
    for name in _SURE_ANSWERS:
        if hasattr(output, name):
            return _answer_in(getattr(output, name))
    if not _is_record_of_run(output):
        return json_data(output)
    if hasattr(output, "all_messages") and hasattr(output, "output"):  # pydantic-ai's
        return _answer_in(output.output)
    if choices := getattr(output, "choices", None):
        return _answer_in(getattr(choices[0], "message", choices[0]))
    for name in _LIKELY_ANSWERS:
        answer = getattr(output, name, None)
        if isinstance(answer, list):  # which holds parts or steps
            answer = _text_of(answer)
        if answer is not None:
            return _answer_in(answer)
    raise ValueError(
        f"no final answer was found in the {type(output).__name__}. Return the answer itself"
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
