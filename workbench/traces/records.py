"""What a trace file holds, in one form for every exporter, and the trace that is made of it."""

import math
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from workbench.core.messages import Message
from workbench.util.values import Json, as_text, is_blank, quote

SpanKind = Literal["model", "tool", "agent", "embedding", "step"]


@dataclass(slots=True)
class ExportedSpan:
    """One span of a file. `inputs`, `outputs` and `system` are as they were recorded, unread."""

    trace_id: str
    id: str
    parent_id: str = ""
    name: str = ""
    kind: SpanKind = "step"
    start: int | None = None  # in microseconds
    end: int | None = None
    inputs: Any = None
    outputs: Any = None
    system: Any = None
    model: str | None = None
    input_tokens: float | None = None
    output_tokens: float | None = None
    cost: float | None = None
    session_id: str | None = None
    call_id: str = ""  # of the tool call that it ran, or of a model's response
    failed: bool = False


class SpanEvent(NamedTuple):
    """An event of a span, which may have been exported apart from it, as a log record."""

    trace_id: str
    span_id: str
    name: str
    data: Json


class TraceScore(NamedTuple):
    """A score or a piece of feedback that was given to a trace."""

    trace_id: str
    name: str
    value: Any


Record = ExportedSpan | SpanEvent | TraceScore
SUMMARY = ""  # the id of a span that stands for a whole trace, as Langfuse describes one


@dataclass(slots=True)
class ImportedTrace:
    """One trace as a conversation: what came before, the user's turn, and what answered it."""

    id: str
    file: str
    session_id: str | None
    start: int
    system: str
    history: list[Message]
    input: str
    steps: list[Message]  # from the user's turn, as the model got it, to the answer
    output: str | None  # None if it ended with no answer
    tools: list[str]
    model: str | None
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    latency_ms: float | None
    has_files: bool
    scores: Json = field(default_factory=dict)


def amount(value: Any) -> float | None:
    """Read a count or a cost, which some exporters write as text. Raises ValueError."""
    if value in (None, "", "None", "null"):
        return None
    try:
        number = float(value)
    except (TypeError, ValueError):
        raise ValueError(f"{quote(value, 40)} is not a number. Write it as in 1200.5") from None
    return number if 0 <= number < math.inf else None


def microseconds(value: Any) -> int | None:
    """Read an ISO 8601 time, which is in UTC unless it says otherwise, or milliseconds.

    >>> microseconds("1970-01-01 00:00:01.5"), microseconds(1500)
    (1500000, 1500000)
    """
    if is_blank(value):
        return None
    if isinstance(value, int | float) or as_text(value).isdecimal():
        return round(float(value) * 1000)
    try:
        time = datetime.fromisoformat(as_text(value).strip('" '))
    except ValueError:
        raise ValueError(f"{quote(value, 40)} is not a time in ISO 8601") from None
    return round(time.replace(tzinfo=time.tzinfo or UTC).timestamp() * 1_000_000)
