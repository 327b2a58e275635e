"""Reads a conversation that took place elsewhere, with its tool calls and their results.

It knows the forms of Chat Completions, Responses, Anthropic, Bedrock Converse, Gemini and the
Vercel SDK. Whatever else could be a tool call is an error, since a grader must not miss one.

The private functions raise TypeError with a phrase, to which `recorded_turns` adds the turn.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from workbench.conversations.turns import ROLES, TEXT_KEYS, first_of, plain_turn, role_of
from workbench.core.attachments import Attachment, from_url
from workbench.core.errors import InputError
from workbench.core.messages import Message, ToolCall
from workbench.core.tool_calls import as_tool_call
from workbench.util.values import as_text, data_in, fold, quote

# Kinds of part, in lower case and without their dashes and underscores.
_CALL = re.compile(r"(server|mcp|custom)?tool(use|call)|functioncall|mcpcall")
_RESULT = re.compile(r".*toolresult|functionresponse|(function|customtool)calloutput")
_FILE = re.compile(r"(input)?(image|imageurl|file|document|audio|video)|(inline|file)data")
_NOT_SAID = re.compile(
    r"(redacted)?(thinking|reasoning)(content)?|thoughtsignature|stepstart|cachepoint|guardcontent"
    r"|source(url|document)?|searchresult|toolapproval(request|response)"
)
# A key that speaks of tools, functions or arguments, except `tool_choice`.
_MAY_HOLD_CALLS = re.compile(r"(?!tool_?choice).*(tool|function).*|arguments")
_CONTENT_KEYS = (*TEXT_KEYS, "parts")
_CALL_ID_KEYS = ("tool_call_id", "toolcallid", "tool_use_id", "tooluseid", "call_id", "id")


@dataclass
class _Contents:
    """What the parts of one turn hold."""

    texts: list[str] = field(default_factory=list)
    files: list[Attachment] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)
    results: list[Mapping[str, Any]] = field(default_factory=list)


def recorded_turns(value: object) -> list[Message]:
    """Read a list of turns, or its JSON. Raises InputError for what it cannot read."""
    turns = data_in(value)
    if isinstance(turns, Mapping) and isinstance(turns.get("messages"), list):
        turns = _turns_of_request(turns)
    if not isinstance(turns, list | tuple):
        raise InputError(f"{quote(value)} is not a list of turns. Write [{{role, content}}, ...].")
    messages: list[Message] = []
    for number, turn in enumerate(turns, 1):
        try:
            _add_turn(_as_data(turn), number, messages)
        except TypeError as error:
            raise InputError(f"in turn {number}, {error}.") from None
    return messages


def readable_turns(turns: Iterable[object], earlier_calls: Sequence[ToolCall]) -> list[Message]:
    """Read the turns that can be read. A tool's result may answer one of the `earlier_calls`."""
    messages = [Message("assistant", "", tool_calls=tuple(earlier_calls))]
    for number, turn in enumerate(turns, 1):
        with suppress(TypeError, InputError):
            _add_turn(turn, number, messages)
    return messages[1:]


def _turns_of_request(request: Mapping[str, Any]) -> list[Any]:
    """List the turns of `{system, messages}`."""
    turns = list(request["messages"])
    if request.get("system"):
        turns.insert(0, {"role": "system", "content": request["system"]})
    return turns


def _add_turn(turn: Any, number: int, messages: list[Message]) -> None:
    if isinstance(turn, Message):
        messages.append(turn)
        return
    if isinstance(turn, tuple):
        turn = list(turn)
    if not isinstance(turn, Mapping):
        messages.extend(plain_turn(turn, number))
        return
    role = role_of(turn)
    content = first_of(turn, _CONTENT_KEYS)
    if role in ("tool", "function") and "function" not in turn:
        for result in _results_in(content) or [turn]:
            _add_result(_body(result), messages)
    elif role in ROLES:
        contents = _contents_of(turn, content)
        if content is None and not (contents.calls or "content" in turn):
            raise InputError(f"turn {number} has no `content`. Add it.")
        if ROLES[role] == "assistant" and not contents.calls:
            _check_no_call_is_missed(turn)
        _add_contents(ROLES[role], contents, messages, may_be_empty=True)
    elif _is_lone_part(turn):
        _add_contents("assistant", _contents_of({}, [turn]), messages, may_be_empty=False)
    elif "name" in turn or "function" in turn:  # an app may list just its calls
        messages.append(Message("assistant", "", tool_calls=(as_tool_call(turn),)))
    else:
        messages.extend(plain_turn(turn, number))


