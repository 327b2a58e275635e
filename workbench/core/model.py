"""A model, what is asked of it, and what it answers."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from workbench.core.errors import Place
from workbench.core.prices import Price
from workbench.core.values import as_text

Finish = Literal["complete", "tool_call", "truncated", "refusal"]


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

    def spec(self) -> dict[str, str]:
        keys = {"id": str(self), "base_url": self.base_url, "api_key_env": self.api_key_env}
        return {key: value for key, value in keys.items() if value is not None}

    def __str__(self) -> str:
        return f"{self.provider}:{self.name}" if self.name else self.provider


class Message(NamedTuple):
    role: str
    content: str


@dataclass(frozen=True, slots=True)
class Request:
    """Everything that decides a reply."""

    model: Model
    messages: tuple[Message, ...]
    params: Mapping[str, Any]

    def texts(self) -> list[str]:
        """Everything in it that is billed as input."""
        extras = [as_text(self.params[name]) for name in ("tools", "schema") if name in self.params]
        return [content for _, content in self.messages] + extras

    def message_dicts(self) -> list[dict[str, str]]:
        return [{"role": role, "content": content} for role, content in self.messages]


class ToolCall(NamedTuple):
    """A call that the model asked for. Arguments that were not valid JSON stay text."""

    name: str
    arguments: Any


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

    @property
    def shown(self) -> str:
        """The text, then each tool call on a line of its own."""
        if not self.tool_calls:
            return self.text
        calls = [f"{call.name}({as_text(call.arguments)})" for call in self.tool_calls]
        return "\n".join([self.text, *calls] if self.text else calls)
