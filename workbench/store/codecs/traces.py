"""Spans and transcripts as JSON data, in which a conversation stands once.

A span refers to its stored reply by id, where it can. An app that passes the conversation on to
its model has that as a range of the messages before it, and not as copies.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from workbench.core.messages import Message
from workbench.core.reply import Reply
from workbench.core.trace import Span
from workbench.core.transcript import Transcript
from workbench.store.codecs.messages import (
    ReadFile,
    decode_message,
    decode_reply,
    encode_message,
    encode_reply,
)
from workbench.util.values import Json

_MOST_STARTS = 8  # places with the same message, from which a range is tried


@dataclass(frozen=True)
class Stored:
    """What encoded records may refer to: replies by their ids, and attachments by their keys."""

    replies: Mapping[int, Reply] = field(default_factory=dict)
    read_file: ReadFile | None = None
    has_ids: bool = False  # whether the records' reply ids are sure to be rows of today's store

    def reply_id_in(self, data: Json) -> int | None:
        return data.get("reply_id") if self.has_ids else None

    def reply_in(self, data: Json) -> Reply | None:
        """The reply that a span or a cell holds, or else refers to, at the cost it had then."""
        if "reply" in data:
            return decode_reply(data["reply"])
        reply = self.replies.get(data.get("reply_id", 0))
        if reply is None or reply.cost == data.get("cost"):
            return reply
        return replace(reply, cost=data.get("cost"))


def reply_keys(reply: Reply | None, reply_id: int | None, by_id: bool) -> Json:
    """The keys for a reply: the whole of it or, `by_id`, only its id and its cost."""
    if reply is None:
        return {}
    if reply_id is None:
        return {"reply": encode_reply(reply)}
    if by_id:
        return {"reply_id": reply_id, "cost": reply.cost}
    return {"reply_id": reply_id, "reply": encode_reply(reply)}


class _History:
    """The visible messages so far, as an app passes them on: without their tool calls."""

    def __init__(self, messages: Iterable[Message]) -> None:
        self.messages: list[Message] = []
        self._positions: dict[tuple[str, str], list[int]] = {}
        self.add(messages)

    def add(self, messages: Iterable[Message]) -> None:
        for message in messages:
            positions = self._positions.setdefault((message.role, message.content), [])
            positions.append(len(self.messages))
            if message.tool_calls:
                message = replace(message, tool_calls=())
            self.messages.append(message)

    def longest_range(self, messages: Sequence[Message], first: int) -> range:
        """The longest stretch of the history that `messages` repeats from `first` on."""
        best = range(0)
        starts = self._positions.get((messages[first].role, messages[first].content), [])
        for start in starts[:_MOST_STARTS]:
            length = 0
            for said, repeated in zip(self.messages[start:], messages[first:], strict=False):
                if said != repeated:
                    break
                length += 1
            if length > len(best):
                best = range(start, start + length)
        return best


def encode_spans(spans: Iterable[Span], before: Iterable[Message], by_id: bool) -> list[Json]:
    """`before` has the messages that came before these spans."""
    history = _History(before)
    return [_encode_span(span, history, by_id) for span in spans]


def decode_spans(
    rows: Iterable[Json], before: Iterable[Message], stored: Stored
) -> tuple[Span, ...]:
    history = _History(before)
    return tuple(_decode_span(row, history, stored) for row in rows)


def _encode_span(span: Span, history: _History, by_id: bool) -> Json:
    data: Json = {"kind": span.kind, "name": span.name}
    data |= reply_keys(span.reply, span.reply_id, by_id)
    if span.latency_ms is not None:
        data["latency_ms"] = span.latency_ms
    if span.is_inner:
        data["is_inner"] = True
        data["inputs"] = _with_ranges(span.inputs, history)
    else:
        data["inputs"] = [encode_message(message) for message in span.inputs]
        history.add(span.inputs)
    if span.children:
        data["children"] = [_encode_span(child, history, by_id) for child in span.children]
    if span.output is None:
        return data
    if span.reply and span.output == span.reply.as_message():
        data["output_is_reply"] = True
    else:
        data["output"] = encode_message(span.output)
    if not span.is_inner:
        history.add([span.output])
    return data


def _decode_span(data: Json, history: _History, stored: Stored) -> Span:
    is_inner = data.get("is_inner", False)
    inputs: list[Message] = []
    for each in data["inputs"]:
        if "repeats" in each:
            inputs += history.messages[each["repeats"]["start"] : each["repeats"]["stop"]]
        else:
            inputs.append(decode_message(each, stored.read_file))
    if not is_inner:
        history.add(inputs)
    children = [_decode_span(child, history, stored) for child in data.get("children", ())]
    reply = stored.reply_in(data)
    output = None
    if "output" in data:
        output = decode_message(data["output"], stored.read_file)
    elif reply and data.get("output_is_reply"):
        output = reply.as_message()
    if output and not is_inner:
        history.add([output])
    return Span(
        kind=data["kind"],
        name=data["name"],
        inputs=tuple(inputs),
        output=output,
        children=tuple(children),
        reply=reply,
        reply_id=stored.reply_id_in(data),
        latency_ms=data.get("latency_ms"),
        is_inner=is_inner,
    )


def _with_ranges(messages: Sequence[Message], history: _History) -> list[Json]:
    rows = []
    position = 0
    while position < len(messages):
        if repeated := history.longest_range(messages, position):
            rows.append({"repeats": {"start": repeated.start, "stop": repeated.stop}})
        else:
            rows.append(encode_message(messages[position]))
        position += len(repeated) or 1
    return rows


def encode_transcript(transcript: Transcript, by_id: bool) -> Json:
    prompt = transcript.prompt()
    data = {
        "reply": encode_reply(transcript.reply),
        "prompt": [encode_message(message) for message in prompt],
        "spans": encode_spans(transcript.spans, prompt, by_id),
        "data": transcript.data,
        "failure": transcript.failure,
        "age": transcript.age,
        "calls_known": transcript.calls_known,
    }
    if transcript.first_token_ms is not None:
        data["first_token_ms"] = transcript.first_token_ms
    return data


def decode_transcript(data: Json, stored: Stored) -> Transcript:
    prompt = [decode_message(row, stored.read_file) for row in data["prompt"]]
    return Transcript(
        reply=decode_reply(data["reply"]),
        prompt=partial(tuple, prompt),
        spans=decode_spans(data["spans"], prompt, stored),
        data=data["data"],
        failure=data["failure"],
        age=data["age"],
        calls_known=data["calls_known"],
        first_token_ms=data.get("first_token_ms"),
    )


def reply_ids_in(spans: Iterable[Json]) -> Iterable[int]:
    """The ids of the stored replies that encoded spans refer to."""
    for span in spans:
        if "reply_id" in span:
            yield span["reply_id"]
        yield from reply_ids_in(span.get("children", ()))