def _is_lone_part(turn: Mapping[str, Any]) -> bool:
    """Tell whether it is a call, a result or reasoning, which Responses lists among the turns."""
    kind = _kind(turn)
    return any(pattern.fullmatch(kind) for pattern in (_CALL, _RESULT, _NOT_SAID))


def _results_in(content: object) -> list[Mapping[str, Any]]:
    """List the parts of a tool's turn that are results."""
    if not isinstance(content, list):
        return []
    parts = map(_as_data, content)
    return [part for part in parts if isinstance(part, Mapping) and _RESULT.fullmatch(_kind(part))]


def _contents_of(turn: Mapping[str, Any], content: object) -> _Contents:
    listed_calls = _calls_beside_content(turn)
    contents = _Contents()
    if isinstance(content, list):
        for part in map(_as_data, content):
            _read_part(part, contents)
    elif isinstance(content, Mapping) and _CALL.fullmatch(_kind(content)):
        _read_part(content, contents)
    else:
        contents.texts.append(as_text(content))
    if content is not turn.get("parts") and isinstance(turn.get("parts"), list):
        # Vercel's UI has a turn's text as `content`, and all of the turn as `parts`.
        whole = _contents_of({}, turn["parts"])
        contents = replace(whole, texts=whole.texts or contents.texts)
    # LangChain lists a call both beside the content and in it.
    listed_ids = {call.id for call in listed_calls if call.id}
    other_calls = [call for call in contents.calls if call.id not in listed_ids]
    contents.calls = listed_calls + other_calls
    return contents


def _calls_beside_content(turn: Mapping[str, Any]) -> list[ToolCall]:
    calls = first_of(turn, ("tool_calls", "toolcalls")) or []
    if not isinstance(calls, list | tuple):
        raise TypeError("`tool_calls` is not a list")
    if not calls and turn.get("function_call"):
        calls = [turn["function_call"]]
    return [_call(_as_data(call)) for call in calls]


def _read_part(part: object, contents: _Contents) -> None:
    """Add one part of a turn to `contents`."""
    if not isinstance(part, Mapping):
        contents.texts.append(as_text(part))
        return
    kind = _kind(part)
    part_type = as_text(part.get("type"))
    if _CALL.fullmatch(kind):
        contents.calls.append(_call(_body(part)))
    elif _RESULT.fullmatch(kind):
        contents.results.append(_body(part))
    elif _NOT_SAID.fullmatch(kind) or part.get("thought") is True:
        return
    elif part_type.startswith("tool-") or kind == "dynamictool":
        # In Vercel's UI, one part holds a call and its result.
        keys = {"toolName": part_type.removeprefix("tool-"), **part.get("toolInvocation", part)}
        contents.calls.append(_call(keys))
        if "output" in keys or "result" in keys:
            contents.results.append(keys)
    elif _FILE.fullmatch(kind):
        if attachment := _attachment(part):
            contents.files.append(attachment)
    else:
        contents.texts.append(_text_of_part(part))


def _text_of_part(part: Mapping[str, Any]) -> str:
    text = first_of(part, ("text", "refusal"))
    if isinstance(text, str):
        return text
    label = as_text(part.get("type")) or next(iter(part), "")
    raise TypeError(
        f"a part of the kind {quote(label)} cannot be read, and may be a "
        "tool call. Leave it out, or write a call as {name, arguments}"
    )


def _check_no_call_is_missed(turn: Mapping[str, Any]) -> None:
    keys = dict(turn)
    langchain_extras = turn.get("additional_kwargs")
    if isinstance(langchain_extras, Mapping):
        keys.update(langchain_extras)
    for key, value in keys.items():
        if value and _MAY_HOLD_CALLS.fullmatch(fold(str(key))):
            raise TypeError(
                f"{quote(key)} cannot be read, and may hold a tool call. Leave it out, or list the "
                "calls under `tool_calls`, as {name, arguments}"
            )


