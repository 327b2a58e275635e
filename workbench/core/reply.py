"""A model's answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from workbench.core.messages import Message, ToolCall, with_calls
from workbench.core.tool_calls import as_tool_call
from workbench.util.records import record
from workbench.util.thinking import split_thinking, without_thinking
from workbench.util.values import Json

Finish = Literal["complete", "tool_call", "truncated", "refusal"]
USAGE = ("input_tokens", "cached_tokens", "output_tokens", "reasoning_tokens", "latency_ms", "cost")


@dataclass(frozen=True, slots=True)
class Reply:
    """A model's answer. What is not known is None, never zero.

    `input_tokens` includes cached tokens, and `output_tokens` includes reasoning.
    """

    text: str
    finish: Finish = "complete"
    tool_calls: tuple[ToolCall, ...] = ()
    model: str | None = None
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    latency_ms: float | None = None
    cost: float | None = None
    batched: bool = False  # whether it came through a batch API, at its discount
    raw: Any = field(default=None, repr=False, compare=False)  # JSON data that its provider needs
    reasoning: str = field(default="", repr=False)  # thinking that came apart from the text
    cost_is_billed: bool = field(default=False, repr=False)  # the service itself stated the cost

    def __post_init__(self) -> None:
        if self.tool_calls != ():
            object.__setattr__(self, "tool_calls", tuple(map(as_tool_call, self.tool_calls or ())))

    @property
    def thinking(self) -> str:
        """Its reasoning, and what the text holds between `<think>` tags before the output."""
        return "\n\n".join(filter(None, [self.reasoning, split_thinking(self.text)[0]]))

    @property
    def output(self) -> str:
        """The text without its thinking, which is what graders see."""
        return without_thinking(self.text)

    def as_message(self) -> Message:
        """The reply as the assistant's turn in a conversation."""
        return Message("assistant", self.output, tool_calls=self.tool_calls)

    @property
    def shown(self) -> str:
        """The output, then each tool call on a line of its own."""
        return with_calls(self.output, self.tool_calls)


def totalled(last: Reply, replies: Sequence[Reply]) -> Reply:
    """A reply with the tokens, time and cost of all of these. What one lacks stays unknown."""
    if len(replies) == 1 and replies[0] is last and last.raw is None:  # as for most cells
        return last
    sums: Json = {}
    for name in USAGE:
        values = [getattr(reply, name) for reply in replies]
        sums[name] = None if None in values else sum(values)
    return replace(last, **sums, raw=None)


@record
class Sample:
    """A reply with its row in the store. `cached` is false if this run paid for it."""

    reply: Reply
    id: int | None = None
    cached: bool = False
    created: float | None = None  # of a cached one
    app_details: Json | None = None  # what an app gave besides its reply, such as its spans
