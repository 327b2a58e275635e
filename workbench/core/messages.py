"""A message, and what it may carry besides text.

Users and plugins unpack a message as `role, content`, and a tool call as `name, arguments`. So
those two stay pairs, and the rest are attributes beside the pair.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

from workbench.core.attachments import PDF, PDF_NAME, Attachment
from workbench.core.values import Json, as_text, quote, to_json, too_deep

_ARGUMENTS = ("arguments", "input", "args", "kwargs", "parameters")


class _Call(NamedTuple):
    name: str
    arguments: Any


class ToolCall(_Call):
    """A call that the model asked for. Arguments that were not valid JSON stay text."""

    id: str = ""

    def with_id(self, call_id: object) -> Self:
        call = type(self)(*self)
        call.id = as_text(call_id)
        return call

    def as_json(self) -> list[object]:
        return [*self, self.id]

    @classmethod
    def from_json(cls, row: Sequence[Any]) -> Self:
        return cls(*row[:2]).with_id("".join(row[2:]))

    def __str__(self) -> str:
        return f"{self.name}({as_text(self.arguments)})"


class _Text(NamedTuple):
    role: str
    content: str


class Message(_Text):
    """A turn of `system`, `user` or `assistant`, or the result of a `tool`."""

    attachments: tuple[Attachment, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()
    answers: ToolCall | None = None  # of a tool's result
    failed: bool = False  # the tool raised
    raw: Any = None  # an assistant turn as its provider gave it, reasoning included
    inner: bool = False  # between an app and its own model

    def carrying(self, **extras: object) -> Self:
        message = type(self)(*self)
        vars(message).update({name: each for name, each in (vars(self) | extras).items() if each})
        return message

    def as_json(self, *, to_hash: bool = False) -> Sequence[object]:
        """Plain text is the bare pair, which is what stored requests' hashes are made from."""
        if not (extras := vars(self)):
            return self
        files = [[a.key] if to_hash else [a.name, a.media_type, a.key] for a in self.attachments]
        calls = [call.as_json() for call in self.tool_calls]
        answers = self.answers and self.answers.as_json()
        extras = extras | {"attachments": files, "tool_calls": calls, "answers": answers}
        return [*self, {name: each for name, each in sorted(extras.items()) if each}]

    @classmethod
    def from_json(cls, row: Sequence[Any], read: Callable[[str], bytes] | None = None) -> Self:
        """`read` gives an attachment's bytes by its key."""
        extras = dict(*row[2:])
        extras["attachments"] = tuple(
            Attachment(name, kind, key, load=read and partial(read, key))
            for name, kind, key in extras.get("attachments", ())
        )
        extras["tool_calls"] = tuple(map(ToolCall.from_json, extras.get("tool_calls", ())))
        extras["answers"] = "answers" in extras and ToolCall.from_json(extras["answers"])
        return cls(*row[:2]).carrying(**extras)

    def in_chat_form(self) -> Json:
        """As Chat Completions has it, which is also what users' functions get."""
        form: Json = {"role": self.role, "content": self.content}
        if self.attachments:
            text = [{"type": "text", "text": self.content}] if self.content else []
            form["content"] = [*map(_chat_part, self.attachments), *text]
        if self.tool_calls:
            form["tool_calls"] = [
                {"id": c.id, "type": "function", "function": function_form(c)}
                for c in self.tool_calls
            ]
        if self.answers is not None:
            form["tool_call_id"] = self.answers.id
        return form

    def __repr__(self) -> str:
        extras = "".join(f", {name}={each!r}" for name, each in vars(self).items() if name != "raw")
        return f"Message(role={self.role!r}, content={self.content!r}{extras})"


def function_form(call: ToolCall) -> dict[str, str]:
    """OpenAI's, in which the arguments are JSON text."""
    is_text = isinstance(call.arguments, str)
    return {"name": call.name, "arguments": call.arguments if is_text else to_json(call.arguments)}


def _chat_part(file: Attachment) -> Json:
    if file.media_type == PDF:
        return {"type": "file", "file": {"filename": PDF_NAME, "file_data": file.url}}
    return {"type": "image_url", "image_url": {"url": file.url}}


def with_calls(text: str, tool_calls: Sequence[ToolCall]) -> str:
    calls = list(map(str, tool_calls))
    return "\n".join([text, *calls] if text else calls)


def read_arguments(arguments: object) -> Any:
    """A tool call's arguments as data. Text that does not parse stays text."""
    try:
        data = json.loads(arguments or "{}") if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        return arguments
    return arguments if too_deep(data) else data


def as_tool_call(call: object) -> ToolCall:
    """From a pair, or from a mapping or an SDK's object in any of the APIs' forms."""
    if isinstance(call, ToolCall):
        return call
    keys = call.model_dump() if hasattr(call, "model_dump") else call
    if isinstance(keys, list | tuple) and len(keys) == 2:
        keys = {"name": keys[0], "arguments": keys[1]}
    call_id = (keys.get("call_id") or keys.get("id")) if isinstance(keys, Mapping) else ""
    if isinstance(keys, Mapping):
        keys = keys.get("function") or keys.get("custom") or keys
    if not (isinstance(keys, Mapping) and isinstance(keys.get("name"), str)):
        raise TypeError(f"`tool_calls` is a list of {{name, arguments}}, and holds {quote(call)}")
    arguments: Any = next((keys[key] for key in _ARGUMENTS if key in keys), {})
    return ToolCall(keys["name"], read_arguments(arguments)).with_id(call_id)
