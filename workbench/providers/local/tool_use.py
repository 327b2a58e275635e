"""Tool calls for a model that was never taught any: it picks a tool's name, then fills it in."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from workbench.core.errors import InputError
from workbench.core.messages import Message, ToolCall
from workbench.core.reply import Reply, totalled
from workbench.providers.local.decoding import DecodingParams
from workbench.providers.local.shaped import check_shape
from workbench.providers.tools import read_tools
from workbench.util.values import Json

_NONE = "none"


def check_tools(tools: object) -> None:
    for tool in read_tools(tools):
        if "type" in tool:
            raise InputError("the embedded model takes only function tools.")
        check_shape(_arguments_of(tool))


def reply_with_tools(
    say: Callable[[Sequence[Message], Json | None], Reply],
    messages: Sequence[Message],
    decoding: DecodingParams,
) -> Reply:
    """`say` gives the model's reply to plain turns, in a shape."""
    talk, tools, spent = _as_plain_talk(messages), _open_tools(decoding.tools, messages), []
    if tools:
        spent.append(say(_choosing(tools, talk), {"enum": [*tools, _NONE]}))
        if (name := json.loads(spent[0].text)) != _NONE:
            shape = _arguments_of(tools[name])
            spent += [say(_filling_in(shape, messages), shape)] if shape["properties"] else []
            call = ToolCall(name, json.loads(spent[1].text) if spent[1:] else {})
            return totalled(
                replace(spent[-1], text="", finish="tool_call", tool_calls=(call,)), spent
            )
    last = say(talk, decoding.shape)
    return totalled(last, [*spent, last])


def _arguments_of(tool: Json) -> Json:
    return {"properties": tool["parameters"].get("properties", {})}


def _filling_in(shape: Json, messages: Sequence[Message]) -> list[Message]:
    said = "\n".join(message.content for message in messages if message.role == "user")
    wanted = (f"{k}: {v.get('description', k)}" for k, v in shape["properties"].items())
    return [
        Message("system", f"Copy from the message, as JSON. {'. '.join(wanted)}"),
        Message("user", said),
    ]


def _open_tools(tools: object, messages: Sequence[Message]) -> dict[str, Json]:
    """One call a turn: it cannot tell when it has called enough."""
    return {} if messages[-1].role == "tool" else {t["name"]: t for t in read_tools(tools)}


def _as_plain_talk(messages: Sequence[Message]) -> list[Message]:
    """With each tool's result in the user turn that led to it."""
    plain: list[Message] = []
    for message in messages:
        if message.answers is not None:
            asked = f"Answer from the text above. {plain.pop().content}"
            plain.append(Message("user", f"{message.content}\n\n{asked}"))
        elif not message.tool_calls:
            plain.append(message)
    return plain


def _choosing(tools: Mapping[str, Json], messages: Sequence[Message]) -> list[Message]:
    """A prompt whose answer is a tool's name, in which each description is an example turn."""
    examples = [(tool.get("description") or name, name) for name, tool in tools.items()]
    turns = [
        Message("system", f"Name the tool that the message needs: {', '.join([*tools, _NONE])}.")
    ]
    for text, name in [*examples, ("Thank you, goodbye.", _NONE)]:
        turns += [Message("user", text), Message("assistant", name)]
    return [*turns, next(message for message in reversed(messages) if message.role == "user")]
