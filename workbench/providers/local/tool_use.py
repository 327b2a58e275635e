"""Tool calls for a model that was never taught any: it picks a tool's name, then fills it in."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from workbench.core.errors import InputError
from workbench.core.messages import Message, ToolCall
from workbench.core.reply import Reply, totalled
from workbench.providers.local.params import DecodingParams
from workbench.providers.local.structured_output import check_shape, written_out
from workbench.providers.tools import read_tools
from workbench.util.values import Json

_NO_TOOL = "none"

# Gives the model's reply to plain turns, as JSON that fits a schema if there is one.
Generate = Callable[[Sequence[Message], Json | None], Reply]


def check_tools(tools: object) -> None:
    """Raise InputError unless the embedded model can call each of these tools."""
    for tool in read_tools(tools):
        if "type" in tool:
            raise InputError("the embedded model takes only function tools.")
        check_shape(_arguments_schema(tool))


def reply_with_tools(
    generate: Generate, messages: Sequence[Message], decoding: DecodingParams
) -> Reply:
    """Reply with a tool call or with an answer. The reply's usage counts every step."""
    turns = _as_plain_turns(messages)
    tools = _callable_tools(decoding.tools, messages)
    steps = []
    if tools:
        choice = generate(_tool_choice_prompt(tools, turns), {"enum": [*tools, _NO_TOOL]})
        name = json.loads(choice.text)
        if name != _NO_TOOL:
            return _call_tool(generate, tools[name], messages, choice=choice)
        steps.append(choice)
    answer = generate(turns, decoding.shape)
    return totalled(answer, [*steps, answer])


def _call_tool(generate: Generate, tool: Json, messages: Sequence[Message], choice: Reply) -> Reply:
    """Have the model fill in the arguments of the tool that it chose, and reply with that call."""
    steps = [choice]
    arguments = {}
    schema = _arguments_schema(tool)
    if schema["properties"]:
        filled = generate(_arguments_prompt(schema, messages), schema)
        steps.append(filled)
        arguments = json.loads(filled.text)
    call = ToolCall(tool["name"], arguments)
    reply = replace(steps[-1], text="", finish="tool_call", tool_calls=(call,))
    return totalled(reply, steps)


def _arguments_schema(tool: Json) -> Json:
    return {"properties": written_out(tool["parameters"]).get("properties", {})}


def _arguments_prompt(schema: Json, messages: Sequence[Message]) -> list[Message]:
    """A prompt whose answer is a tool's arguments, copied from what the user has said."""
    user_text = "\n".join(message.content for message in messages if message.role == "user")
    descriptions = [
        f"{name}: {part.get('description', name)}" for name, part in schema["properties"].items()
    ]
    return [
        Message("system", f"Copy from the message, as JSON. {'. '.join(descriptions)}"),
        Message("user", user_text),
    ]


def _callable_tools(tools: object, messages: Sequence[Message]) -> dict[str, Json]:
    """The tools that the model may call next, by name.

    It gets one call in a turn, since it cannot tell when it has called enough.
    """
    if messages[-1].role == "tool":
        return {}
    return {tool["name"]: tool for tool in read_tools(tools)}


def _as_plain_turns(messages: Sequence[Message]) -> list[Message]:
    """The turns without tool calls, and with each result in the user turn that led to it."""
    plain: list[Message] = []
    for message in messages:
        if message.answers is not None:
            question = plain.pop().content
            text = f"{message.content}\n\nAnswer from the text above. {question}"
            plain.append(Message("user", text))
        elif not message.tool_calls:
            plain.append(message)
    return plain


def _tool_choice_prompt(tools: Mapping[str, Json], messages: Sequence[Message]) -> list[Message]:
    """A prompt whose answer is a tool's name, in which each description is an example turn."""
    examples = [(tool.get("description") or name, name) for name, tool in tools.items()]
    examples.append(("Thank you, goodbye.", _NO_TOOL))
    names = ", ".join([*tools, _NO_TOOL])
    turns = [Message("system", f"Name the tool that the message needs: {names}.")]
    for text, name in examples:
        turns += [Message("user", text), Message("assistant", name)]
    last_user_turn = next(message for message in reversed(messages) if message.role == "user")
    return [*turns, last_user_turn]
