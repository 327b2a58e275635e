"""Puts a streamed answer together, as the whole answer that its API would have given."""

import json
import re
from collections.abc import Callable

from workbench.core.tool_calls import read_arguments
from workbench.util.values import Json

_AFTER_AN_EVENT = re.compile(r"(?<=\n\n)|(?<=\r\n\r\n)")
_DATA_LINE = re.compile(r"^data: ?(.*?)\r?$", re.MULTILINE)
_CHAT_TEXTS = ("content", "refusal", "reasoning_content", "reasoning")
_RESPONSE_ENDINGS = ("response.completed", "response.incomplete", "response.failed")


class BrokenStream(Exception):
    """A stream ended before its answer did."""


def events_in(stream: str) -> list[Json]:
    """The JSON object in each event that has one."""
    return [event for event in map(_event_in, _AFTER_AN_EVENT.split(stream)) if event]


def error_in(events: list[Json]) -> Json | None:
    """The event that reports an error, if there is one."""
    errors = (event for event in events if event.get("error") or event.get("type") == "error")
    return next(errors, None)


def without_usage_event(stream: str) -> str:
    """A Chat Completions stream without the event that holds only the token counts."""
    kept = []
    for text in _AFTER_AN_EVENT.split(stream):
        event = _event_in(text)
        if event.get("choices") or not event.get("usage"):
            kept.append(text)
    return "".join(kept)


def _event_in(text: str) -> Json:
    try:
        event = json.loads("\n".join(_DATA_LINE.findall(text)))
    except ValueError:
        return {}
    return event if isinstance(event, dict) else {}


def _chat_completion(events: list[Json]) -> Json:
    whole: Json = {}
    message: Json = {"role": "assistant"}
    calls: list[Json] = []
    finish = None
    for event in events:
        whole |= {key: value for key, value in event.items() if value}
        for choice in event.get("choices") or ():
            if choice.get("index"):  # only the first of several answers is shown
                continue
            finish = choice.get("finish_reason") or finish
            delta = choice.get("delta") or {}
            for key in _CHAT_TEXTS:
                if isinstance(delta.get(key), str):
                    message[key] = message.get(key, "") + delta[key]
            for piece in delta.get("tool_calls") or ():
                _add_to_tool_calls(piece, calls)
    if finish is None:
        raise BrokenStream
    message["tool_calls"] = calls
    return whole | {"choices": [{"message": message, "finish_reason": finish}]}


def _add_to_tool_calls(piece: Json, calls: list[Json]) -> None:
    """A piece goes on with the last call of its index, unless it has another id."""
    call = next((call for call in reversed(calls) if call["index"] == piece.get("index")), None)
    if call is None or (piece.get("id") and piece["id"] != call["id"]):
        function = {"name": "", "arguments": ""}
        call = {"index": piece.get("index"), "id": piece.get("id"), "function": function}
        calls.append(call)
    more = piece.get("function") or {}
    call["function"]["name"] = more.get("name") or call["function"]["name"]
    call["function"]["arguments"] += more.get("arguments") or ""


def _response(events: list[Json]) -> Json:
    endings = [event for event in events if event.get("type") in _RESPONSE_ENDINGS]
    if not endings:
        raise BrokenStream
    response: Json = endings[-1]["response"]
    items = [event["item"] for event in events if event.get("type") == "response.output_item.done"]
    return response | {"output": response.get("output") or items}


def _anthropic_message(events: list[Json]) -> Json:
    message: Json = {}
    blocks: dict[int, Json] = {}
    for event in events:
        match event.get("type"):
            case "message_start":
                message = event["message"]
            case "content_block_start":
                blocks[event["index"]] = event["content_block"]
            case "content_block_delta":
                block = blocks[event["index"]]
                for key in event["delta"].keys() & {"text", "thinking", "partial_json"}:
                    block[key] = block.get(key, "") + event["delta"][key]
            case "message_delta":
                counts = {key: count for key, count in event.get("usage", {}).items() if count}
                message |= event["delta"] | {"usage": message.get("usage", {}) | counts}
    if not message.get("stop_reason"):
        raise BrokenStream
    for block in blocks.values():
        if block.get("partial_json"):
            block["input"] = read_arguments(block["partial_json"])
    return message | {"content": list(blocks.values())}


WHOLE_ANSWER: dict[str, Callable[[list[Json]], Json]] = {
    "openai-chat": _chat_completion,
    "openai": _response,
    "anthropic": _anthropic_message,
}
