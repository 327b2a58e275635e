"""Finds the turns in what a span recorded: a request, a response, a list of messages or a text.

It goes by their shapes alone. `conversations.recorded_turns` then reads the turns.
"""

import json
from typing import Any

from pydantic_core import from_json

from workbench.conversations.parts import are_parts, is_part, result_text
from workbench.conversations.recorded_turns import is_lone_part
from workbench.conversations.roles import ROLES, TOOL_ROLES, role_of, unwrapped
from workbench.util.values import Json, as_text

_SAYS_SOMETHING = frozenset(
    ("content", "parts", "text", "tool_calls", "toolCalls", "function_call")
)
_TURNS_KEYS = ("messages", "contents", "input", "new_message", "prompt", "prompts", "message")
_QUESTION_KEYS = ("question", "query", "user_input", "user_message", "task")
_SYSTEM_KEYS = (
    "system",
    "instructions",
    "system_instruction",
    "systemInstruction",
    "system_prompt",
)
_ANSWER_KEYS = (
    "output",
    "answer",
    "final_output",
    "response",
    "result",
    "reply",
    "text",
    "content",
)


def decoded(value: Any) -> Any:
    """Parse JSON that was kept as text, perhaps twice over. Any other value stays as it is."""
    while isinstance(value, str) and value.startswith(("{", "[", '"')):
        try:
            value = _parsed(value)
        except ValueError:
            break
    return value


def _parsed(text: str) -> Any:
    try:
        return from_json(text, cache_strings="keys")
    except ValueError:
        return json.loads(text)  # which is slower, and takes half of a surrogate pair


def mapping_in(value: object) -> Json:
    data = decoded(value)
    return data if isinstance(data, dict) else {}


def text_of(value: Any) -> str:
    """Give a recorded value as text, with JSON inside it spelled as it was."""
    if isinstance(value, str) and value.startswith('"'):
        try:
            return as_text(json.loads(value))
        except ValueError:
            return value
    return as_text(value)


def system_in(value: object) -> str:
    """Give the text of instructions: a text, a list of parts or texts, or a message."""
    data = decoded(value)
    if isinstance(data, list):
        return "\n\n".join(map(system_in, data))
    if isinstance(data, dict):
        for key in ("parts", "text", "content"):
            if key in data:
                return data[key] if isinstance(data[key], str) else system_in(data[key])
        if "type" in data or "cachePoint" in data:
            return ""
    return text_of(value)


def request_turns(value: object) -> list[Any]:
    """List the turns of an input, with its instructions first. Other data gives none."""
    data = decoded(value)
    if isinstance(data, str):
        _check_is_whole(data)
        return [{"role": "user", "content": data}]
    if isinstance(data, list):
        return _turns_of_list(data)
    if not isinstance(data, dict):
        return []
    if _is_turn(data):
        return _cleaned([data])
    if "kwargs" in data and "args" in data:  # of a function
        lists = [argument for argument in data["args"] or () if isinstance(argument, list | dict)]
        return request_turns(data["kwargs"]) or next(filter(None, map(request_turns, lists)), [])
    for key in (*_TURNS_KEYS, *_QUESTION_KEYS):
        inner = data.get(key)
        if inner and isinstance(inner, str) and not _has_turns(decoded(inner)):
            return [*_system_turns(data), {"role": "user", "content": inner}]
        if turns := request_turns(inner):
            return [*_system_turns(data), *turns]
    return []


def response_turns(value: object) -> list[Any]:
    """List the turns of a response. A text, or data that is no response, gives none."""
    data = decoded(value)
    if isinstance(data, str):
        _check_is_whole(data)
    if isinstance(data, list) and data:
        if are_parts(data):
            return [{"role": "assistant", "content": data}]
        if _has_turns(data):
            return _cleaned(data)
        if isinstance(data[0], list | dict):  # the first of several choices
            return _choice_turns(data[0])
    if not isinstance(data, dict):
        return []
    if _is_turn(data):
        return _cleaned([data])
    for key in ("choices", "generations", "candidates", "messages", "output", "message", "content"):
        if isinstance(data.get(key), list | dict) and (turns := response_turns(data[key])):
            return turns
    calls = data.get("tool_calls") or data.get("toolCalls")
    if calls:
        text = data.get("content") or data.get("text")
        return [{"role": "assistant", "content": text, "tool_calls": decoded(calls)}]
    return []


