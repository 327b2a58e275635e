"""Readers of the formats of earlier releases, in which a record was a list of values.

Each turns such a list into today's named fields. They read stores of formats 1 to 4, and saved
runs of format 1.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

from workbench.conversations.logged_replies import recorded_reply
from workbench.core.case import Case
from workbench.core.failures import TIMED_OUT
from workbench.core.reply import Reply
from workbench.core.trace import Step, spans_of
from workbench.core.transcript import Transcript
from workbench.store.codecs.messages import decode_message, encode_reply
from workbench.store.codecs.traces import encode_transcript
from workbench.util.values import Json

Row = Sequence[Any]

# The values of each kind of row, in order. A row from an early format may end before the last.
_CASE = ("id", "fields", "tags", "priority", "split", "threshold")
_RESULT = (
    *("grader", "status", "score", "reason", "weight"),
    *("by", "details", "subject", "metrics", "kind"),
)
_STORED_CELL = (
    *("variant", "case", "repeat", "status", "reply_id", "cost", "text", "cached", "score"),
    *("reason", "answer", "grader_results", "failure", "transcript"),
)
_SAVED_CELL = (
    *("variant", "case", "repeat", "status", "reply", "cached", "score", "reason", "answer"),
    *("grader_results", "failure", "transcript", "note"),
)


def case(row: Row) -> Json:
    return _named(_CASE, row)


def swept(row: Row) -> Json:
    return _named(("prompt", "axes"), row)


def failure(row: Row) -> Json:
    return _named(("name", "confidence"), row)


def tool_call(row: Row) -> Json:
    return {"id": ""} | _named(("name", "arguments", "id"), row)


def step(row: Row) -> Step:
    """A message, whose row says whether it passed between an app and its own model."""
    role, content, *others = row
    parts: Json = others[0] if others else {}
    data = {
        "role": role,
        "content": content,
        "attachments": [
            _named(("name", "media_type", "key"), file) for file in parts.get("attachments", ())
        ],
        "tool_calls": [tool_call(call) for call in parts.get("tool_calls", ())],
        "failed": parts.get("failed", False),
    }
    if "answers" in parts:
        data["answers"] = tool_call(parts["answers"])
    return Step(decode_message(data, None), parts.get("inner", False))


def stored_cell(row: Row, cases: Sequence[Case]) -> Json:
    """A cell of a run in the store, which named its case by position."""
    data = _cell(_named(_STORED_CELL, row))
    own_case = cases[data["case"]]
    data["case"] = own_case.id
    if (text := data.pop("text")) is not None:
        data["reply"] = encode_reply(recorded_reply(own_case, text))
    has_no_failure_class = len(row) <= _STORED_CELL.index("failure")
    if (
        has_no_failure_class
        and data["status"] == "error"
        and data["reason"].startswith("timed out")
    ):
        data["failure"] = {"name": TIMED_OUT.name, "confidence": TIMED_OUT.confidence}
    return data


def saved_cell(row: Row) -> Json:
    """A cell of a saved run."""
    data = _cell(_named(_SAVED_CELL, row))
    if reply := data.pop("reply"):
        data["reply"] = encode_reply(Reply(**reply))
    if note := data.pop("note"):
        data["note"] = _named(("text", "label"), note)
    return data


def _cell(data: Json) -> Json:
    data["grader_results"] = [_named(_RESULT, result) for result in data["grader_results"]]
    if row := data.pop("failure", None):
        data["failure"] = failure(row)
    if transcript := data.pop("transcript", None):
        data["transcript"] = _transcript(transcript)
    return data


def _transcript(data: Json) -> Json:
    transcript = Transcript(
        reply=Reply(**data["reply"]),
        prompt=partial(tuple, [step(row).message for row in data["prompt"]]),
        spans=spans_of(step(row) for row in data["steps"]),
        data=data["data"],
        failure=data["failure"],
        age=data["age"],
        calls_known=data.get("calls_known", True),
    )
    return encode_transcript(transcript, by_id=False)


def _named(names: Sequence[str], row: Row) -> Json:
    return dict(zip(names, row, strict=False))
