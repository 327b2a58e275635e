"""A model, and what is asked of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from workbench.core.errors import Place
from workbench.core.messages import Message, with_calls
from workbench.core.prices import BATCH_SHARE, Price, tokens_in
from workbench.core.reply import Reply
from workbench.util.values import Json, as_text, digest


@dataclass(frozen=True, slots=True)
class Limits:
    """The rates that the user says a service allows."""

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
    secrets: tuple[str, ...] = ()  # the variables that its headers read
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)  # as they were typed
    folder: Path | None = field(default=None, compare=False, repr=False)  # to look for `.env` from
    only_named: bool = field(default=False, compare=False)  # by a past run, and so never called
    is_captured: bool = False  # an app's own code calls it, with that code's key and headers

    def spec(self) -> Json:
        """Its keys for the store, which gets only a hash of its headers."""
        if not self.headers:
            return self.as_typed()
        return self.as_typed() | {"headers": digest(self.headers)[:12]}

    def as_typed(self) -> Json:
        """Its keys, as a suite writes them."""
        keys = {
            "id": str(self),
            "base_url": self.base_url,
            "api_key_env": self.api_key_env,
            "headers": dict(self.headers),
        }
        return {key: value for key, value in keys.items() if value}

    def priced(self, reply: Reply) -> Reply:
        """The reply at the suite's own price, if it states one. So a new price needs no new call.

        A cost that the service itself stated stays as it is.
        """
        if self.price is None or reply.cost_is_billed:
            return reply
        if reply.input_tokens is None or reply.output_tokens is None:
            return reply
        cost = self.price.cost(reply.input_tokens, reply.cached_tokens or 0, reply.output_tokens)
        if reply.batched:
            cost *= BATCH_SHARE
        return reply if cost == reply.cost else replace(reply, cost=cost)

    def __str__(self) -> str:
        return f"{self.provider}:{self.name}" if self.name else self.provider


@dataclass(frozen=True, slots=True)
class Request:
    """One call of a model, as a provider's `complete` method gets it.

    Attributes:
        model: The model to call. It has a `name`, a `base_url` and an `api_key_env`.
        messages: The conversation so far. Each message has a `role` and a `content`, which is text.
        params: The variant's params, such as `max_tokens`.
        shared: How many of the first messages are the same for every case. None means all but the
            last.
        not_before: A Unix time. The store reuses no reply from before it. Providers can ignore it.

    Example:
        from workbench.plugin import Provider

        class Echo(Provider):
            async def complete(self, request):
                return wb.Reply(request.messages[-1].content)
    """

    model: Model
    messages: tuple[Message, ...]
    params: Mapping[str, Any]
    shared: int | None = None  # the first messages, alike for every case; by default all but one
    not_before: float = 0.0  # a stored reply from before this time is stale

    def texts(self) -> list[str]:
        """Give the texts that are billed as input: the messages, the tools and the schema."""
        extras = [as_text(self.params[name]) for name in ("tools", "schema") if name in self.params]
        return [with_calls(turn.content, turn.tool_calls) for turn in self.messages] + extras

    def tokens(self) -> float:
        """Estimate the number of input tokens, at about four bytes to a token."""
        files = sum(file.tokens for turn in self.messages for file in turn.attachments)
        return tokens_in(self.texts()) + files

    def message_dicts(self) -> list[Json]:
        """Give the messages in the format of Chat Completions, with tool calls and results."""
        return [turn.in_chat_form() for turn in self.messages]
