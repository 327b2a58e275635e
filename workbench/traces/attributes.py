"""Reads a span's attributes and events, by OpenTelemetry's GenAI conventions and OpenInference."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from workbench.conversations.parts import are_parts
from workbench.traces.payloads import decoded
from workbench.traces.records import ExportedSpan, Record, SpanEvent, SpanKind, TraceScore, amount
from workbench.util.values import Json, as_text

# The attributes that give each fact, the preferred one first. A leading dot stands for any prefix.
_NAMES = {
    "kind": (
        *("openinference.span.kind", "langfuse.observation.type", ".span.kind"),
        *("gen_ai.operation.name", "llm.request.type", "ai.operationId"),
    ),
    "inputs": (
        *("gen_ai.input.messages", "gen_ai.prompt", "ai.prompt.messages", "ai.prompt"),
        *(".llm_request", "input.value", ".observation.input", ".entity.input", ".trace.input"),
    ),
    "outputs": (
        *("gen_ai.output.messages", "gen_ai.completion", ".llm_response"),
        *("output.value", ".observation.output", ".entity.output", ".trace.output"),
    ),
    "text": ("ai.response.text", "ai.response.object"),
    "calls": ("ai.response.toolCalls",),
    "system": ("gen_ai.system_instructions",),
    "arguments": (
        "gen_ai.tool.call.arguments",
        "tool_arguments",
        ".tool_call_args",
        "ai.toolCall.args",
    ),
    "result": ("gen_ai.tool.call.result", "tool_response", ".tool_response", "ai.toolCall.result"),
    "tool": ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", ".entity.name"),
    "call_id": ("gen_ai.tool.call.id", "tool_call.id", "tool.id", "ai.toolCall.id"),
    "response_id": ("gen_ai.response.id",),
    "model": (
        *("gen_ai.response.model", "llm.model_name", "gen_ai.request.model", "ai.model.id"),
        ".observation.model.name",
    ),
    "input_tokens": (
        *("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
        *("llm.usage.prompt_tokens", "ai.usage.inputTokens", "ai.usage.promptTokens"),
    ),
    "output_tokens": (
        *("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"),
        *("llm.token_count.completion", "llm.usage.completion_tokens"),
        *("ai.usage.outputTokens", "ai.usage.completionTokens"),
    ),
    "cost": ("llm.cost.total", "gen_ai.usage.cost", "gen_ai.usage.total_cost", "operation.cost"),
    "session_id": (
        *("session.id", ".session.id", "gen_ai.conversation.id"),
        *(".session_id", ".sessionId", ".thread_id"),
    ),
    "events": ("events",),  # where an exporter has no log records, it lists them as JSON
}
# The lists of messages that are spread over attributes such as `gen_ai.prompt.0.role`.
_LISTS = {
    "gen_ai.prompt.": "inputs",
    "gen_ai.completion.": "outputs",
    "llm.input_messages.": "inputs",
    "llm.output_messages.": "outputs",
}
_WRAPPERS = ("message", "message_content", "tool_call")  # OpenInference's, in those names
_KINDS: dict[str, SpanKind] = {
    **dict.fromkeys(("llm", "generation", "chat", "completion", "text_completion"), "model"),
    **dict.fromkeys(("generate_content", "dogenerate", "dostream"), "model"),
    **dict.fromkeys(("tool", "execute_tool", "toolcall"), "tool"),
    **dict.fromkeys(("agent", "invoke_agent", "create_agent"), "agent"),
    **dict.fromkeys(("embedding", "embeddings", "embed", "embedmany", "doembed"), "embedding"),
}
_HIDDEN = ("", "{}", "__REDACTED__")  # what stands where content was not recorded
_ROLE_BY_EVENT = {
    f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")
}


@lru_cache(maxsize=256)
def kind_named(name: str) -> SpanKind:
    """Give the kind of span that an exporter calls so."""
    return _KINDS.get(name.rpartition(".")[2].lower(), "step")


def read_attributes(span: ExportedSpan, attributes: Json) -> Iterator[Record]:
    """Fill in a span from its attributes. Yield it, and any events that they list."""
    facts = facts_in(attributes)
    yield span
    if not facts:
        return
    span.kind = _kind(facts)
    span.session_id = as_text(facts.get("session_id")) or None
    _add_usage(span, facts)
    _add_content(span, facts)
    if span.kind == "tool":
        span.name = as_text(facts.get("tool", span.name))
        span.call_id = as_text(facts.get("call_id"))
        span.inputs = facts.get("arguments", span.inputs)
        span.outputs = facts.get("result", span.outputs)
    else:
        span.call_id = as_text(facts.get("response_id"))
    events = "events" in facts and decoded(facts["events"])
    for event in events if isinstance(events, list) else ():
        if isinstance(event, dict):
            yield SpanEvent(span.trace_id, span.id, as_text(event.get("event.name")), event)


def facts_in(attributes: Json) -> Json:
    """Give the value of each fact that the attributes state."""
    single, listed = _plan(tuple(attributes))
    facts: Json = {}
    for fact, name in single:
        value = attributes[name]
        if value is not None and value not in _HIDDEN:
            facts[fact] = value
    for fact, paths in listed.items():
        tree: dict[Any, Any] = {}
        for name, parents, leaf in paths:
            branch = tree
            for key in parents:
                branch = branch.setdefault(key, {})
            if attributes[name] != "__REDACTED__":
                branch[leaf] = attributes[name]
        role = "user" if fact == "inputs" else "assistant"
        facts[fact] = [_listed_message(message, role) for message in _in_order(tree)]
    return facts


_Path = tuple[str, tuple[str | int, ...], str | int]


@lru_cache(maxsize=1024)
def _plan(names: tuple[str, ...]) -> tuple[list[tuple[str, str]], dict[str, list[_Path]]]:
    """Say which attributes give which facts, the preferred one last. Many spans share a plan."""
    ranked = sorted(filter(None, map(_fact_named, names)), reverse=True)
    listed: dict[str, list[_Path]] = {}
    for prefix, fact in _LISTS.items():
        paths = [_path(name, prefix) for name in names if name.startswith(prefix)]
        if paths := [path for path in paths if path[1] and isinstance(path[1][0], int)]:
            listed[fact] = paths
    return [(fact, name) for _, fact, name in ranked], listed


@lru_cache(maxsize=4096)
def _fact_named(name: str) -> tuple[int, str, str] | None:
    for fact, known_names in _NAMES.items():
        for rank, known in enumerate(known_names):
            if name == known or (known.startswith(".") and name.endswith(known)):
                return rank, fact, name
    return None


@lru_cache(maxsize=4096)
def _path(name: str, prefix: str) -> _Path:
    *parents, leaf = name.removeprefix(prefix).split(".")
    keys = [int(key) if key.isdecimal() else key for key in parents if key not in _WRAPPERS]
    return name, tuple(keys), leaf


def _in_order(by_index: dict[int, Any]) -> list[Any]:
    return [by_index[index] for index in sorted(by_index)]


def _listed_message(message: Json, default_role: str) -> Json:
    """Make a message of its attributes, in Chat Completions' form."""
    message.setdefault("role", default_role)
    message.setdefault("content", "")
    if "contents" in message:
        parts = _in_order(message.pop("contents"))
        message["content"] = message["content"] or [{"type": "text"} | part for part in parts]
    if isinstance(message.get("tool_calls"), dict):
        message["tool_calls"] = _in_order(message["tool_calls"])
    if name := message.pop("function_call_name", None):
        arguments = message.pop("function_call_arguments_json", {})
        message["function_call"] = {"name": name, "arguments": arguments}
    if message.get("tool_call_id") and message["role"] == "user":
        message["role"] = "tool"
    return message


