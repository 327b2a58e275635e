"""Langfuse's traces, observations and scores. Its exports differ in how they spell each field."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from workbench.traces.attributes import facts_in, kind_named
from workbench.traces.payloads import decoded, mapping_in
from workbench.traces.records import SUMMARY, ExportedSpan, Record, TraceScore, amount, microseconds
from workbench.util.values import Json, as_number, as_text

_NULLS = (None, "", "null", "\\N")  # as JSON and CSV exports write a missing value
# The lists that an export of a table has beside its scores, each of which is a list of values.
_NOT_SCORES = frozenset(
    {"tags", "tracetags", "input", "output", "metadata", "comments", "scores", "observations"}
    | {"toolcalls", "toolcallnames", "tooldefinitions", "tracecomments"}
)


@lru_cache(maxsize=1024)
def _evened(name: str) -> str:
    return name.replace("_", "").replace(" ", "").lower()


@lru_cache(maxsize=64)
def _evened_names(names: tuple[str, ...]) -> frozenset[str]:
    return frozenset(map(_evened, names))


def _fields(item: Json) -> Json:
    return {_evened(name): value for name, value in item.items() if value not in _NULLS}


def is_observation(item: Json) -> bool:
    return _evened_names(tuple(item)) >= {"id", "traceid", "type", "starttime"}


def observation(item: Json) -> Iterator[Record]:
    fields = _fields(item)
    span = ExportedSpan(
        as_text(fields["traceid"]),
        as_text(fields["id"]),
        parent_id=as_text(fields.get("parentobservationid")),
        name=as_text(fields.get("name")),
        kind=kind_named(as_text(fields["type"])),
        start=microseconds(fields["starttime"]),
        end=microseconds(fields.get("endtime")),
        inputs=fields.get("input"),
        outputs=fields.get("output"),
        model=as_text(fields.get("model") or fields.get("providedmodelname")) or None,
        input_tokens=_tokens(fields, "input", older_name="prompt"),
        output_tokens=_tokens(fields, "output", older_name="completion"),
        cost=_cost(fields),
        session_id=as_text(fields.get("sessionid")) or None,
        failed=fields.get("level") == "ERROR",
    )
    if span.kind in ("tool", "model"):  # it keeps the attributes of a span from OpenTelemetry
        facts = facts_in(mapping_in(mapping_in(fields.get("metadata")).get("attributes")))
        span.system = facts.get("system")
        if span.kind == "tool":
            span.name = as_text(facts.get("tool", span.name))
            span.call_id = as_text(facts.get("call_id"))
    yield span
    yield from _scores(item, span.trace_id)


def is_summary(item: Json) -> bool:
    names = _evened_names(tuple(item))
    is_from_langfuse = not names.isdisjoint(("projectid", "htmlpath", "bookmarked"))
    return is_from_langfuse and names >= {"id", "timestamp"} and "traceid" not in names


def summary(item: Json) -> Iterator[Record]:
    """Read what Langfuse says of a trace as a whole."""
    fields = _fields(item)
    span = ExportedSpan(
        as_text(fields["id"]),
        SUMMARY,
        start=microseconds(fields["timestamp"]),
        inputs=fields.get("input"),
        outputs=fields.get("output"),
        input_tokens=_tokens(fields, "input", older_name="prompt"),
        output_tokens=_tokens(fields, "output", older_name="completion"),
        cost=_cost(fields),
        session_id=as_text(fields.get("sessionid")) or None,
    )
    seconds = amount(fields.get("latency"))
    if span.start is not None and seconds:
        span.end = span.start + round(seconds * 1_000_000)
    yield span
    yield from _scores(item, span.trace_id)


def is_score(item: Json) -> bool:
    return _evened_names(tuple(item)) >= {"traceid", "name", "value", "datatype"}


def score(item: Json) -> Iterator[Record]:
    trace_id = as_text(_fields(item).get("traceid"))
    if trace_id:  # or else it is of a session or a dataset's run
        yield _score(item, trace_id)


def _score(item: Json, trace_id: str) -> TraceScore:
    fields = _fields(item)
    value: Any = as_number(fields.get("value"))
    if value is None or fields.get("datatype") in ("CATEGORICAL", "TEXT"):
        value = fields.get("stringvalue", fields.get("value"))
    return TraceScore(trace_id, as_text(fields.get("name")), value)


def _scores(item: Json, trace_id: str) -> Iterator[TraceScore]:
    """Read a list of scores, and the column that an export of a table has for each score."""
    listed = decoded(item.get("scores"))
    for each in listed if isinstance(listed, list) else ():
        if isinstance(each, dict):
            yield _score(each, trace_id)
    for name, cell in item.items():
        may_be_list = isinstance(cell, list) or (isinstance(cell, str) and cell.startswith("["))
        if may_be_list and _evened(name) not in _NOT_SCORES:
            values = decoded(cell)
            for value in values if isinstance(values, list) else ():
                if isinstance(value, str | int | float):
                    yield TraceScore(trace_id, name, value)


def _tokens(fields: Json, side: str, *, older_name: str) -> float | None:
    """Count the input or the output. Langfuse lists cached and reasoning tokens apart."""
    details = mapping_in(fields.get("usagedetails"))
    counts = [count for name, count in details.items() if side in name]
    if total := sum(amount(count) or 0 for count in counts if not isinstance(count, dict)):
        return total
    usage = mapping_in(fields.get("usage"))
    for keys in (fields, _fields(usage), _fields(details)):
        for name in (f"{side}usage", f"{side}tokens", f"{older_name}tokens"):
            if count := amount(keys.get(name)):
                return count
    return amount(usage.get(side)) or None


def _cost(fields: Json) -> float | None:
    """Give the cost. Langfuse writes 0 where it knows no price."""
    total = mapping_in(fields.get("costdetails")).get("total")
    for value in (total, fields.get("totalcost"), fields.get("calculatedtotalcost")):
        if cost := amount(value):
            return cost
    return None
