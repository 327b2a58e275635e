"""A loopback model that calls a tool and then answers, in full detail, so that real SDKs take it.

It speaks Chat Completions, Responses and Messages, whole or streamed. Each call costs `CALL_COST`.
"""

import json
import uuid
from typing import NamedTuple

from tests.support.service import Raw

PRICE = {"input": 10, "output": 100}
CALL_COST = 0.002  # of 100 tokens in and 10 out


class Said(NamedTuple):
    """What the model says: a text, or else a call of a tool with these arguments."""

    text: str = ""
    tool: str = ""
    arguments: str = ""


def text_in(content):
    if isinstance(content, list):
        return "".join(part.get("text") or text_in(part.get("content", "")) for part in content)
    return content or ""


def turns_of(call):
    turns = call.body.get("messages") or call.body["input"]
    return [{"role": "user", "content": turns}] if isinstance(turns, str) else turns


def system_of(call):
    turns = [turn for turn in turns_of(call) if turn.get("role") in ("system", "developer")]
    texts = [call.body.get("system"), call.body.get("instructions")]
    return "".join(map(text_in, texts + [turn["content"] for turn in turns]))


def question_of(call):
    return next(text_in(turn["content"]) for turn in turns_of(call) if turn.get("role") == "user")


def tool_result_of(call):
    """The result that a request ends with, or None if it ends with none."""
    last = turns_of(call)[-1]
    if last.get("type") == "function_call_output":
        return text_in(last["output"])
    is_result = last["role"] == "tool" or "tool_result" in json.dumps(last["content"])
    return text_in(last["content"]) if is_result else None


def weather_model(call):
    """Look the city up, then repeat the result. It answers in verse if it is told to rhyme."""
    result = tool_result_of(call)
    if result is None and call.body.get("tools"):
        return Said(tool="weather", arguments=json.dumps({"city": question_of(call)}))
    if "Rhyme" in system_of(call):
        return Said("Roses are red.")
    return Said(result or question_of(call))


def speaking(model):
    """A `Service.answer` for a function from a call to what is `Said`."""

    def answer(call):
        said = model(call)
        if isinstance(said, str):
            said = Said(said)
        if not isinstance(said, Said):
            return said
        path = call.path.partition("?")[0]
        whole, events = _FORMS[path.rpartition("/")[2]](said, call.body)
        if not call.body.get("stream"):
            return Raw(whole)
        return Raw(event_stream(events), headers={"content-type": "text/event-stream"})

    return answer


def event_stream(events):
    lines = []
    for event in events:
        if isinstance(event, dict) and "type" in event:
            lines.append(f"event: {event['type']}\n")
        lines.append(f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n")
    return "".join(lines)


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def _new_id(kind):
    return f"{kind}_{uuid.uuid4().hex}"


def _chat(said, body):
    head = {"id": _new_id("chatcmpl"), "created": 1, "model": body.get("model", "m")}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    message = {"role": "assistant", "content": said.text or None}
    deltas = [{"role": "assistant", "content": piece} for piece in _halves(said.text)]
    if said.tool:
        call = {"id": _new_id("call"), "type": "function"}
        function = {"name": said.tool, "arguments": said.arguments}
        message["tool_calls"] = [call | {"function": function}]
        pieces = [call | {"function": function | {"arguments": ""}}]
        pieces += [{"function": {"arguments": piece}} for piece in _halves(said.arguments)]
        deltas = [{"role": "assistant", "tool_calls": [{"index": 0, **each}]} for each in pieces]
    finish = {"index": 0, "finish_reason": "tool_calls" if said.tool else "stop"}
    whole = {"object": "chat.completion", "choices": [finish | {"message": message}]}
    choices = [{"index": 0, "delta": delta} for delta in deltas] + [finish | {"delta": {}}]
    chunks = [{"choices": [choice]} for choice in choices]
    if body.get("stream_options", {}).get("include_usage"):
        chunks.append({"choices": [], "usage": usage})
    events = [head | {"object": "chat.completion.chunk"} | chunk for chunk in chunks]
    return head | whole | {"usage": usage}, [*events, "[DONE]"]


def _responses(said, body):
    item = {"id": _new_id("item"), "status": "completed"}
    at = {"item_id": item["id"], "output_index": 0}
    if said.tool:
        item |= {"type": "function_call", "call_id": _new_id("call"), "name": said.tool}
        begun = item | {"arguments": ""}
        item["arguments"] = said.arguments
        kind = "response.function_call_arguments.delta"
        deltas = [{"type": kind, **at, "delta": piece} for piece in _halves(said.arguments)]
    else:
        item |= {"type": "message", "role": "assistant"}
        begun = item | {"content": []}
        part = {"type": "output_text", "text": said.text, "annotations": []}
        item["content"] = [part]
        at["content_index"] = 0
        deltas = [{"type": "response.content_part.added", **at, "part": part | {"text": ""}}]
        kind = "response.output_text.delta"
        deltas += [{"type": kind, **at, "delta": p, "logprobs": []} for p in _halves(said.text)]
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    usage["input_tokens_details"] = {"cached_tokens": 0, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 0}
    head = {"id": _new_id("resp"), "object": "response", "created_at": 1, "model": body["model"]}
    head |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    whole = head | {"status": "completed", "output": [item], "usage": usage}
    events = [
        {"type": "response.created", "response": head | {"status": "in_progress", "output": []}},
        {"type": "response.output_item.added", "output_index": 0, "item": begun},
        *deltas,
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]
    return whole, [event | {"sequence_number": number} for number, event in enumerate(events)]


def _messages(said, body):
    if said.tool:
        begun = {"type": "tool_use", "id": _new_id("toolu"), "name": said.tool, "input": {}}
        block = begun | {"input": json.loads(said.arguments)}
        deltas = [{"type": "input_json_delta", "partial_json": p} for p in _halves(said.arguments)]
    else:
        begun = {"type": "text", "text": ""}
        block = begun | {"text": said.text}
        deltas = [{"type": "text_delta", "text": piece} for piece in _halves(said.text)]
    head = {"id": _new_id("msg"), "type": "message", "role": "assistant", "model": body["model"]}
    stop = {"stop_reason": "tool_use" if said.tool else "end_turn", "stop_sequence": None}
    usage = {"input_tokens": 100, "output_tokens": 10}
    first = head | {"content": [], "usage": usage | {"output_tokens": 1}}
    events = [
        {"type": "message_start", "message": first},
        {"type": "content_block_start", "index": 0, "content_block": begun},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 10}},
        {"type": "message_stop"},
    ]
    return head | stop | {"content": [block], "usage": usage}, events


_FORMS = {"completions": _chat, "responses": _responses, "messages": _messages}
