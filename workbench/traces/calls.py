"""The model calls of a trace as messages, and the tool calls that they asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from workbench.conversations.recorded_turns import TurnReader
from workbench.core.messages import Message, ToolCall
from workbench.core.tool_calls import read_arguments
from workbench.traces.payloads import (
    decoded,
    instructions_in_response,
    request_turns,
    response_turns,
    system_in,
    text_of,
    tool_output,
)
from workbench.traces.records import ExportedSpan

# A request may start with a result whose call is in an earlier trace, or was trimmed away.
_UNKNOWN_CALL = ToolCall("", {})
_FILE_ALONE = "[file]"


class TracedCall:
    """One model call. Its request is only read if it is needed, since each repeats the last."""

    def __init__(self, span: ExportedSpan, earlier_calls: Sequence[ToolCall] = ()) -> None:
        self.span = span
        self.has_files = False
        self._earlier_calls = [*earlier_calls, _UNKNOWN_CALL]
        self._request: list[Message] | None = None
        turns = response_turns(span.outputs)
        if turns:
            self.response = TurnReader(self._earlier_calls).read(turns)
        elif span.outputs is not None and span.kind == "model":
            self.response = [Message("assistant", text_of(span.outputs))]
        else:
            self.response = []
        self.tool_calls = [call for turn in self.response for call in turn.tool_calls]
        said = [turn.content for turn in self.response if turn.role == "assistant"]
        self.text = next(filter(None, reversed(said)), "")

    @property
    def request(self) -> list[Message]:
        if self._request is None:
            reader = TurnReader(self._earlier_calls)
            self._request = reader.read(request_turns(self.span.inputs))
            self.has_files = reader.has_files
            if reader.has_files:
                self._request = [_without_files(turn) for turn in self._request]
        return self._request

    @property
    def system(self) -> str:
        texts = [turn.content for turn in self.request if turn.role == "system" and turn.content]
        if self.span.system is not None:
            texts.insert(0, system_in(self.span.system))
        return "\n\n".join(dict.fromkeys(texts)) or instructions_in_response(self.span.outputs)

    @property
    def spoken(self) -> list[Message]:
        return [turn for turn in self.request if turn.role != "system"]

    @property
    def is_final(self) -> bool:
        """Whether it ends with a text, and leaves no tool to be run."""
        return bool(self.text) and not self.response[-1].tool_calls


def _without_files(turn: Message) -> Message:
    if turn.role == "user" and not turn.content:
        return Message("user", _FILE_ALONE)
    return replace(turn, attachments=())


@dataclass(slots=True)
class ToolUse:
    """A tool call, with the model call that asked for it and the span that ran it, if known."""

    call: ToolCall
    asked_by: TracedCall | None
    run: ExportedSpan | None = None

    @property
    def span(self) -> ExportedSpan:
        """The span that places it in time."""
        span = self.asked_by.span if self.asked_by else self.run
        assert span is not None
        return span

    @property
    def result(self) -> Message | None:
        if self.run is None or self.run.outputs is None:
            return None
        text = tool_output(self.run.outputs)
        return Message("tool", text, answers=self.call, failed=self.run.failed)


def read_calls(spans: Sequence[ExportedSpan]) -> list[TracedCall]:
    calls: list[TracedCall] = []
    open_calls: list[ToolCall] = []
    for span in spans:
        calls.append(TracedCall(span, open_calls))
        open_calls = calls[-1].tool_calls or open_calls
    return calls


def tool_uses(calls: Sequence[TracedCall], runs: Sequence[ExportedSpan]) -> list[ToolUse]:
    """List each use of a tool once, in order, whether a response shows it, a span, or both."""
    uses = [ToolUse(tool_call, call) for call in calls for tool_call in call.tool_calls]
    by_id = {use.call.id: use for use in uses if use.call.id}
    others = []
    for run in runs:
        use = by_id.get(run.call_id)
        if use is not None and use.run is None:
            use.run = run
        else:
            others.append(run)
    for run in others:
        arguments = read_arguments(decoded(run.inputs) or {})
        waiting = [use for use in uses if use.run is None and _is_run_of(run, use.call)]
        exact = [use for use in waiting if use.call.arguments == arguments]
        if waiting:
            (exact or waiting)[0].run = run
        elif not _only_groups_runs(run, runs):
            uses.append(ToolUse(ToolCall(run.name, arguments, run.call_id), None, run))
    return sorted(uses, key=lambda use: use.span.start or 0)


def _is_run_of(run: ExportedSpan, call: ToolCall) -> bool:
    """Tell by its name, to which a span may add words, as in `execute_tool weather`."""
    words = run.name.replace(":", " ").replace(".", " ").split()
    return run.name == call.name or call.name in words


def _only_groups_runs(run: ExportedSpan, runs: Sequence[ExportedSpan]) -> bool:
    """Tell whether a span stands for several calls, and is itself no tool."""
    is_unnamed = run.name.startswith("(") or " " in run.name
    has_runs = any(other.parent_id == run.id for other in runs)
    return is_unnamed and (has_runs or run.name.startswith("("))
