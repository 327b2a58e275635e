"""A cell's trace as rows for the open case: turns, model calls and tool calls."""

from collections.abc import Sequence

from workbench.core.messages import Message, ToolCall
from workbench.core.trace import Span
from workbench.core.transcript import Transcript
from workbench.util.formatting import counted, dollars, duration
from workbench.util.values import Json, as_text, digest, shorten, to_json

_LONGEST_TITLE = 160
_MOST_ROWS = 400


def trace_view(transcript: Transcript, longest: int, *, has_answer: bool) -> list[Json]:
    """Give a row for each step. If it `has_answer`, the last turn is shown apart from these."""
    rows = _Rows(longest)
    rows.add_spans(transcript.spans, depth=0)
    steps = rows.finished()
    if has_answer and steps and steps[-1]["kind"] in ("model", "app"):
        steps[-1]["title"] = "answers"
    if sum(step["kind"] == "user" for step in steps) == 1 and steps[0]["kind"] == "user":
        del steps[0]  # which is the case's input
    if len(steps) <= _MOST_ROWS:
        return steps
    more = {"kind": "step", "title": f"and {counted(len(steps) - _MOST_ROWS, 'more step')}"}
    return [*steps[:_MOST_ROWS], more]


class _Rows:
    """Collects the rows of a trace, in the order in which things happened."""

    def __init__(self, longest: int) -> None:
        self._longest = longest
        self._rows: list[Json] = []
        self._unanswered: list[ToolCall] = []  # that a model has asked for

    def finished(self) -> list[Json]:
        self._add_unanswered(depth=0)
        return self._rows

    def add_spans(self, spans: Sequence[Span], depth: int) -> None:
        for span in spans:
            if span.kind == "tool":
                self._add_turns(span.inputs, depth)
                self._add_tool(span, depth)
            else:
                self._add_unanswered(depth)
                self._add_call(span, depth)

    def _add_call(self, span: Span, depth: int) -> None:
        """Add a model's or an app's call. What an app sent to its own model is folded into it."""
        details = []
        if span.is_inner:
            details = [self._detail(turn.role, turn.content) for turn in span.inputs]
        else:
            self._add_turns(span.inputs, depth)
        self.add_spans(span.children, depth + 1)
        output = span.output
        if output is None and not details:
            return
        row: Json = {"kind": span.kind, "title": span.name, "depth": depth, "time": _time_of(span)}
        if span.kind == "model" and span.reply and span.reply.cost:
            row["time"] = " · ".join(filter(None, [row["time"], dollars(span.reply.cost)]))
        if output is not None:
            row["kind"] = "model" if span.kind == "model" else "app"
            row["title"] = _title(output.content) or _without_words(output)
            if output.content:
                details.append(self._detail("Reply", output.content))
            if not span.is_inner:
                row["key"] = digest(output.content)[:8]
            self._unanswered += output.tool_calls
        self._rows.append(row | {"details": details})

    def _add_turns(self, turns: Sequence[Message], depth: int) -> None:
        for turn in turns:
            row: Json = {"kind": turn.role, "title": _title(turn.content), "depth": depth}
            row["details"] = [self._detail(turn.role, turn.content)]
            # The opening turn and the system turns are the variant's own, and so always differ.
            if turn.role != "system" and any(each["kind"] != "system" for each in self._rows):
                row["key"] = digest(turn.content)[:8]
            self._rows.append(row)

    def _add_tool(self, span: Span, depth: int) -> None:
        result = span.output
        call = self._call_of(span)
        row: Json = self._tool_row(call, depth) | {"time": _time_of(span)}
        if result is not None:
            row["failed"] = result.failed
            row["details"].append(self._detail("Result", result.content))
        self._rows.append(row)
        self.add_spans(span.children, depth + 1)

    def _call_of(self, span: Span) -> ToolCall:
        """Take the call that a tool's span answers from those that are waiting."""
        answers = span.output.answers if span.output else None
        same_id = [call for call in self._unanswered if answers and call.id == answers.id != ""]
        same_name = [call for call in self._unanswered if call.name == span.name]
        if asked := same_id or same_name:
            self._unanswered.remove(asked[0])
            return asked[0]
        return answers or ToolCall(span.name or "tool", {})

    def _add_unanswered(self, depth: int) -> None:
        self._rows += [self._tool_row(call, depth) for call in self._unanswered]
        self._unanswered = []

    def _tool_row(self, call: ToolCall, depth: int) -> Json:
        arguments = call.arguments
        if isinstance(arguments, dict):
            arguments = dict(sorted(arguments.items()))
            values = ", ".join(to_json(value) for value in call.arguments.values())
        else:
            values = as_text(arguments)
        return {
            "kind": "tool",
            "title": _title(f"{call.name}({values})"),
            "key": digest([call.name, arguments])[:8],
            "depth": depth,
            "details": [self._detail("Arguments", as_text(call.arguments))],
        }

    def _detail(self, heading: str, text: str) -> list[str]:
        return [heading, shorten(text, self._longest)]


def _title(text: str) -> str:
    return shorten(" ".join(text[: 4 * _LONGEST_TITLE].split()), _LONGEST_TITLE)


def _without_words(output: Message) -> str:
    if len(output.tool_calls) > 1:
        return f"asks for {len(output.tool_calls)} tools"
    return "asks for a tool" if output.tool_calls else "says nothing"


def _time_of(span: Span) -> str:
    latency_ms = span.latency_ms
    if latency_ms is None and span.reply:
        latency_ms = span.reply.latency_ms
    return "" if latency_ms is None else duration(latency_ms)
