"""An app's answer that comes as a stream: server-sent events, or JSON lines."""

import json
import re

_EVENT_STREAM = re.compile(r"(?:(?::|event:|id:|retry:).*\n|\s)*data:.*\n(?:\r?\n|data:)")
_STREAM_TYPE = re.compile(r"event-stream|nd-?json|jsonl|json-seq|stream\+json")
_NUMBERED_LINE = re.compile(r'[0-9a-f]:["\[{]')  # the Vercel SDK's data stream


def is_event_stream(text: str) -> bool:
    r"""Whether a text begins as server-sent events do.

    >>> is_event_stream("data: Hel\n\ndata: lo\n\n"), is_event_stream("data: 5 rows")
    (True, False)
    """
    return _EVENT_STREAM.match(text[:5000]) is not None


def events_in(text: str, content_type: str) -> list[object] | None:
    """Each event's data, parsed if it is JSON. None if the text is one whole answer."""
    if "event-stream" in content_type or is_event_stream(text):
        events = (_data_of(event) for event in re.split(r"(?:\r?\n){2,}", text))
        return [_parsed(data) for data in events if data not in (None, "[DONE]")]
    lines = [line for line in re.split(r"\r?\n", text) if line.strip()]
    if len(lines) > 1 and all(map(_NUMBERED_LINE.match, lines)):
        return [{line[0]: _parsed(line[2:])} for line in lines]
    if _STREAM_TYPE.search(content_type):
        return list(map(_parsed, lines))
    if len(lines) > 1 and all(isinstance(_parsed(line), dict) for line in lines):
        return list(map(_parsed, lines))
    return None


def _data_of(event: str) -> str | None:
    lines = re.findall(r"^data: ?(.*?)\r?$", event, re.MULTILINE)
    return "\n".join(lines) if lines else None


def _parsed(text: str | None) -> object:
    """Bare text stays text, even where it spells a number."""
    if text and text.lstrip().startswith(("{", "[", '"')):
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            pass
    return text