def _kind(facts: Json) -> SpanKind:
    if "kind" in facts:
        return kind_named(as_text(facts["kind"]))
    if "model" in facts:
        return "model"
    if "tool" in facts:
        return "tool"
    return "step"


def _add_usage(span: ExportedSpan, facts: Json) -> None:
    span.model = as_text(facts.get("model")) or span.model
    for name in ("input_tokens", "output_tokens", "cost"):
        if name in facts:
            setattr(span, name, amount(facts[name]))


def _add_content(span: ExportedSpan, facts: Json) -> None:
    span.inputs = facts.get("inputs", span.inputs)
    span.outputs = facts.get("outputs", span.outputs)
    span.system = facts.get("system", span.system)
    if span.outputs is None and ("text" in facts or "calls" in facts):
        calls = decoded(facts.get("calls"))
        span.outputs = {"role": "assistant", "content": facts.get("text"), "tool_calls": calls}


def score_in(event: SpanEvent) -> TraceScore | None:
    """Give the score that an event reports, if it is the result of an evaluation."""
    name = event.data.get("gen_ai.evaluation.name")
    value = event.data.get("gen_ai.evaluation.score.value")
    if value is None:
        value = event.data.get("gen_ai.evaluation.score.label")
    if name is None or value is None:
        return None
    return TraceScore(event.trace_id, as_text(name), value)


def add_events(span: ExportedSpan, events: Iterable[SpanEvent]) -> None:
    """Add the messages that a span's events hold, where its attributes have none."""
    inputs = []
    outputs = []
    for event in events:
        data = decoded(event.data.get("gen_ai.event.content", event.data))
        if not isinstance(data, dict):
            continue
        if event.name in _ROLE_BY_EVENT:
            inputs.append(_event_message(data, _ROLE_BY_EVENT[event.name]))
        elif event.name == "gen_ai.choice":
            message = decoded(data.get("message", data))
            if not isinstance(message, dict):
                message = {"content": message}
            outputs.append(_event_message(message, "assistant"))
        else:
            facts = facts_in(data)
            _add_content(span, facts)
            _add_usage(span, facts)
    if span.kind == "tool":
        inputs = [message["content"] for message in inputs]
        span.inputs = span.inputs or next(iter(inputs), None)
        span.outputs = span.outputs or next((message["content"] for message in outputs), None)
    else:
        span.inputs = span.inputs or inputs or None
        span.outputs = span.outputs or outputs[:1] or None


def _event_message(data: Json, role: str) -> Json:
    message = {"role": role, "content": data.get("content", "")}
    if are_parts(parts := decoded(message["content"])):
        message["content"] = parts
    if calls := decoded(data.get("tool_calls")):
        message["tool_calls"] = calls
    if role == "tool":
        message["tool_call_id"] = data.get("id") or data.get("tool_call_id")
    return message
