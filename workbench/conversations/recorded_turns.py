"""Reads a conversation that took place elsewhere, with its tool calls and their results.

It knows the forms of Chat Completions, Responses, Anthropic, Bedrock Converse, Gemini and the
Vercel SDK. Whatever else could be a tool call is an error, since a grader must not miss one.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from workbench.conversations.turns import ROLE_KEYS, ROLES, TEXT_KEYS, first_of, plain_turn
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
    """From a list of turns or its JSON. Raises InputError for what it cannot read."""
    turns = data_in(value)
    if isinstance(turns, Mapping) and "messages" in turns:
        system = [{"role": "system", "content": turns["system"]}] if turns.get("system") else []
        turns = [*system, *turns["messages"]] if isinstance(turns["messages"], list) else None
    if not isinstance(turns, list | tuple):
        raise InputError(f"{quote(value)} is not a list of turns. Write [{{role, content}}, ...].")
    found: list[Message] = []
    for number, turn in enumerate(turns, 1):
        try:
            _add_turn(_as_data(turn), number, found)
        except TypeError as error:
            raise InputError(f"in turn {number}, {error}.") from None
    return found


def _add_turn(turn: Any, number: int, found: list[Message]) -> None:
    if isinstance(turn, Message):
        found.append(turn)
        return
    if not isinstance(turn, Mapping):
        found += plain_turn(list(turn) if isinstance(turn, tuple) else turn, number)
        return
    role, content = fold(as_text(first_of(turn, ROLE_KEYS))), first_of(turn, _CONTENT_KEYS)
    if role in ("tool", "function") and "function" not in turn:
        parts = map(_as_data, content) if isinstance(content, list) else ()
        results = [p for p in parts if isinstance(p, Mapping) and _RESULT.fullmatch(_kind(p))]
        for result in map(_body, results or [turn]):
            _add_result(result, found)
    elif role in ROLES:
        contents = _contents_of(turn, content)
        if content is None and not (contents.calls or "content" in turn):
            raise InputError(f"turn {number} has no `content`. Add it.")
        if ROLES[role] == "assistant" and not contents.calls:
            _check_no_call_is_missed(turn)
        _add_contents(ROLES[role], contents, found)
    elif any(kind.fullmatch(_kind(turn)) for kind in (_CALL, _RESULT, _NOT_SAID)):
        _add_contents("assistant", _contents_of({}, [turn]), found, may_be_empty=False)
    elif "name" in turn or "function" in turn:  # an app may list just its calls
        found.append(Message("assistant", "", tool_calls=(as_tool_call(turn),)))
    else:
        found += plain_turn(turn, number)


def _contents_of(turn: Mapping[str, Any], content: object) -> _Contents:
    listed = first_of(turn, ("tool_calls", "toolcalls")) or []
    if not isinstance(listed, list | tuple):
        raise TypeError("`tool_calls` is not a list")
    listed = listed or [*filter(None, [turn.get("function_call")])]
    beside = [_call(_as_data(call)) for call in listed]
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
    known = {call.id for call in beside if call.id}
    contents.calls = beside + [call for call in contents.calls if call.id not in known]
    return contents


def _read_part(part: object, contents: _Contents) -> None:
    if not isinstance(part, Mapping):
        contents.texts.append(as_text(part))
        return
    kind, tag = _kind(part), as_text(part.get("type"))
    if _CALL.fullmatch(kind):
        contents.calls.append(_call(_body(part)))
    elif _RESULT.fullmatch(kind):
        contents.results.append(_body(part))
    elif _NOT_SAID.fullmatch(kind) or part.get("thought") is True:
        return
    elif tag.startswith("tool-") or kind == "dynamictool":  # a call and its result, in Vercel's UI
        both = {"toolName": tag.removeprefix("tool-"), **part.get("toolInvocation", part)}
        contents.calls.append(_call(both))
        if "output" in both or "result" in both:
            contents.results.append(both)
    elif _FILE.fullmatch(kind):
        contents.files += filter(None, [_attachment(part)])
    elif isinstance(text := first_of(part, ("text", "refusal")), str):
        contents.texts.append(text)
    else:
        raise TypeError(
            f"a part of the kind {quote(tag or next(iter(part), ''))} cannot be read, and may be a "
            "tool call. Leave it out, or write a call as {name, arguments}"
        )


def _check_no_call_is_missed(turn: Mapping[str, Any]) -> None:
    extras = turn.get("additional_kwargs")
    for key, value in {**turn, **(extras if isinstance(extras, Mapping) else {})}.items():
        if value and _MAY_HOLD_CALLS.fullmatch(fold(str(key))):
            raise TypeError(
                f"{quote(key)} cannot be read, and may hold a tool call. Leave it out, or list the "
                "calls under `tool_calls`, as {name, arguments}"
            )


def _add_contents(
    role: str, contents: _Contents, found: list[Message], may_be_empty: bool = True
) -> None:
    """A turn that holds calls with their results becomes the calls, the results, and its text."""
    calls = tuple(contents.calls)
    if calls and contents.results:
        found.append(Message(role, "", tool_calls=calls))
        calls = ()
    for result in contents.results:
        _add_result(result, found)
    text = "".join(contents.texts)
    if text or calls or contents.files or (may_be_empty and not contents.results):
        found.append(Message(role, text, tool_calls=calls, attachments=(*contents.files,)))


def _add_result(keys: Mapping[str, Any], found: list[Message]) -> None:
    """A result whose call is not listed shows that the call was made."""
    call_id, name = first_of(keys, _CALL_ID_KEYS), as_text(first_of(keys, ("name", "toolname")))
    earlier = [call for turn in reversed(found) for call in turn.tool_calls]
    call = next((each for each in earlier if call_id and each.id == call_id), None)
    if call is None:
        if not (name or earlier):
            raise TypeError("a tool's result follows no call. List the call too, or name the tool")
        call = ToolCall(name, {}, as_text(call_id))
        if name and all(each.name != name for each in earlier):
            call = _call({**keys, "name": name})
            found.append(Message("assistant", "", tool_calls=(call,)))
    said = first_of(keys, ("content", "output", "result", "response"))
    failed = first_of(keys, ("is_error", "iserror")) is True
    failed = failed or keys.get("status") in ("failed", "error")
    found.append(Message("tool", _result_text(said), answers=call, failed=failed))


def _result_text(said: object) -> str:
    if isinstance(said, list):
        return "".join(map(_result_text, said))
    if not isinstance(said, Mapping):
        return as_text(said)
    if _FILE.fullmatch(_kind(said)):
        return ""
    is_wrapper = len(said) == 1 or "type" in said
    inner = first_of(said, ("text", "json", "value")) if is_wrapper else None
    return as_text(said if inner is None else inner)


def _call(keys: Any) -> ToolCall:
    if not isinstance(keys, Mapping):
        return as_tool_call(keys)
    named = {"name": keys["toolName"], **keys} if "toolName" in keys else keys
    call = as_tool_call(named)
    return call if call.id else replace(call, id=as_text(first_of(keys, _CALL_ID_KEYS)))


def _kind(part: Mapping[str, Any]) -> str:
    """Its `type`. Bedrock and Gemini have none, and put a part under a key that names its kind."""
    keys = [part["type"]] if part.get("type") else [k for k, v in part.items() if v is not None]
    kinds = [re.sub(r"[\s_-]", "", as_text(key).lower()) for key in keys]
    telling = (kind for kind in kinds if _CALL.fullmatch(kind) or kind == "text")
    return next(telling, kinds[0] if kinds else "")


def _body(part: Mapping[str, Any]) -> Mapping[str, Any]:
    """The keys of a call or a result, which a part with no `type` holds one level down."""
    if "type" in part or "role" in part:
        return part
    return next((value for value in part.values() if isinstance(value, Mapping)), part)


def _as_data(value: Any) -> Any:
    return value.model_dump() if hasattr(value, "model_dump") else value


def _attachment(part: Mapping[str, Any]) -> Attachment | None:
    """Only a URL or the bytes themselves: a conversation never names a file on this machine."""
    inner = part.get("image_url") or part.get("file") or part.get("source") or {}
    keys = inner if isinstance(inner, Mapping) else {"url": inner}
    url = keys.get("url") or keys.get("file_data") or f"data:;base64,{keys.get('data', '')}"
    with suppress(InputError):
        return from_url(url) if re.match("data:|https?://", as_text(url)) else None
    return None
