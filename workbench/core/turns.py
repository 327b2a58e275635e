"""A conversation that a case holds in one of its fields."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from workbench.core.attachments import Attachment, from_url
from workbench.core.errors import InputError, suggest
from workbench.core.messages import Message, ToolCall, as_tool_call
from workbench.core.values import as_text, data_in, fold, is_blank, quote

_ROLES = {"system": "system", "developer": "system", "user": "user", "human": "user"}
_ROLES |= dict.fromkeys(("assistant", "ai", "gpt", "bot", "model"), "assistant")
_ROLE_KEYS, _TEXT_KEYS = ("role", "from", "type"), ("content", "value", "text")


def is_conversation(value: object) -> bool:
    """Whether it is a list of turns, even if one of them cannot be sent."""
    turns = data_in(value)
    return isinstance(turns, list) and any(
        isinstance(turn, Mapping) and fold(as_text(_first(turn, _ROLE_KEYS))) in _ROLES
        for turn in turns[:3]
    )


def turns_in(value: object) -> list[Message]:
    """From a list, or from its JSON in a table's cell. Raises InputError for anything else.

    >>> turns_in([{"from": "human", "value": "Hi"}, {"assistant": "Hello"}])
    [Message(role='user', content='Hi'), Message(role='assistant', content='Hello')]
    """
    turns = [] if is_blank(value) else data_in(value)
    if not isinstance(turns, list):
        raise InputError(f"{quote(value)} is not a list of turns. Write [{{role, content}}, ...].")
    return [message for number, turn in enumerate(turns, 1) for message in _turn(turn, number)]


def _turn(turn: object, number: int) -> list[Message]:
    if isinstance(turn, list) and len(turn) == 2 and fold(as_text(turn[0])) in _ROLES:
        turn = {"role": turn[0], "content": turn[1]}
    if not isinstance(turn, Mapping) or not turn:
        raise InputError(f"turn {number} is {quote(turn)}. Write it as {{role, content}}.")
    role = _first(turn, _ROLE_KEYS)
    pairs = turn.items() if role is None else [(role, _first(turn, _TEXT_KEYS))]
    if turn.get("tool_calls") or turn.get("function_call") or role in ("tool", "function"):
        raise InputError(f"turn {number} is part of a tool call, and only text can be sent.")
    for name, _ in pairs:
        if fold(as_text(name)) not in _ROLES:
            hint = suggest(name, dict.fromkeys(_ROLES.values()))
            raise InputError(f"turn {number} has the unknown role {quote(name)}. {hint}")
    return [Message(_ROLES[fold(name)], _text(content, number)) for name, content in pairs]


def _text(content: object, number: int) -> str:
    if content is None:
        raise InputError(f"turn {number} has no `content`. Add it.")
    if not isinstance(content, list):
        return as_text(content)
    texts = [part.get("text") if isinstance(part, Mapping) else part for part in content]
    if None in texts:
        raise InputError(f"turn {number} holds an image or a file, and only text can be sent.")
    return "".join(map(as_text, texts))


def _first(turn: Mapping[str, object], keys: tuple[str, ...]) -> Any:
    folded = {fold(key): value for key, value in turn.items()}
    return next((folded[key] for key in keys if folded.get(key) is not None), None)


def recorded_turns(value: object) -> list[Message]:
    """A whole conversation with its tool calls, in Chat Completions' or Anthropic's form."""
    turns = data_in(value)
    if isinstance(turns, Mapping) and "messages" in turns:
        system = [{"role": "system", "content": turns["system"]}] if turns.get("system") else []
        turns = [*system, *turns["messages"]] if isinstance(turns["messages"], list) else None
    if not isinstance(turns, list | tuple):
        raise InputError(f"{quote(value)} is not a list of turns. Write [{{role, content}}, ...].")
    found: list[Message] = []
    for number, turn in enumerate(turns, 1):
        try:
            found += _recorded_turn(turn, number, found)
        except TypeError as error:
            raise InputError(f"in turn {number}, {error}.") from None
    return found


def _recorded_turn(turn: Any, number: int, before: list[Message]) -> list[Message]:
    turn = turn.model_dump() if hasattr(turn, "model_dump") else turn
    if isinstance(turn, Message):
        return [turn]
    if not isinstance(turn, Mapping):
        return _turn(list(turn) if isinstance(turn, tuple) else turn, number)
    role, content = fold(as_text(_first(turn, _ROLE_KEYS))), _first(turn, _TEXT_KEYS)
    if role in ("tool", "function") and "function" not in turn:
        return [_result(turn, turn.get("tool_call_id"), before)]
    if role not in _ROLES:
        is_call = "name" in turn or "function" in turn  # an app may list just its calls
        bare = Message("assistant", "")
        return [bare.carrying(tool_calls=(as_tool_call(turn),))] if is_call else _turn(turn, number)
    parts = content if isinstance(content, list) else []
    blocks = [part for part in parts if isinstance(part, Mapping)]
    asked = turn.get("tool_calls") or [*filter(None, [turn.get("function_call")])]
    if not isinstance(asked, list | tuple):
        raise TypeError("`tool_calls` is not a list")
    if content is None and not (asked or "content" in turn):
        raise InputError(f"turn {number} has no `content`. Add it.")
    calls = tuple(map(as_tool_call, [*asked, *(b for b in blocks if b.get("type") == "tool_use")]))
    results = [
        _result(b, b.get("tool_use_id"), before) for b in blocks if b.get("type") == "tool_result"
    ]
    files = tuple(filter(None, map(_attachment, blocks)))
    own = Message(_ROLES[role], _words(content)).carrying(tool_calls=calls, attachments=files)
    return [*results, own] if own.content or files or not results else results


def _result(keys: Mapping[str, object], call_id: object, before: list[Message]) -> Message:
    calls = (call for turn in reversed(before) for call in turn.tool_calls)
    unknown = ToolCall(as_text(keys.get("name")), {}).with_id(call_id)
    call = next((call for call in calls if call_id and call.id == call_id), unknown)
    failed = keys.get("is_error") is True or keys.get("status") == "failed"
    return Message("tool", _words(keys.get("content"))).carrying(answers=call, failed=failed)


def _words(content: object) -> str:
    if not isinstance(content, list):
        return as_text(content)
    return "".join(as_text(p.get("text") if isinstance(p, Mapping) else p) for p in content)


def _attachment(part: Mapping[str, Any]) -> Attachment | None:
    """Only a URL or the bytes themselves: a conversation never names a file on this machine."""
    inner = part.get("image_url") or part.get("file") or part.get("source") or {}
    keys = inner if isinstance(inner, Mapping) else {"url": inner}
    url = keys.get("url") or keys.get("file_data") or f"data:;base64,{keys.get('data', '')}"
    with suppress(InputError):
        return from_url(url) if re.match("data:|https?://", as_text(url)) else None
    return None
