"""Traces as a DataFrame."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.core.errors import InputError
from workbench.core.messages import Message
from workbench.traces.formats import trace_files
from workbench.traces.reading import read_trace_files
from workbench.traces.records import ImportedTrace
from workbench.util.gc_pause import gc_paused
from workbench.util.values import Json

if TYPE_CHECKING:
    from pandas import DataFrame

_LOGGER = logging.getLogger("workbench")
_NUMBERS = ("input_tokens", "output_tokens", "cost", "latency_ms")


def read_traces(path: str | Path) -> DataFrame:
    """Read a file of traces, or a folder of them, with a row for each trace, oldest first.

    What had to be left out goes to the `workbench` logger, and is listed in `attrs["warnings"]`.
    Raises InputError if no trace can be read.
    """
    from pandas import DataFrame

    path = Path(path).expanduser()
    files = trace_files(path) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} has no file of traces in it. Name a file, to learn why not.")
    traces, warnings = read_trace_files(files)
    for warning in warnings:
        _LOGGER.warning(warning)
    with gc_paused():
        table = DataFrame([trace_columns(trace) for trace in traces])
    table = table.astype({name: float for name in _NUMBERS if table[name].dtype == object})
    table.attrs["warnings"] = warnings
    return table


def trace_columns(trace: ImportedTrace) -> Json:
    turns = [*trace.history, *trace.steps]
    if trace.system:
        turns.insert(0, Message("system", trace.system))
    return {
        "trace_id": trace.id,
        "session_id": trace.session_id,
        "input": trace.input,
        "output": trace.output,
        "tools": trace.tools,
        "transcript": [turn.in_chat_form() for turn in turns],
        "model": trace.model,
        "input_tokens": trace.input_tokens,
        "output_tokens": trace.output_tokens,
        "cost": trace.cost,
        "latency_ms": trace.latency_ms,
        "scores": trace.scores,
    }
