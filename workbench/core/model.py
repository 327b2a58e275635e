"""A model, what is asked of it, and what it answers."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from workbench.core.errors import Place
from workbench.core.messages import Message, ToolCall, as_tool_call, with_calls
from workbench.core.prices import Price, tokens_in
from workbench.core.secrets import Secrets, without_keys
from workbench.core.thinking import split_thinking
from workbench.core.values import Json, as_text, digest

Finish = Literal["complete", "tool_call", "truncated", "refusal"]


USAGE = ("input_tokens", "cached_tokens", "output_tokens", "reasoning_tokens", "latency_ms", "cost")


class Limits(NamedTuple):
    """What the user says that a service allows."""

    requests_per_minute: float | None = None
    tokens_per_minute: float | None = None


@dataclass(frozen=True, slots=True)
class Model:
    """A provider and a model's name there. It names a key's variable, and never holds a key."""

    provider: str
    name: str = ""
    base_url: str | None = None
    api_key_env: str | None = None
    price: Price | None = field(default=None, compare=False)
    function: Callable[..., Any] | None = None
    place: Place = field(default=Place(), compare=False, repr=False)
    limits: Limits = field(default=Limits(), compare=False, repr=False)
    reusable: bool = True  # whether a later run may use its replies, as far as it is concerned
    secrets: tuple[str, ...] = ()  # the variables that its headers read
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)  # as they were typed
    folder: Path | None = field(default=None, compare=False, repr=False)  # to look for `.env` from
    only_named: bool = field(default=False, compare=False)  # by a past run, and so never called

    def spec(self) -> Json:
        """For the store, which gets only a hash of its headers."""
        return self.as_typed() | ({"headers": digest(self.headers)[:12]} if self.headers else {})

    def as_typed(self) -> Json:
        """As a suite names it."""
        keys = {"id": str(self), "base_url": self.base_url, "api_key_env": self.api_key_env}
        return {k: v for k, v in (keys | {"headers": dict(self.headers)}).items() if v}

    def __str__(self) -> str:
        return f"{self.provider}:{self.name}" if self.name else self.provider


@dataclass(frozen=True, slots=True)
class Request:
    """Everything that decides a reply."""

    model: Model
    messages: tuple[Message, ...]
    params: Mapping[str, Any]
    shared: int | None = None  # the first messages, alike for every case; by default all but one
    afresh: bool = False  # only a reply that this job got will do
    not_before: float = 0.0  # a reply from before this time is stale, as are those of its `ask`
    ask: "Callable[[Request], Awaitable[Reply]] | None" = None  # for an app's own calls
    asked: "Request | None" = None  # the model and the params of those
    code: str = ""  # a hash of an app's source, which is kept with its answer

    def texts(self) -> list[str]:
        """The text in it that is billed as input."""
        extras = [as_text(self.params[name]) for name in ("tools", "schema") if name in self.params]
        return [with_calls(turn.content, turn.tool_calls) for turn in self.messages] + extras

    def tokens(self) -> float:
        """A guess at its input tokens."""
        files = sum(file.tokens for turn in self.messages for file in turn.attachments)
        return tokens_in(self.texts()) + files

    def message_dicts(self) -> list[Json]:
        return [turn.in_chat_form() for turn in self.messages]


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
        return split_thinking(self.text)[1]

    @property
    def shown(self) -> str:
        """The output, then each tool call on a line of its own."""
        return with_calls(self.output, self.tool_calls)


def scrubbed(reply: Reply, request: Request | None, secrets: Secrets) -> Reply:
    """The reply without keys. One that the prompt holds stays, so that a grader can see it leak."""
    if not secrets.keys:
        return reply
    shown = f"{reply.text} {reply.reasoning} {reply.model} {reply.tool_calls} {reply.raw}"
    keys = [key for key in secrets.keys if key in shown]
    if keys and request is not None:
        keys = [key for key in keys if not any(key in text for text in request.texts())]
    if not keys:
        return reply
    return without(reply, keys)


def without(reply: Reply, keys: list[str]) -> Reply:
    calls = tuple(ToolCall.from_json(without_keys(c.as_json(), keys)) for c in reply.tool_calls)
    texts = {name: getattr(reply, name) for name in ("text", "reasoning", "model", "raw")}
    return replace(reply, **without_keys(texts, keys), tool_calls=calls)


def totalled(last: Reply, replies: Sequence[Reply]) -> Reply:
    """A reply with the tokens, time and cost of all of these. What one lacks stays unknown."""
    sums: Json = {}
    for name in USAGE:
        values = [getattr(reply, name) for reply in replies]
        sums[name] = None if None in values else sum(values)
    return replace(last, **sums, raw=None)