def instructions_in_response(value: object) -> str:
    """Give the instructions that a response of the Responses API repeats."""
    data = mapping_in(value)
    return system_in(data.get("instructions")) if data.get("object") == "response" else ""


def named_answer(value: object) -> str | None:
    """Give an output that is a text, or has one under a key such as `answer`."""
    data = decoded(value)
    if isinstance(data, str):
        return data
    if isinstance(data, dict):
        return next((data[key] for key in _ANSWER_KEYS if isinstance(data.get(key), str)), None)
    return None


def tool_output(value: object) -> str:
    """Give a tool's result as text, without the message or the MCP result around it."""
    data = decoded(value)
    if isinstance(data, dict):
        keys = unwrapped(data)
        content = keys.get("content")
        if _is_turn(data) or (isinstance(content, list) and all(map(is_part, content))):
            return result_text(content)
    return text_of(value)


def _check_is_whole(text: str) -> None:
    """Raise ValueError for messages that are no longer JSON, since an exporter cut them short."""
    if (
        text.startswith(('[{"', '{"'))
        and '"role"' in text
        and not text.rstrip().endswith(("]", "}"))
    ):
        raise ValueError(
            "its messages are cut short. Raise the exporter's limit on the length of a value, "
            "such as OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT"
        )


def _choice_turns(choice: list[Any] | Json) -> list[Any]:
    if turns := response_turns(choice):
        return turns
    is_choice = isinstance(choice, dict) and not {"finish_reason", "generation_info"}.isdisjoint(
        choice
    )
    if isinstance(choice, dict) and is_choice and "text" in choice:
        return [{"role": "assistant", "content": choice["text"]}]
    return []


def _turns_of_list(items: list[Any]) -> list[Any]:
    if _has_turns(items):
        return _cleaned(items)
    if items and isinstance(items[0], list):  # a batch of conversations
        return _turns_of_list(items[0])
    if items and all(isinstance(item, str) or is_part(item) for item in items):
        return [{"role": "user", "content": items}]
    return []


def _system_turns(request: Json) -> list[Json]:
    for keys in (request, mapping_in(request.get("config"))):
        for key in _SYSTEM_KEYS:
            if keys.get(key):
                return [{"role": "system", "content": system_in(keys[key])}]
    return []


def _has_turns(items: object) -> bool:
    return isinstance(items, list) and any(map(_is_turn, items))


def _is_turn(value: object) -> bool:
    if isinstance(value, list):
        return len(value) == 2 and isinstance(value[0], str) and value[0] in ROLES
    if not isinstance(value, dict):
        return False
    if "role" in value and not _SAYS_SOMETHING.isdisjoint(value):
        return True
    turn = unwrapped(value)
    if _SAYS_SOMETHING.isdisjoint(turn):
        return "type" in turn and is_lone_part(turn)
    if "role" in turn or isinstance(turn.get("parts"), list):
        return True
    role = role_of(turn)
    return role in ROLES or role in TOOL_ROLES or ("type" in turn and is_lone_part(turn))


def _cleaned(turns: list[Any]) -> list[Any]:
    return [_with_parts_decoded(turn) for turn in turns if not _defines_tool(turn)]


def _defines_tool(turn: object) -> bool:
    """Tell whether it is a tool's definition, which some exporters list among the messages."""
    if not isinstance(turn, dict) or turn.get("role") != "tool" or turn.get("tool_call_id"):
        return False
    content = turn.get("content")
    definition_keys = ("function", "parameters", "input_schema")
    return isinstance(content, dict) and any(key in content for key in definition_keys)


def _with_parts_decoded(turn: Any) -> Any:
    """Parse a list of parts that was kept as text, as an attribute has to be."""
    content = turn.get("content") if isinstance(turn, dict) else None
    if isinstance(content, str) and content.startswith("[{"):
        parts = decoded(content)
        if are_parts(parts) and all("type" in part for part in parts):  # or it may be an answer
            return turn | {"content": parts}
    return turn
