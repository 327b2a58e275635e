"""OpenTelemetry's spans and log records: in OTLP JSON, the Python SDK's JSON, and Jaeger's."""

import base64
from collections.abc import Iterator
from typing import Any

from workbench.traces.attributes import read_attributes
from workbench.traces.records import ExportedSpan, Record, SpanEvent, microseconds
from workbench.util.values import Json, as_text

_ERROR_CODES = (2, "2", "STATUS_CODE_ERROR", "ERROR")


def is_otlp_span(item: Json) -> bool:
    return "startTimeUnixNano" in item or "start_time_unix_nano" in item


def otlp_span(item: Json) -> Iterator[Record]:
    if "startTimeUnixNano" not in item:  # protobuf's own names for the fields
        item = {_camel_case(key): value for key, value in item.items()}
    span = ExportedSpan(
        hex_id(item["traceId"]),
        hex_id(item["spanId"]),
        parent_id=hex_id(item.get("parentSpanId") or ""),
        name=as_text(item.get("name")),
        start=int(item["startTimeUnixNano"]) // 1000,
        end=int(item.get("endTimeUnixNano") or 0) // 1000 or None,
        failed=(item.get("status") or {}).get("code") in _ERROR_CODES,
    )
    yield from read_attributes(span, _attributes(item.get("attributes")))
    for event in item.get("events") or ():
        data = _attributes(event.get("attributes"))
        yield SpanEvent(span.trace_id, span.id, as_text(event.get("name")), data)


def is_otlp_log(item: Json) -> bool:
    return "timeUnixNano" in item or "observedTimeUnixNano" in item


def otlp_log(item: Json) -> Iterator[Record]:
    data = _attributes(item.get("attributes"))
    body = _any_value(item.get("body"))
    return _log_event(
        item.get("traceId"), item.get("spanId"), item.get("eventName"), data=data, body=body
    )


def is_sdk_span(item: Json) -> bool:
    return isinstance(item.get("context"), dict) and "span_id" in item["context"]


def sdk_span(item: Json) -> Iterator[Record]:
    span = ExportedSpan(
        hex_id(item["context"]["trace_id"]),
        hex_id(item["context"]["span_id"]),
        parent_id=hex_id(item.get("parent_id") or ""),
        name=as_text(item.get("name")),
        start=microseconds(item.get("start_time")),
        end=microseconds(item.get("end_time")),
        failed=(item.get("status") or {}).get("status_code") in _ERROR_CODES,
    )
    yield from read_attributes(span, item.get("attributes") or {})
    for event in item.get("events") or ():
        data = event.get("attributes") or {}
        yield SpanEvent(span.trace_id, span.id, as_text(event.get("name")), data)


def is_sdk_log(item: Json) -> bool:
    return "severity_number" in item and "span_id" in item


def sdk_log(item: Json) -> Iterator[Record]:
    data = item.get("attributes") or {}
    return _log_event(
        item.get("trace_id"),
        item["span_id"],
        item.get("event_name"),
        data=data,
        body=item.get("body"),
    )


def is_jaeger_span(item: Json) -> bool:
    return "spanID" in item and "operationName" in item


def jaeger_span(item: Json) -> Iterator[Record]:
    tags = _tags(item.get("tags"))
    parents = [reference["spanID"] for reference in item.get("references") or ()]
    span = ExportedSpan(
        hex_id(item["traceID"]),
        hex_id(item["spanID"]),
        parent_id=hex_id(parents[0] if parents else item.get("parentSpanID") or ""),
        name=as_text(item["operationName"]),
        start=int(item["startTime"]),
        end=int(item["startTime"]) + int(item.get("duration") or 0),
        failed=tags.get("error") is True or tags.get("otel.status_code") in _ERROR_CODES,
    )
    yield from read_attributes(span, tags)
    for log in item.get("logs") or ():
        data = _tags(log.get("fields"))
        yield SpanEvent(span.trace_id, span.id, as_text(data.pop("event", None)), data)


def _log_event(
    trace_id: str | None, span_id: str | None, name: object, *, data: Json, body: object
) -> Iterator[Record]:
    if isinstance(body, dict):
        data = data | body
    if trace_id and span_id:
        event_name = as_text(name or data.get("event.name"))
        yield SpanEvent(hex_id(trace_id), hex_id(span_id), event_name, data)


def _tags(tags: list[Json] | None) -> Json:
    return {tag["key"]: tag.get("value") for tag in tags or ()}


def _attributes(pairs: list[Json] | Json | None) -> Json:
    if isinstance(pairs, dict):
        return pairs
    attributes = {}
    for pair in pairs or ():
        value = pair.get("value")
        if value and "stringValue" in value:  # as most are
            attributes[pair["key"]] = value["stringValue"]
        else:
            attributes[pair["key"]] = _any_value(value)
    return attributes


def _any_value(value: object) -> Any:
    """Read OTLP's AnyValue, whose one key names its type."""
    if not isinstance(value, dict):
        return value
    for kind, inner in value.items():
        if kind in ("intValue", "int_value"):
            return int(inner)
        if kind in ("arrayValue", "array_value"):
            return [_any_value(item) for item in inner.get("values") or ()]
        if kind in ("kvlistValue", "kvlist_value"):
            return _attributes(inner.get("values"))
        return inner
    return None


def hex_id(text: str) -> str:
    """Give an id in hex. Tempo and protobuf's own JSON write it in base64."""
    if text.endswith("="):
        return base64.b64decode(text).hex()
    return text.removeprefix("0x").lower()


def _camel_case(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(map(str.title, others))
