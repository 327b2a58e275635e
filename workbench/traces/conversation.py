"""Makes one conversation of a trace's spans: what the user asked, and how it was answered."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from workbench.conversations.tool_rounds import paired
from workbench.core.messages import Message, with_calls
from workbench.traces.calls import ToolUse, TracedCall, read_calls, tool_uses
from workbench.traces.payloads import decoded, named_answer, text_of
from workbench.traces.records import ExportedSpan, ImportedTrace
from workbench.traces.span_tree import SpanTree
from workbench.util.values import encodable


class NoModelCallError(Exception):
    """The trace is of something else than a model, such as a health check."""


class NoContentError(Exception):
    """The trace has model calls, and was recorded without their messages."""


class _Opening(NamedTuple):
    """A conversation as a request shows it, split at the user's turn that the trace answers."""

    history: list[Message]
    input: str
    steps: list[Message]


def as_conversation(trace_id: str, file: str, tree: SpanTree) -> ImportedTrace:
    """Read a trace. Raises InputError or ValueError if it is broken."""
    all_calls = read_calls(tree.model_calls())
    calls = [call for call in all_calls if not tree.is_inside_tool(call.span)] or all_calls
    outer = [TracedCall(span) for span in _outer_spans(tree, calls)]
    answering, output = _answer(calls, outer)
    if answering is not None:
        calls = calls[: calls.index(answering) + 1]
    opening = _opening(calls, outer)
    if not opening.input and not (output and (answering is None or answering.text)):
        if calls or any(span.kind == "agent" for span in tree.spans):
            raise NoContentError
        raise NoModelCallError

    uses = tool_uses(all_calls, tree.tool_runs())
    steps = _steps(opening.steps, calls, _own_uses(uses, calls, tree))
    ends_with_output = steps[-1].role == "assistant" and steps[-1].content == output
    if output and not ends_with_output and not _is_only_calls(output, answering):
        if answering is not None and answering.is_final:
            steps.pop()  # the app changed what the model said
        steps.append(Message("assistant", output))
    names = [use.call.name for use in uses]
    names_in_steps = [call.name for turn in steps for call in turn.tool_calls]
    spans = [*filter(None, [tree.summary]), *tree.spans]
    models = [call.span.model for call in reversed(calls)] + [span.model for span in spans]
    systems = (call.system for call in [*reversed(calls), *outer])
    return ImportedTrace(
        id=trace_id,
        file=file,
        session_id=next((span.session_id for span in spans if span.session_id), None),
        start=spans[0].start or 0,
        system=encodable(next(filter(None, systems), "")),
        history=paired(_encodable(opening.history), drop_unpaired=True),
        input=encodable(opening.input),
        steps=_encodable(steps),
        output=output and encodable(output),
        tools=max(names, names_in_steps, key=len),
        model=next(filter(None, models), None),
        input_tokens=_whole(tree.total("input_tokens")),
        output_tokens=_whole(tree.total("output_tokens")),
        cost=tree.total("cost"),
        latency_ms=tree.latency_ms(),
        has_files=any(call.has_files for call in [*calls, *outer]),
    )


def _encodable(turns: list[Message]) -> list[Message]:
    """An exporter that cuts a text short can leave half of an emoji, which cannot be stored."""
    return [
        turn if turn.content.isascii() else replace(turn, content=encodable(turn.content))
        for turn in turns
    ]


def _whole(count: float | None) -> int | None:
    if count is None:
        return None
    if count != round(count):
        raise ValueError(f"{count:g} is not a whole number of tokens. Write it as in 1200")
    return round(count)


def _outer_spans(tree: SpanTree, calls: Sequence[TracedCall]) -> list[ExportedSpan]:
    """List the spans around all the calls, outermost first. They show the app's own view."""
    if calls:
        around_last = {span.id for span in tree.ancestors(calls[-1].span)}
        spans = [span for span in reversed(tree.ancestors(calls[0].span)) if span.id in around_last]
    else:
        spans = [span for span in tree.spans if span.kind in ("step", "agent")]
        spans.sort(key=lambda span: len(tree.ancestors(span)))
    if tree.summary is not None:
        spans.insert(0, tree.summary)
    with_content = [span for span in spans if span.inputs or span.outputs]
    return [span for span in with_content if span.kind in ("step", "agent")][:2]


def _answer(
    calls: Sequence[TracedCall], outer: Sequence[TracedCall]
) -> tuple[TracedCall | None, str | None]:
    """Give the call that answered, and the answer. A later call may only have checked it."""
    app = next((each for each in outer if each.span.outputs is not None), None)
    stated = None
    if app is not None:
        stated = app.text if app.response else named_answer(app.span.outputs)
    if not calls:
        if app is not None and not stated:
            stated = text_of(app.span.outputs)
        return None, stated
    finals = [call for call in calls if call.is_final]
    if stated:
        same = [call for call in finals if call.text.strip() == stated.strip()]
        return (same or finals or calls)[-1], stated
    data = decoded(app.span.outputs) if app else None
    if isinstance(data, dict):
        for call in reversed(finals):
            if call.text in data.values():
                return call, call.text
    last = calls[-1]
    if not last.response:
        return last, None
    if finals and (finals[-1] is last or not _goes_on_from(last, finals[-1])):
        return finals[-1], finals[-1].text
    return last, with_calls(last.text, last.tool_calls)


