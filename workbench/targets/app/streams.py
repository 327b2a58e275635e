"""An app's answer that comes as a stream: server-sent events, or JSON lines."""

import json
import re
from bisect import bisect_left
from collections.abc import Callable

from workbench.backends.errors import CallError, TransientError
from workbench.backends.http_transport import Answer, Arrival
from workbench.util.values import quote

# Any comments and other fields, then a `data:` line, then a blank line or more data.
_EVENT_STREAM = re.compile(r"(?:(?::|event:|id:|retry:).*\n|\s)*data:.*\n(?:\r?\n|data:)")
_STREAM_TYPE = re.compile(r"event-stream|nd-?json|jsonl|json-seq|stream\+json")
_NUMBERED_LINE = re.compile(r'[0-9a-f]:["\[{]')  # the Vercel SDK's data stream
# An `error` event, or the Vercel SDK's part for an error, with the line after it.
_ERROR_LINES = re.compile(r"^(event: ?error\b|3:\").*(\n.*)?", re.MULTILINE)


def is_event_stream(text: str) -> bool:
    r"""Whether a text begins as server-sent events do.

    >>> is_event_stream("data: Hel\n\ndata: lo\n\n"), is_event_stream("data: 5 rows")
    (True, False)
    """
    return _EVENT_STREAM.match(text[:5000]) is not None


def events_in(text: str, content_type: str) -> list[object] | None:
    """Each event's data, parsed if it is JSON. None if the text is one whole answer."""
    read = _reader_for(text, content_type)
    return read(text) if read else None


def first_arrival(answer: Answer, is_wanted: Callable[[object], bool]) -> float | None:
    """When the first wanted event of a stream came. None if there is none, or it is no stream."""
    read = _reader_for(answer.text, answer.headers.get("content-type", ""))
    if read is None:
        return None
    content = answer.text.encode(errors="replace")

    def has_come(arrival: Arrival) -> bool:
        so_far = content[: arrival.size].decode(errors="ignore")
        return any(map(is_wanted, read(so_far)))

    index = bisect_left(answer.arrivals, True, key=has_come)
    return answer.arrivals[index].time if index < len(answer.arrivals) else None


def _reader_for(text: str, content_type: str) -> Callable[[str], list[object]] | None:
    """What reads the events of this kind of stream, or None if the text is no stream."""
    if "event-stream" in content_type or is_event_stream(text):
        return _server_sent_events
    lines = _lines(text)
    if len(lines) > 1 and all(map(_NUMBERED_LINE.match, lines)):
        return _numbered_lines
    if _STREAM_TYPE.search(content_type):
        return _json_lines
    if len(lines) > 1 and all(isinstance(_parsed(line), dict) for line in lines):
        return _json_lines
    return None


def _server_sent_events(text: str) -> list[object]:
    events = (_data_of(event) for event in re.split(r"(?:\r?\n){2,}", text))
    return [_parsed(data) for data in events if data not in (None, "[DONE]")]


def _numbered_lines(text: str) -> list[object]:
    return [{line[0]: _parsed(line[2:])} for line in _lines(text)]


def _json_lines(text: str) -> list[object]:
    return list(map(_parsed, _lines(text)))


def _lines(text: str) -> list[str]:
    return [line for line in re.split(r"\r?\n", text) if line.strip()]


def check_whole(text: str, events: list[object]) -> None:
    """Raise CallError if a stream reports an error, or breaks off inside an event."""
    for event in events:
        if isinstance(event, dict) and (event.get("error") or event.get("type") == "error"):
            raise CallError(f"the app's stream reports an error: {quote(event, 200)}")
    if match := _ERROR_LINES.search(text):
        raise CallError(f"the app's stream reports an error: {quote(match[0], 200)}")
    has_objects = any(isinstance(event, dict) for event in events)
    if has_objects and isinstance(events[-1], str) and events[-1].lstrip().startswith("{"):
        raise TransientError("the app's stream broke off inside an event", possibly_billed=True)


def _data_of(event: str) -> str | None:
    """The text of a server-sent event's `data:` lines, or None if it has none."""
    lines = re.findall(r"^data: ?(.*?)\r?$", event, re.MULTILINE)
    return "\n".join(lines) if lines else None


def _parsed(text: str | None) -> object:
    """An event's data, parsed if it is JSON. Bare text stays text, even if it spells a number."""
    if text and text.lstrip().startswith(("{", "[", '"')):
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            pass
    return text
