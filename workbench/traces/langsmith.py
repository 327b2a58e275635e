"""LangSmith's runs."""

from collections.abc import Iterator
from typing import Any

from workbench.traces.attributes import kind_named
from workbench.traces.payloads import decoded, mapping_in
from workbench.traces.records import ExportedSpan, Record, TraceScore, amount, microseconds
from workbench.util.values import Json, as_text

# A run's own `session_id` is its project. A conversation is named in its metadata.
_THREAD_KEYS = ("session_id", "thread_id", "conversation_id")
_UUID_LENGTH = 36


def is_run(item: Json) -> bool:
    return "run_type" in item and "id" in item and ("inputs" in item or "start_time" in item)


def run(item: Json) -> Iterator[Record]:
    """Read a run. With no `trace_id` or `dotted_order`, it is left for its parent to place."""
    extra = mapping_in(item.get("extra"))
    metadata = mapping_in(extra.get("metadata"))
    settings = mapping_in(extra.get("invocation_params"))
    outputs = _unwrapped(item.get("outputs"), ("output", "outputs"))
    model = metadata.get("ls_model_name") or settings.get("model") or settings.get("model_name")
    span = ExportedSpan(
        _trace_id(item),
        as_text(item["id"]),
        parent_id=as_text(item.get("parent_run_id")),
        name=as_text(item.get("name")),
        kind=kind_named(as_text(item["run_type"])),
        start=microseconds(item.get("start_time")),
        end=microseconds(item.get("end_time")),
        inputs=_unwrapped(item.get("inputs"), ("input",)),
        outputs=outputs,
        model=as_text(model) or None,
        input_tokens=amount(item.get("prompt_tokens")) or None,
        output_tokens=amount(item.get("completion_tokens")) or None,
        cost=amount(item.get("total_cost")) or None,
        session_id=next(
            (as_text(metadata[key]) for key in _THREAD_KEYS if metadata.get(key)), None
        ),
        failed=bool(item.get("error")),
    )
    if span.kind == "model" and span.input_tokens is None:
        usage = mapping_in(metadata.get("usage_metadata")) or _usage_in(outputs)
        span.input_tokens = amount(usage.get("input_tokens", usage.get("prompt_tokens")))
        span.output_tokens = amount(usage.get("output_tokens", usage.get("completion_tokens")))
    yield span
    for name, stats in mapping_in(item.get("feedback_stats")).items():
        value = _feedback_value(mapping_in(stats))
        if value is not None:
            yield TraceScore(span.trace_id or span.id, name, value)


def _trace_id(item: Json) -> str:
    if item.get("trace_id"):
        return as_text(item["trace_id"])
    if item.get("dotted_order"):
        return as_text(item["dotted_order"]).partition(".")[0][-_UUID_LENGTH:]
    return "" if item.get("parent_run_id") else as_text(item["id"])


def _unwrapped(value: object, names: tuple[str, ...]) -> Any:
    """Take a value out of the object that LangSmith puts around what is not one."""
    data = decoded(value)
    if isinstance(data, dict) and len(data) == 1 and next(iter(data)) in names:
        return next(iter(data.values()))
    return data or None


def _usage_in(outputs: object) -> Json:
    """Find the usage in a response, for a run that the server has not added it to."""
    if isinstance(outputs, list) and outputs:
        return _usage_in(outputs[0])
    if not isinstance(outputs, dict):
        return {}
    for name in ("usage_metadata", "usage", "token_usage"):
        if usage := mapping_in(outputs.get(name)):
            return usage
    for name in ("generations", "message", "kwargs", "llm_output"):
        if usage := _usage_in(outputs.get(name)):
            return usage
    return {}


def _feedback_value(stats: Json) -> Any:
    """Give the mean of a score, or else its most frequent label."""
    if stats.get("avg") is not None:
        return stats["avg"]
    counts = mapping_in(stats.get("values"))
    return max(counts, key=counts.__getitem__, default=None)
