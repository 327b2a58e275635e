"""What an app gave back for one user turn: as the store keeps it, and as a span."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from workbench.backends.app import AppRequest
from workbench.backends.errors import CallError
from workbench.backends.function import checked_reply
from workbench.conversations.recorded_turns import recorded_turns
from workbench.core.captured import Traffic
from workbench.core.errors import InputError
from workbench.core.messages import Message
from workbench.core.reply import Reply, Sample
from workbench.core.trace import Span, reported_spans, spans_of, steps_of
from workbench.store.codecs import earlier
from workbench.store.codecs.traces import Stored, decode_spans, encode_spans
from workbench.targets.app.streams import is_event_stream
from workbench.usercode.app_output import with_plain_output
from workbench.util.secrets import Secrets
from workbench.util.values import Json, as_text, json_data, shorten


@dataclass(frozen=True)
class AppTurn:
    """An app's answer to one user turn."""

    span: Span
    data: Json
    code: str  # a hash of its source when it answered
    calls_known: bool  # whether the span shows every tool call that it made
    traffic: Traffic


def stored_answer(
    result: object,
    source: str,
    request: AppRequest,
    model_calls: Sequence[Span] = (),
    shows_tool_calls: bool = False,
    traffic: Traffic | None = None,
) -> Sample:
    """What an app returned, as a reply and the details that the store keeps beside it.

    `model_calls` are those of its `ask`, and those that were captured.
    """
    output, data = _output_and_data(result, source)
    try:
        transcript = data.pop("transcript", None)
        reported = [] if transcript is None else recorded_turns(transcript)
        if reported:  # which is the whole story of its tool calls
            model_calls = [_without_tool_calls(span) for span in model_calls]
        transcript_spans = _transcript_spans(
            reported, request.messages, has_model_calls=bool(model_calls)
        )
        spans = encode_spans([*model_calls, *transcript_spans], request.messages, by_id=False)
        details = json_data({"data": data, "spans": spans})
        reply = output if isinstance(output, Reply) else Reply(as_text(output))
    except InputError as error:
        raise CallError(Secrets().out_of(f"in the `transcript` of {source}, {error}")) from None
    except ValueError as error:
        raise CallError(f"{source} gave data that cannot be stored: {error}") from None
    details |= {"code": request.code, "reports_calls": transcript is not None or shows_tool_calls}
    if traffic and traffic.prompts:
        details["traffic"] = json_data(traffic.as_data())
    return Sample(checked_reply(reply, source), app_details=details)


def read_turn(sample: Sample, name: str, messages: Sequence[Message]) -> AppTurn:
    """The turn in a stored answer. `messages` are those that the app was given."""
    reply = sample.reply
    details = sample.app_details or {}
    if "steps" in details:
        children = _earlier_spans(details["steps"], messages)
    else:
        # The replies behind an answer from an earlier run may have been pruned since.
        children = decode_spans(details["spans"], messages, Stored(has_ids=not sample.cached))
    steps = list(steps_of(children))
    span = Span(
        "step",
        name,
        output=_final_message(reply, children),
        children=children,
        reply=reply,
        reply_id=sample.id,
        latency_ms=reply.latency_ms,
    )
    has_steps = any(step.message.tool_calls or not step.is_inner for step in steps)
    return AppTurn(
        span=span,
        data=details["data"],
        code=details.get("code", ""),
        calls_known=bool(details.get("reports_calls") or has_steps or reply.tool_calls),
        traffic=Traffic.from_data(details.get("traffic")),
    )


def _output_and_data(result: object, source: str) -> tuple[object, Json]:
    try:
        data = with_plain_output(result)
    except ValueError as error:
        raise CallError(f"{source} returned something that cannot be graded: {error}.") from None
    output = data.pop("output")
    if output is None:
        message = f"{source} returned no answer. Return a text, or a dict with the key `output`."
        if data:
            message += shorten(f" Its dict has the keys {', '.join(map(str, data))}.", 200)
        raise CallError(Secrets().out_of(message))
    if isinstance(output, str) and is_event_stream(output):
        raise CallError(f"{source} returned a stream's raw events. Return only their text.")
    return output, data


def _without_tool_calls(span: Span) -> Span:
    """The span without its tool calls, which the app's own transcript lists.

    A span that is itself a tool call becomes a mere step.
    """
    if span.kind == "tool":
        return replace(span, kind="step")
    return replace(span, output=span.output and replace(span.output, tool_calls=()))


def _transcript_spans(
    reported: Sequence[Message], given: Sequence[Message], has_model_calls: bool
) -> tuple[Span, ...]:
    """The spans for the transcript that an app reports, from the user's last turn on."""
    start = _start_of_last_turn(reported, given[-1])
    spans = reported_spans(turn for turn in reported[start:] if turn.role != "system")
    if not has_model_calls:
        return spans
    # Its assistant turns retell calls that have spans already.
    return tuple(_model_call_as_step(span) for span in spans)


def _model_call_as_step(span: Span) -> Span:
    if span.kind == "model":
        return replace(span, kind="step")
    return span


def _start_of_last_turn(reported: Sequence[Message], question: Message) -> int:
    """Where the answer to the question begins. A transcript may repeat all that came before."""
    user_turns = [index for index, turn in enumerate(reported) if turn.role == "user"]
    for index in reversed(user_turns):
        if reported[index].content == question.content:
            return index + 1
    if len(user_turns) == 1:  # the question, in the app's own words
        return user_turns[0] + 1
    return 0


def _final_message(reply: Reply, children: Sequence[Span]) -> Message | None:
    """The reply as a turn, or None if the app's own transcript ends with it."""
    steps = list(steps_of(children))
    message = reply.as_message()
    if steps and not steps[-1].is_inner and steps[-1].message.says_the_same(message):
        return None
    listed_ids: set[str] = set()
    for step in steps:
        listed_ids.update(call.id for call in step.message.tool_calls)
    new_calls = [call for call in reply.tool_calls if not call.id or call.id not in listed_ids]
    return Message(message.role, message.content, tool_calls=tuple(new_calls))


def _earlier_spans(rows: list[earlier.Row], given: Sequence[Message]) -> tuple[Span, ...]:
    """Read an app's spans from a store before format 5, which kept one list of messages."""
    steps = [earlier.step(row) for row in rows]
    inner = spans_of(step for step in steps if step.is_inner)
    reported = [step.message for step in steps if not step.is_inner]
    return (*inner, *_transcript_spans(reported, given, has_model_calls=bool(inner)))
