"""Traces as cases. The traces of one session are joined, so each has the turns before it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from workbench.conversations.tool_rounds import paired
from workbench.conversations.turns import as_written
from workbench.core.errors import Place
from workbench.core.messages import Message
from workbench.files.encodings import note_omissions
from workbench.files.rows import Row
from workbench.traces.reading import read_trace_files
from workbench.traces.records import ImportedTrace
from workbench.traces.table import trace_columns
from workbench.util.values import Json

HISTORY = "history"  # the turns before the user's
LEAD_UP = "lead_up"  # all that the model had when it answered, with this turn's tool results
_ON_REQUEST = ("trace_id", "session_id", "system", "tools", "transcript", "model", "scores")
TRACE_FIELDS = frozenset((*_ON_REQUEST, "id", "input", "output", HISTORY, LEAD_UP))
_MOST_JOINED = 100  # turns taken from a session's earlier traces


def trace_rows(paths: Sequence[Path], wanted: Collection[str]) -> list[Row]:
    """Give a row for each trace. Beyond its usual fields, it has those that are `wanted`."""
    traces, warnings = read_trace_files(paths)
    note_omissions(paths[0], warnings)
    return [
        Row(case_fields(trace, wanted), Place(trace.file, path=f"trace {trace.id}"))
        for trace in joined(traces)
    ]


def joined(traces: Sequence[ImportedTrace]) -> Iterator[ImportedTrace]:
    """Give each trace that shows no earlier turns those of its session. They come oldest first."""
    sessions: dict[str, list[Message]] = {}
    for trace in traces:
        if session_id := trace.session_id:
            trace = replace(trace, history=trace.history or sessions.get(session_id, []))
            if trace.output is not None:
                sessions[session_id] = _latest([*trace.history, *trace.steps])
        yield trace


def case_fields(trace: ImportedTrace, wanted: Collection[str] = ()) -> Json:
    """Give a trace's case. Whatever is not under `metadata` or recorded counts as an input."""
    earlier = trace.history
    if earlier and earlier[-1].role != "assistant":  # which would be answered in place of the input
        earlier = [*earlier, Message("user", trace.input)]
    history = [as_written(turn) for turn in earlier] or None
    logged: Json = {
        "model": trace.model,
        "input_tokens": trace.input_tokens,
        "output_tokens": trace.output_tokens,
        "cost": trace.cost,
        "latency_ms": trace.latency_ms,
        "history": history,
        "transcript": [_with_tool_name(turn) for turn in trace.steps],
    }
    if trace.has_files:
        logged["has_files"] = True
    fields = {
        "id": trace.id,
        "input": trace.input,
        HISTORY: history,
        "output": trace.output,
        "metadata": {"session_id": trace.session_id, "scores": trace.scores, "logged": logged},
    }
    if LEAD_UP in wanted:
        fields[LEAD_UP] = [as_written(turn) for turn in lead_up(trace)] or None
        if HISTORY not in wanted:
            del fields[HISTORY]
    if any(name in wanted for name in _ON_REQUEST):
        others = trace_columns(trace) | {"system": trace.system}
        fields |= {name: others[name] for name in _ON_REQUEST if name in wanted}
    return fields


def lead_up(trace: ImportedTrace) -> list[Message]:
    """Give the turns to send for the trace's answer, less a last one that is just its input."""
    turns = paired([*trace.history, *trace.steps], drop_unpaired=True)
    while turns and turns[-1].role == "assistant":
        turns.pop()
    is_after_answer = len(turns) < 2 or turns[-2].role == "assistant"
    if is_after_answer and turns[-1:] == [Message("user", trace.input)]:
        turns.pop()
    return turns


def _with_tool_name(turn: Message) -> Json:
    """Name the tool in a result, by which it is found where calls have no ids."""
    keys = as_written(turn)
    if turn.answers is not None and turn.answers.name:
        keys["name"] = turn.answers.name
    return keys


def _latest(turns: list[Message]) -> list[Message]:
    """Give the last turns of a conversation, starting with one of the user's."""
    turns = paired(turns, drop_unpaired=True)
    if len(turns) <= _MOST_JOINED:
        return turns
    starts = [index for index, turn in enumerate(turns) if turn.role == "user"]
    start = next((index for index in starts if len(turns) - index <= _MOST_JOINED), starts[-1])
    return turns[start:]