def _goes_on_from(later: TracedCall, earlier: TracedCall) -> bool:
    """Tell whether a call answers the same user as an earlier one, rather than judging that."""
    asked = [turn for turn in later.spoken if turn.role == "user"]
    return not asked or any(turn in earlier.spoken for turn in asked)


def _is_only_calls(output: str, call: TracedCall | None) -> bool:
    return (
        call is not None
        and bool(call.tool_calls)
        and output == with_calls(call.text, call.tool_calls)
    )


def _opening(calls: Sequence[TracedCall], outer: Sequence[TracedCall]) -> _Opening:
    """Find the user's turn. The app's own input says which it is, where a template wraps it."""
    stated = next(filter(None, (_from_last_user_turn(each.spoken) for each in outer)), None)
    if stated is not None:
        asked = stated.input.strip()
        for call in reversed(calls):
            turns = call.spoken
            for index in reversed(range(len(turns))):
                if turns[index].role == "user" and asked in turns[index].content:
                    return _Opening(turns[:index] or stated.history, stated.input, turns[index:])
    for call in reversed(calls):
        if opening := _from_last_user_turn(call.spoken):
            return opening
    if stated is not None:
        return stated
    inputs = [each.span.inputs for each in [*outer, *calls] if not each.request]
    text = next((text_of(value) for value in inputs if decoded(value)), "")
    return _Opening([], text, [Message("user", text)])


def _from_last_user_turn(turns: Sequence[Message]) -> _Opening | None:
    for index in reversed(range(len(turns))):
        if turns[index].role == "user" and turns[index].content.strip():
            return _Opening(list(turns[:index]), turns[index].content, list(turns[index:]))
    return None


def _own_uses(
    uses: Sequence[ToolUse], calls: Sequence[TracedCall], tree: SpanTree
) -> list[ToolUse]:
    """Give the uses of tools that led to the answer, less those of an agent inside a tool."""
    own = []
    for use in uses:
        if use.asked_by is None:
            if not tree.is_inside_tool(use.span):
                own.append(use)
        elif use.asked_by in calls:
            own.append(use)
    return own


def _steps(
    shown: list[Message], calls: Sequence[TracedCall], uses: Sequence[ToolUse]
) -> list[Message]:
    """Give the turns from the user's on. The last request has them, unless it lacks a tool call."""
    last = calls[-1] if calls else None
    shown_calls = [call for turn in shown for call in turn.tool_calls]
    if last is not None and [use.call for use in uses] == shown_calls and not last.tool_calls:
        return [*shown, *last.response]
    own = [use for use in uses if not _is_in_history(use, last, shown)]
    in_request = Counter(call.name for call in shown_calls)
    if (
        Counter(use.call.name for use in own if use.asked_by is not last or last is None)
        <= in_request
    ):
        if last is None:
            return list(shown)
        results = [use.result for use in own if use.asked_by is last]
        return [*shown, *last.response, *filter(None, results)]
    return [shown[0], *_steps_in_time(calls, own)]


def _is_in_history(use: ToolUse, last: TracedCall | None, shown: Sequence[Message]) -> bool:
    """Tell whether a call answered an earlier turn of the user, in a trace that has several."""
    if last is None or use.asked_by in (None, last) or last.spoken[-len(shown) :] != shown:
        return False
    earlier = last.spoken[: -len(shown)]
    is_earlier = any(use.call in turn.tool_calls for turn in earlier)
    return is_earlier and not any(use.call in turn.tool_calls for turn in shown)


def _steps_in_time(calls: Sequence[TracedCall], uses: Sequence[ToolUse]) -> list[Message]:
    """Put the turns together from each response and each tool's span."""
    in_requests = {
        turn.answers.id: turn
        for call in calls
        for turn in call.request
        if turn.answers and turn.answers.id
    }
    sends_only_news = bool(calls) and _from_last_user_turn(calls[-1].spoken) is None
    steps: list[Message] = []
    unasked = [use for use in uses if use.asked_by is None]
    for call in calls:
        while unasked and (
            call is calls[-1] or (unasked[0].span.start or 0) <= (call.span.start or 0)
        ):
            steps += _turns_of(unasked.pop(0))
        asked = [use for use in uses if use.asked_by is call]
        if asked or sends_only_news or call is calls[-1]:
            steps += call.response
            steps += filter(None, (in_requests.get(use.call.id) or use.result for use in asked))
    for use in unasked:
        steps += _turns_of(use)
    return steps


def _turns_of(use: ToolUse) -> list[Message]:
    return [Message("assistant", "", tool_calls=(use.call,)), *filter(None, [use.result])]
