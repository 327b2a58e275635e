"""Reads a conversation that took place elsewhere, with its tool calls and their results.

It knows the forms of Chat Completions, Responses, Anthropic, Bedrock Converse, Gemini, LangChain,
OpenTelemetry and the Vercel SDK. Whatever else could be a tool call is an error, since a grader
must not miss one.

The private functions raise TypeError with a phrase, to which `TurnReader.read` adds the turn.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from workbench.conversations.parts import (
    BUILT_IN_CALL,
    CALL,
    CALL_ID_KEYS,
    NOT_SAID,
    RESULT,
    TurnContents,
    as_data,
    body_of,
    kind_of,
    read_call,
    read_part,
    result_text,
)
from workbench.conversations.roles import (
    ROLE_KEYS,
    ROLES,
    TEXT_KEYS,
    TOOL_ROLES,
    first_of,
    role_of,
    unwrapped,
)
from workbench.core.errors import InputError, suggest
from workbench.core.messages import Message, ToolCall
from workbench.core.tool_calls import as_tool_call
from workbench.util.values import as_text, data_in, fold, quote

# A key that speaks of tools, functions or arguments, except `tool_choice`.
_MAY_HOLD_CALLS = re.compile(r"(?!tool_?choice).*(tool|function).*|arguments")
_CONTENT_KEYS = (*TEXT_KEYS, "parts")
_USUAL_KEYS = frozenset((*ROLE_KEYS, *_CONTENT_KEYS, "finish_reason"))


def recorded_turns(value: object) -> list[Message]:
    """Read a list of turns, or its JSON. Raises InputError for what it cannot read."""
    return TurnReader().read(value)


def readable_turns(turns: Iterable[object], earlier_calls: Sequence[ToolCall]) -> list[Message]:
    """Read the turns that can be read. A tool's result may answer one of the `earlier_calls`."""
    reader = TurnReader(earlier_calls)
    for number, turn in enumerate(turns, 1):
        with suppress(TypeError, InputError):
            reader.add(turn, number)
    return reader.messages


class TurnReader:
    """Reads the turns of one conversation. A tool's result may answer one of `earlier_calls`.

    Turns that are `to_send` to a model must each have content, and no files.
    """

    def __init__(self, earlier_calls: Sequence[ToolCall] = (), *, to_send: bool = False) -> None:
        self.messages: list[Message] = []
        self.has_files = False
        self._earlier_calls = earlier_calls
        self._to_send = to_send

    def read(self, value: object) -> list[Message]:
        """Read a list of turns, or its JSON. Raises InputError for what it cannot read."""
        turns = data_in(value)
        if isinstance(turns, Mapping) and isinstance(turns.get("messages"), list):
            turns = _turns_of_request(turns)
        if not isinstance(turns, list | tuple):
            raise InputError(
                f"{quote(value)} is not a list of turns. Write [{{role, content}}, ...]."
            )
        for number, turn in enumerate(turns, 1):
            try:
                self.add(as_data(turn), number)
            except TypeError as error:
                raise InputError(f"in turn {number}, {error}.") from None
        return self.messages

    def add(self, turn: Any, number: int) -> None:
        if isinstance(turn, Message):
            self.messages.append(turn)
            return
        if isinstance(turn, list | tuple) and len(turn) == 2 and fold(as_text(turn[0])) in ROLES:
            turn = {"role": turn[0], "content": turn[1]}
        if not isinstance(turn, Mapping) or not turn:
            raise InputError(f"turn {number} is {quote(turn)}. Write it as {{role, content}}.")
        turn = unwrapped(turn)
        role = role_of(turn)
        content = first_of(turn, _CONTENT_KEYS)
        if role in ROLES and len(turn) == 2 and isinstance(content, str):
            self.messages.append(Message(ROLES[role], content))
        elif role in TOOL_ROLES and "function" not in turn:
            for result in _results_in(content) or [turn]:
                self._add_result(body_of(result))
        elif role in ROLES:
            self._add_spoken(turn, ROLES[role], number)
        elif is_lone_part(turn):
            self._add_contents("assistant", _contents_of({}, [turn]), may_be_empty=False)
        elif "name" in turn or "function" in turn:  # an app may list just its calls
            self.messages.append(Message("assistant", "", tool_calls=(as_tool_call(turn),)))
        elif not role and "parts" in turn:  # Gemini's default role
            self._add_spoken(turn, "user", number)
        else:
            self._add_by_role(turn, number)

    def _add_by_role(self, turn: Mapping[str, Any], number: int) -> None:
        """Add `{user: ..., assistant: ...}`, whose keys are its roles."""
        names = [first_of(turn, ROLE_KEYS)] if role_of(turn) else list(turn)
        for name in names:
            if fold(as_text(name)) not in ROLES:
                hint = suggest(name, dict.fromkeys(ROLES.values()))
                raise InputError(f"turn {number} has the unknown role {quote(name)}. {hint}")
        for name, content in turn.items():
            self.add({"role": name, "content": content}, number)

    def _add_spoken(self, turn: Mapping[str, Any], role: str, number: int) -> None:
        content = first_of(turn, _CONTENT_KEYS)
        if content is None:
            content = turn.get("refusal")
        contents = _contents_of(turn, content)
        may_be_null = "content" in turn and not self._to_send
        if content is None and not (contents.calls or may_be_null):
            raise InputError(f"turn {number} has no `content`. Add it.")
        if contents.has_files and self._to_send:
            raise InputError(f"turn {number} holds an image or a file, which cannot be sent.")
        if role == "assistant" and not contents.calls:
            _check_no_call_is_missed(turn)
        self.has_files = self.has_files or contents.has_files
        self._add_contents(role, contents, may_be_empty=True)

    def _add_contents(self, role: str, contents: TurnContents, *, may_be_empty: bool) -> None:
        """Add a turn. One that has calls and results becomes those, and then its text."""
        calls = tuple(contents.calls)
        if calls and contents.results:
            self.messages.append(Message(role, "", tool_calls=calls))
            calls = ()
        for result in contents.results:
            self._add_result(result)
        text = "".join(contents.texts)
        if text or calls or contents.files or (may_be_empty and not contents.results):
            files = tuple(contents.files)
            self.messages.append(Message(role, text, tool_calls=calls, attachments=files))

    def _add_result(self, result: Mapping[str, Any]) -> None:
        call = self._find_or_add_call(result)
        output = first_of(result, ("content", "output", "result", "response"))
        is_error = first_of(result, ("is_error", "iserror")) is True
        failed = is_error or result.get("status") in ("failed", "error")
        self.messages.append(Message("tool", result_text(output), answers=call, failed=failed))

    def _find_or_add_call(self, result: Mapping[str, Any]) -> ToolCall:
        """Give the call that a result answers.

        A result of a tool that no listed call names shows that it was called, so that is added.
        """
        call_id = first_of(result, CALL_ID_KEYS)
        name = as_text(first_of(result, ("name", "toolname")))
        earlier_calls: list[ToolCall] = []
        for message in reversed(self.messages):
            earlier_calls.extend(message.tool_calls)
        earlier_calls.extend(self._earlier_calls)
        for call in earlier_calls:
            if call_id and call.id == call_id:
                return call
        if not name and not earlier_calls:
            raise TypeError("a tool's result follows no call. List the call too, or name the tool")
        if not name or any(call.name == name for call in earlier_calls):
            return ToolCall(name, {}, as_text(call_id))
        unlisted_call = read_call({**result, "name": name})
        self.messages.append(Message("assistant", "", tool_calls=(unlisted_call,)))
        return unlisted_call


