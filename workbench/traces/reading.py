"""Reads the traces of some files. A broken one is counted and named, and the rest are read."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from workbench.core.errors import InputError
from workbench.traces.attributes import add_events, score_in
from workbench.traces.conversation import NoContentError, NoModelCallError, as_conversation
from workbench.traces.formats import items_in, reader_of
from workbench.traces.json_stream import JsonItem, TornText
from workbench.traces.otel import hex_id
from workbench.traces.records import ExportedSpan, ImportedTrace, Record, SpanEvent, TraceScore
from workbench.traces.span_tree import SpanTree
from workbench.util.formatting import counted
from workbench.util.gc_pause import gc_paused
from workbench.util.values import Json, as_text, printable, to_json

_FORMS = "OTLP, Jaeger and the OpenTelemetry SDK's JSON, Langfuse's exports, and LangSmith's runs"
_RECORD_CONTENT = (
    "To record it, set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true (or SPAN_ONLY, for "
    "the latest conventions), and export the log records too. Or turn off what hides it: "
    "OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS, LANGSMITH_HIDE_INPUTS and "
    "LANGSMITH_HIDE_OUTPUTS, TRACELOOP_TRACE_CONTENT=false, or an SDK's `include_content=False`."
)
_TRACE_ID = re.compile(r'"trace_?id"\s*:\s*"([\w-]+|[\w+/]{22}==)"', re.I)
_MOST_NAMED = 10
# What a value of the wrong type or a missing key raises, wherever it is in a span.
_MALFORMED = (
    InputError,
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    ArithmeticError,
    RecursionError,
)


class TraceSet(NamedTuple):
    """The traces that could be read, oldest first, and what was left out."""

    traces: list[ImportedTrace]
    warnings: list[str]


def read_trace_files(paths: Sequence[Path]) -> TraceSet:
    """Read files whose traces may be spread over them. Raises InputError if none can be read."""
    name = str(paths[0])
    if len(paths) > 1:
        name += f" and {counted(len(paths) - 1, 'other file')}"
    collector = _Collector()
    with gc_paused():
        for path in paths:
            collector.read(path)
        traces = collector.traces()
    problems = collector.problems()
    if not traces:
        raise InputError(" ".join([f"{name} holds no trace that can be read.", *problems]))
    if with_files := [trace.id for trace in traces if trace.has_files]:
        problems.append(f"Traces whose images or files are left out: {_listed(with_files)}.")
    traces.sort(key=lambda trace: trace.start)
    return TraceSet(traces, [f"{name}: {problem}" for problem in problems])


class _Collector:
    """Sorts records by their trace. The spans of one may be anywhere in the files."""

    def __init__(self) -> None:
        self._spans: dict[str, list[ExportedSpan]] = defaultdict(list)
        self._events: dict[tuple[str, str], list[SpanEvent]] = defaultdict(list)
        self._scores: dict[str, list[TraceScore]] = defaultdict(list)
        self._files: dict[str, str] = {}
        self._broken: dict[str, str] = {}  # the cause, by the trace's id
        self._torn_lines: list[str] = []  # that are of no known trace
        self._lines_of_broken: list[str] = []  # the other torn lines
        self._unknown: list[str] = []  # the keys of each item that is no span
        self._without_content: list[str] = []
        self._without_calls: list[str] = []

    def read(self, path: Path) -> None:
        file = str(path)
        latest_id = None
        for item in items_in(path):
            if isinstance(item, TornText):
                self._note_tear(item, latest_id)
                continue
            reader = reader_of(item.keys)
            if reader is None:
                self._note_unknown(item)
                continue
            try:
                for record in reader(item.keys):
                    latest_id = record.trace_id
                    self._add(record, file)
            except _MALFORMED as error:
                self._note_broken(item, f"a span cannot be read: {_cause(error)}")

    def traces(self) -> list[ImportedTrace]:
        self._place_by_parents(self._spans.pop("", []))
        traces = []
        for trace_id in list(self._spans):
            spans = self._spans.pop(trace_id)
            if trace_id in self._broken:
                continue
            try:
                traces.append(self._trace(trace_id, spans))
            except NoContentError:
                self._without_content.append(trace_id)
            except NoModelCallError:
                self._without_calls.append(trace_id)
            except _MALFORMED as error:
                self._broken[trace_id] = _cause(error)
        return traces

    def problems(self) -> list[str]:
        problems = []
        if self._broken:
            first, cause = next(iter(self._broken.items()))
            problem = (
                f"Broken traces, left out: {_listed(list(self._broken))}. In {first}, {cause}."
            )
            lines = self._lines_of_broken
            if any(f"{line} " not in cause for line in lines):
                problem += f" Lines of these traces that are not valid JSON: {_listed(lines)}."
            problems.append(problem)
        if self._torn_lines:
            problems.append(f"Text that is not valid JSON, left out: {_listed(self._torn_lines)}.")
        if self._without_content:
            problems.append(
                "Traces recorded without message content, left out: "
                f"{_listed(self._without_content)}. {_RECORD_CONTENT}"
            )
        if self._without_calls:
            problems.append(f"Traces with no model call, left out: {_listed(self._without_calls)}.")
        if self._unknown:
            problems.append(
                f"Items that are not spans, left out: {len(self._unknown):,}. "
                f"The first has the keys {self._unknown[0]}."
            )
        if not self._files:
            problems.append(f"The formats that can be read are {_FORMS}.")
        return list(map(printable, problems))

    def _add(self, record: Record, file: str) -> None:
        if isinstance(record, ExportedSpan):
            self._spans[record.trace_id].append(record)
            self._files.setdefault(record.trace_id, file)
        elif isinstance(record, TraceScore):
            self._scores[record.trace_id].append(record)
        elif score := score_in(record):
            self._scores[record.trace_id].append(score)
        elif record.name.startswith("gen_ai"):
            self._events[record.trace_id, record.span_id].append(record)

    def _trace(self, trace_id: str, spans: list[ExportedSpan]) -> ImportedTrace:
        tree = SpanTree(spans)
        for span in tree.spans if self._events else ():
            if events := self._events.pop((trace_id, span.id), None):
                add_events(span, events)
        trace = as_conversation(trace_id, self._files[trace_id], tree)
        trace.scores = _by_name(self._scores.pop(trace_id, []))
        return trace

    def _place_by_parents(self, spans: list[ExportedSpan]) -> None:
        """Give each span that names no trace that of its topmost ancestor."""
        parents = {span.id: span.parent_id for span in spans}
        for span in spans:
            root = span.id
            for _ in parents:
                if root not in parents:
                    break
                root = parents[root]
            self._spans[root].append(span)
            self._files.setdefault(root, self._files[""])
            self._scores[root] += self._scores.pop(span.id, [])

    def _note_tear(self, torn: TornText, latest_id: str | None) -> None:
        """A trace that has lost a span would give wrong figures, so it counts as broken."""
        ids = [hex_id(each) for each in _TRACE_ID.findall(torn.text)]
        if torn.is_in_document and latest_id and not ids:
            ids.append(latest_id)
        lines = self._lines_of_broken if ids else self._torn_lines
        lines.append(f"line {torn.line}")
        for trace_id in ids:
            self._broken.setdefault(trace_id, f"the JSON on line {torn.line} is not valid")

    def _note_unknown(self, item: JsonItem) -> None:
        if item.is_container:
            return
        if _TRACE_ID.search(to_json(item.keys)) and not {"spanId", "spanID"}.isdisjoint(item.keys):
            self._note_broken(item, "a span has no name or no start time")
        else:
            self._unknown.append(", ".join(list(item.keys)[:_MOST_NAMED]) or "(none)")

    def _note_broken(self, item: JsonItem, cause: str) -> None:
        ids = _TRACE_ID.findall(to_json(item.keys))
        trace_id = hex_id(ids[0]) if ids else as_text(item.keys.get("id")) or "(no id)"
        self._broken.setdefault(trace_id, cause)


def _by_name(scores: list[TraceScore]) -> Json:
    """Give each score's value. Several numbers give their mean, and several labels the last."""
    values = defaultdict(list)
    for score in scores:
        values[score.name].append(score.value)
    by_name = {}
    for name, given in values.items():
        are_numbers = len(given) > 1 and all(isinstance(value, int | float) for value in given)
        by_name[name] = fmean(given) if are_numbers else given[-1]
    return by_name


def _cause(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"{error} is missing"
    return str(error).removesuffix(".")


def _listed(names: Sequence[str]) -> str:
    more = ", ..." if len(names) > _MOST_NAMED else ""
    return f"{len(names):,} ({', '.join(names[:_MOST_NAMED])}{more})"
