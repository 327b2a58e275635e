"""The parts of an answer in Chat Completions' form, as its many servers write them."""

import uuid

from workbench.core.messages import ToolCall
from workbench.core.reply import Finish
from workbench.core.tool_calls import read_arguments
from workbench.util.values import Json

_FINISHES: dict[str, Finish] = {
    **dict.fromkeys(("", "stop", "eos", "eos_token", "end_turn", "stop_sequence"), "complete"),
    **dict.fromkeys(("tool_calls", "function_call"), "complete"),  # unless there is such a call
    **dict.fromkeys(("length", "model_length", "max_tokens"), "truncated"),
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
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part["type"] == "text")
    return content or ""


def reasoning_in(message: Json) -> str:
    """The thinking beside the text. Mistral has it among the parts of the content."""
    for name in ("reasoning_content", "reasoning"):
        if isinstance(message.get(name), str) and message[name].strip():
            return str(message[name]).strip()
    parts = message["content"] if isinstance(message.get("content"), list) else []
    return "".join(text_in(part["thinking"]) for part in parts if part["type"] == "thinking")


def whole_call(call: Json) -> Json:
    """A tool call with the id and the arguments that it needs in order to be sent back."""
    whole = call | {"id": str(call.get("id") or "").strip() or f"call_{uuid.uuid4().hex[:24]}"}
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
    if message.get("tool_calls"):
        kept = {k: v for k, v in message.items() if v or k == "content"}
    elif message.get("reasoning_content") is not None:
        kept = {}
    else:
        return None
    if message.get("reasoning_content") is not None:
        kept["reasoning_content"] = message["reasoning_content"]
    return {"role": "assistant"} | kept
