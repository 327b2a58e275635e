"""Spans as exporters write them, from a few words."""

import json
from pathlib import Path


def said(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def span(span_id, attributes, *, parent="", trace="t1", start=1, end=None, events=()):
    """An OTLP span. Times are in seconds."""
    return {
        "traceId": trace,
        "spanId": span_id,
        "parentSpanId": parent,
        "name": span_id,
        "startTimeUnixNano": str(start * 10**9),
        "endTimeUnixNano": str((end or start + 1) * 10**9),
        "attributes": pairs(attributes),
        "events": [{"name": name, "attributes": pairs(data)} for name, data in events],
    }


def pairs(attributes):
    return [{"key": key, "value": any_value(value)} for key, value in attributes.items()]


def any_value(value):
    if isinstance(value, int):
        return {"intValue": str(value)}
    return {"stringValue": value if isinstance(value, str) else json.dumps(value)}


def chat(question, answer, tokens=10):
    """The attributes of a model call."""
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": [said("user", question)],
        "gen_ai.output.messages": [said("assistant", answer)],
        "gen_ai.usage.input_tokens": tokens,
    }


def otlp(*spans):
    return json.dumps({"resourceSpans": [{"resource": {}, "scopeSpans": [{"spans": spans}]}]})


def generation(trace, request, response, *, second=0, **more):
    """An observation of Langfuse's."""
    return {
        "id": f"{trace}-{second}",
        "traceId": trace,
        "type": "GENERATION",
        "startTime": f"2026-01-01T00:00:{second:02}Z",
        "endTime": f"2026-01-01T00:00:{second + 1:02}Z",
        "input": request,
        "output": response,
        **more,
    }


def written(content, name="traces.json"):
    path = Path(name)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return path
