"""A trace: the tree of model calls, tool calls and steps that led to an answer."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from workbench.core.messages import Message
from workbench.core.reply import Reply

SpanKind = Literal["model", "tool", "step"]


@dataclass(frozen=True, slots=True)
class Span:
    """One piece of work in a trace: a model call, a tool call, or a step such as an app's turn.

    Its `inputs` are only the messages that no earlier span has. So the conversation is each
    span's inputs, then its children's messages, then its output.
    """

    kind: SpanKind
    name: str = ""
    inputs: tuple[Message, ...] = ()
    output: Message | None = None
    children: tuple["Span", ...] = ()
    reply: Reply | None = None  # with its tokens and cost, where they are known
    reply_id: int | None = None  # the reply's row in the store
    latency_ms: float | None = None
    is_inner: bool = False  # it is between an app and its own model, and no user sees it

    @property
    def own_reply(self) -> Reply | None:
        """Its reply, unless that only adds up its children's. So each token counts once."""
        if any(child.reply for child in self.children):
            return None
        return self.reply


@dataclass(frozen=True, slots=True)
class Step:
    """A message of a trace, and whether it passed only between an app and its own model."""

    message: Message
    is_inner: bool = False


def steps_of(spans: Iterable[Span]) -> Iterator[Step]:
    """The messages of these spans and of their children, in the order in which they were said."""
    for span in spans:
        for message in span.inputs:
            yield Step(message, span.is_inner)
        yield from steps_of(span.children)
        if span.output is not None:
            yield Step(span.output, span.is_inner)


def spans_of(steps: Iterable[Step]) -> tuple[Span, ...]:
    """Spans for a conversation of which only the messages are known.

    Each assistant turn is a model call, and each tool's result is a tool call.
    """
    spans: list[Span] = []
    waiting: list[Step] = []  # the inputs of the next span

    def end_inputs() -> None:
        inputs = tuple(each.message for each in waiting)
        spans.append(Span("step", inputs=inputs, is_inner=waiting[0].is_inner))
        waiting.clear()

    for step in steps:
        message = step.message
        if waiting and waiting[0].is_inner != step.is_inner:
            end_inputs()
        if message.role not in ("assistant", "tool"):
            waiting.append(step)
            continue
        spans.append(
            Span(
                "tool" if message.role == "tool" else "model",
                name=message.answers.name if message.answers else "",
                inputs=tuple(each.message for each in waiting),
                output=message,
                is_inner=step.is_inner,
            )
        )
        waiting.clear()
    if waiting:
        end_inputs()
    return tuple(spans)


def reported_spans(messages: Iterable[Message]) -> tuple[Span, ...]:
    """Spans for a conversation that an app or a log reports, which may list no tool's result."""
    spans = spans_of(Step(message) for message in messages)
    answers = [span.output.answers for span in spans if span.output and span.output.answers]
    found = []
    for span in spans:
        found.append(span)
        for call in span.output.tool_calls if span.output else ():
            answer = next((a for a in answers if (a.name, a.id) == (call.name, call.id)), None)
            if answer is None:
                found.append(Span("tool", call.name))
            else:
                answers.remove(answer)
    return tuple(found)
