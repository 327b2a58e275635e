"""The parts of an answer in Chat Completions' form, as its many servers write them."""

import uuid

from workbench.core.messages import ToolCall
from workbench.core.reply import Finish
from workbench.core.tool_calls import read_arguments
from workbench.util.values import Json

_FINISHES: dict[str, Finish] = {
    "": "complete",
    "stop": "complete",
    "eos": "complete",
    "eos_token": "complete",
    "end_turn": "complete",
    "stop_sequence": "complete",
    # These two become "tool_call" only if the message does hold a call.
    "tool_calls": "complete",
    "function_call": "complete",
    "length": "truncated",
    "model_length": "truncated",
    "max_tokens": "truncated",
    "content_filter": "refusal",
}
GAVE_UP = ("error", "abort", "insufficient_system_resource")


def finish_for(stop: str) -> Finish | None:
    """What a `finish_reason` means, or None if it is not known. Gemini adds a cause to it.

    >>> finish_for("model_length"), finish_for("content_filter: SAFETY"), finish_for("sleepy")
    ('truncated', 'refusal', None)
    """
    return _FINISHES.get(stop.partition(":")[0].lower())


def text_in(content: str | list[Json] | None) -> str:
    """The text of a message's content, which may be a list of parts."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part["type"] == "text")
    return content or ""


def reasoning_in(message: Json) -> str:
    """The thinking beside the text. Mistral has it among the parts of the content."""
    for name in ("reasoning_content", "reasoning"):
        reasoning = message.get(name)
        if isinstance(reasoning, str) and reasoning.strip():
            return reasoning.strip()
    parts = message.get("content")
    if not isinstance(parts, list):
        return ""
    return "".join(text_in(part["thinking"]) for part in parts if part["type"] == "thinking")


def whole_call(call: Json) -> Json:
    """A tool call with the id and the arguments that it needs in order to be sent back."""
    call_id = str(call.get("id") or "").strip()
    if not call_id:
        call_id = f"call_{uuid.uuid4().hex[:24]}"
    whole = call | {"id": call_id}
    if call.get("type") != "custom" and call["function"].get("arguments") in (None, "", "null"):
        whole["function"] = call["function"] | {"arguments": "{}"}
    return whole


def tool_call(call: Json) -> ToolCall:
    if call.get("type") == "custom":
        return ToolCall(call["custom"]["name"], call["custom"]["input"], call["id"])
    function = call["function"]
    return ToolCall(function["name"], read_arguments(function["arguments"]), call["id"])


def turn_to_send_back(message: Json) -> Json | None:
    """The message for a later request, if it holds more that the server needs than its text."""
    has_calls = bool(message.get("tool_calls"))
    reasoning = message.get("reasoning_content")
    if not has_calls and reasoning is None:
        return None
    turn: Json = {"role": "assistant"}
    if has_calls:
        turn |= {key: value for key, value in message.items() if value or key == "content"}
    if reasoning is not None:
        turn["reasoning_content"] = reasoning
    return turn
