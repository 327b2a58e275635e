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
    """What a model sent back for one call.

    A Python function that you use as a model may return one in place of plain text, to report
    tokens, cost or tool calls. A number that is not known is None, never zero.

    Attributes:
        text: The reply's text, with any `<think>` tags.
        finish: Why the reply ended: `complete`, `tool_call`, `truncated` or `refusal`.
        tool_calls: The tools that the model asks to call. You may give each as a mapping with a
            `name` and `arguments`.
        model: The model that answered, as the service named it.
        input_tokens: The tokens that the model read, including the cached ones.
        cached_tokens: The input tokens that came from the provider's prompt cache.
        output_tokens: The tokens that the model wrote, including its reasoning.
        reasoning_tokens: The output tokens that were spent on reasoning.
        latency_ms: How long the call took, in milliseconds.
        cost: What the call cost, in dollars.
        batched: Whether the reply came through a batch API.
        raw: JSON data that the provider needs to continue the conversation.
        reasoning: Thinking that the service sent separately from the text.
        cost_is_billed: Whether the service itself stated the cost. A `price` in the suite then does
            not replace it.

    Example:
        def model(messages):
            return wb.Reply("billing", input_tokens=12, output_tokens=1, cost=0.0001)

        suite = wb.Suite(cases=["I was charged twice."], variants=["Name the team."], model=model)
        print(wb.run(suite).cost)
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
        """All of the model's thinking: `reasoning`, and any text between `<think>` tags."""
        return "\n\n".join(filter(None, [self.reasoning, split_thinking(self.text)[0]]))

    @property
    def output(self) -> str:
        """The text without the thinking. This is what graders see."""
        return without_thinking(self.text)

    def as_message(self) -> Message:
        """Give the reply as the assistant's turn in a conversation."""
        return Message("assistant", self.output, tool_calls=self.tool_calls)

    @property
    def shown(self) -> str:
        """The `output`, followed by each tool call on a line of its own."""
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
