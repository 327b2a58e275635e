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
    """Read an export of traces from OpenTelemetry, Langfuse or LangSmith.

    A trace that cannot be read is left out. The `workbench` logger then gets a warning, which is
    also kept in the result's `attrs["warnings"]`.

    Args:
        path: A file of traces, or a folder of such files.

    Returns:
        A DataFrame with a row for each trace, oldest first. Its columns are `trace_id`,
        `session_id`, `input`, `output`, `tools`, `transcript`, `model`, `input_tokens`,
        `output_tokens`, `cost`, `latency_ms` and `scores`.

    Raises:
        InputError: No trace can be read.

    Example:
        traces = wb.read_traces(wb.example("traces") / "traces.jsonl")
        print(traces[["input", "output"]])
    """
    from pandas import DataFrame

    path = Path(path).expanduser()
    files = trace_files(path) if path.is_dir() else [path]
    if not files:
        raise InputError(
            f"the folder {path} has no file of traces in it. "
            "Pass one of its files to see why that file cannot be read."
        )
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
