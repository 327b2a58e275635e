"""A run's traces as a DataFrame, with a row for each span."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import count
from typing import TYPE_CHECKING

from workbench.core.cell import Cell
from workbench.core.trace import Span, SpanKind
from workbench.results.dataframes.case_index import with_case_index
from workbench.results.dataframes.cells import frame
from workbench.suite.suite import Suite
from workbench.util.values import Json

if TYPE_CHECKING:
    from pandas import DataFrame

_COLUMNS = [
    "variant",
    "case_id",
    "repeat",
    "span_id",
    "parent_id",
    "kind",
    "name",
    "latency_ms",
    "input_tokens",
    "output_tokens",
    "cost",
]


def spans(cells: Iterable[Cell], suite: Suite) -> DataFrame:
    """Give a row for each span, with an id that is unique in the run. No answer gives no rows."""
    ids = map(str, count(1))
    rows = []
    cases = {}
    for cell in cells:
        cases[cell.case.id] = cell.case
        if root := root_span(cell, suite.variants[cell.variant].makes_calls):
            where = {"variant": cell.variant, "case_id": cell.case.id, "repeat": cell.repeat}
            rows += [where | row for row in _rows(root, None, ids)]
    return with_case_index(frame(rows, _COLUMNS), cases)


def root_span(cell: Cell, made_calls: bool) -> Span | None:
    """Give the span that holds all of a cell's work, or None if the cell has no answer."""
    reply = cell.reply
    if reply is None:
        return None
    if cell.transcript is None:
        kind: SpanKind = "model" if made_calls or reply.model else "step"
        return Span(kind, reply.model or cell.variant, reply=reply, latency_ms=reply.latency_ms)
    children = cell.transcript.spans
    if len(children) == 1 and children[0].reply:
        return children[0]
    return Span("step", cell.variant, children=children, reply=reply, latency_ms=reply.latency_ms)


def _rows(span: Span, parent_id: str | None, ids: Iterator[str]) -> Iterator[Json]:
    span_id = next(ids)
    reply = span.own_reply
    yield {
        "span_id": span_id,
        "parent_id": parent_id,
        "kind": span.kind,
        "name": span.name,
        "latency_ms": span.latency_ms,
        "input_tokens": reply and reply.input_tokens,
        "output_tokens": reply and reply.output_tokens,
        "cost": reply and reply.cost,
    }
    for child in span.children:
        yield from _rows(child, span_id, ids)