def is_lone_part(turn: Mapping[str, Any]) -> bool:
    """Tell whether it is a call, a result or reasoning, which Responses lists among the turns."""
    kind = kind_of(turn)
    return any(pattern.fullmatch(kind) for pattern in (CALL, BUILT_IN_CALL, RESULT, NOT_SAID))


def _turns_of_request(request: Mapping[str, Any]) -> list[Any]:
    """List the turns of `{system, messages}`."""
    turns = list(request["messages"])
    if request.get("system"):
        turns.insert(0, {"role": "system", "content": request["system"]})
    return turns


def _results_in(content: object) -> list[Mapping[str, Any]]:
    """List the parts of a tool's turn that are results."""
    if not isinstance(content, list):
        return []
    parts = map(as_data, content)
    return [part for part in parts if isinstance(part, Mapping) and RESULT.fullmatch(kind_of(part))]


def _contents_of(turn: Mapping[str, Any], content: object) -> TurnContents:
    listed_calls = _calls_beside_content(turn)
    contents = TurnContents()
    if isinstance(content, list):
        for part in map(as_data, content):
            read_part(part, contents)
    elif isinstance(content, Mapping) and (
        CALL.fullmatch(kind_of(content)) or content.get("type") == "text"
    ):
        read_part(content, contents)
    else:
        contents.texts.append(as_text(content))
    if content is not turn.get("parts") and isinstance(turn.get("parts"), list):
        # Vercel's UI has a turn's text as `content`, and all of the turn as `parts`.
        whole = _contents_of({}, turn["parts"])
        contents = replace(whole, texts=whole.texts or contents.texts)
    if not listed_calls:
        return contents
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
    if not calls and isinstance(langchain_extras := turn.get("additional_kwargs"), dict):
        return _calls_beside_content(langchain_extras)
    return [read_call(as_data(call)) for call in calls]


def _check_no_call_is_missed(turn: Mapping[str, Any]) -> None:
    keys = dict(turn)
    langchain_extras = turn.get("additional_kwargs")
    if isinstance(langchain_extras, Mapping):
        keys.update(langchain_extras)
    for key, value in keys.items():
        if value and key not in _USUAL_KEYS and _MAY_HOLD_CALLS.fullmatch(fold(str(key))):
            raise TypeError(
                f"{quote(key)} cannot be read, and may hold a tool call. Leave it out, or list the "
                "calls under `tool_calls`, as {name, arguments}"
            )