def _add_contents(
    role: str, contents: _Contents, messages: list[Message], *, may_be_empty: bool
) -> None:
    """Add a turn. One with calls and their results becomes the calls, the results, and its text."""
    calls = tuple(contents.calls)
    if calls and contents.results:
        messages.append(Message(role, "", tool_calls=calls))
        calls = ()
    for result in contents.results:
        _add_result(result, messages)
    text = "".join(contents.texts)
    if text or calls or contents.files or (may_be_empty and not contents.results):
        messages.append(Message(role, text, tool_calls=calls, attachments=tuple(contents.files)))


def _add_result(result: Mapping[str, Any], messages: list[Message]) -> None:
    call = _find_or_add_call(result, messages)
    output = first_of(result, ("content", "output", "result", "response"))
    is_error = first_of(result, ("is_error", "iserror")) is True
    failed = is_error or result.get("status") in ("failed", "error")
    messages.append(Message("tool", _result_text(output), answers=call, failed=failed))


def _find_or_add_call(result: Mapping[str, Any], messages: list[Message]) -> ToolCall:
    """Give the call that a result answers.

    A result of a tool that no listed call names shows that it was called, so that call is added.
    """
    call_id = first_of(result, _CALL_ID_KEYS)
    name = as_text(first_of(result, ("name", "toolname")))
    earlier_calls: list[ToolCall] = []
    for message in reversed(messages):
        earlier_calls.extend(message.tool_calls)
    for call in earlier_calls:
        if call_id and call.id == call_id:
            return call
    if not name and not earlier_calls:
        raise TypeError("a tool's result follows no call. List the call too, or name the tool")
    if not name or any(call.name == name for call in earlier_calls):
        return ToolCall(name, {}, as_text(call_id))
    unlisted_call = _call({**result, "name": name})
    messages.append(Message("assistant", "", tool_calls=(unlisted_call,)))
    return unlisted_call


def _result_text(output: object) -> str:
    if isinstance(output, list):
        return "".join(map(_result_text, output))
    if not isinstance(output, Mapping):
        return as_text(output)
    if _FILE.fullmatch(_kind(output)):
        return ""
    may_be_wrapper = len(output) == 1 or "type" in output
    if may_be_wrapper:
        inner = first_of(output, ("text", "json", "value"))
        if inner is not None:
            return as_text(inner)
    return as_text(output)


def _call(keys: Any) -> ToolCall:
    if not isinstance(keys, Mapping):
        return as_tool_call(keys)
    if "toolName" in keys:
        keys = {"name": keys["toolName"], **keys}
    call = as_tool_call(keys)
    if call.id:
        return call
    return replace(call, id=as_text(first_of(keys, _CALL_ID_KEYS)))


def _kind(part: Mapping[str, Any]) -> str:
    """Give a part's `type`, in lower case and with no separators.

    Bedrock and Gemini have no `type`, and put a part under a key that names its kind.
    """
    if part.get("type"):
        names = [part["type"]]
    else:
        names = [key for key, value in part.items() if value is not None]
    if not names:
        return ""
    kinds = [re.sub(r"[\s_-]", "", as_text(name).lower()) for name in names]
    for kind in kinds:
        if _CALL.fullmatch(kind) or kind == "text":
            return kind
    return kinds[0]


def _body(part: Mapping[str, Any]) -> Mapping[str, Any]:
    """Give the keys of a call or a result, which a part with no `type` holds one level down."""
    if "type" in part or "role" in part:
        return part
    for value in part.values():
        if isinstance(value, Mapping):
            return value
    return part


def _as_data(value: Any) -> Any:
    """Turn an SDK's pydantic object into plain data."""
    if hasattr(value, "model_dump"):
        return value.model_dump()
    return value


def _attachment(part: Mapping[str, Any]) -> Attachment | None:
    """Read a file from a URL or its bytes. A conversation never names a file on this machine."""
    source = part.get("image_url") or part.get("file") or part.get("source") or {}
    if not isinstance(source, Mapping):
        source = {"url": source}
    url = source.get("url") or source.get("file_data") or f"data:;base64,{source.get('data', '')}"
    if not as_text(url).startswith(("data:", "http://", "https://")):
        return None
    try:
        return from_url(url)
    except InputError:
        return None
