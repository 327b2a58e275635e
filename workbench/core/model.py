"""A model, what is asked of it, and what it answers."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from workbench.core.errors import Place
from workbench.core.prices import Price
from workbench.core.secrets import Secrets, without_keys
from workbench.core.thinking import split_thinking
from workbench.core.values import as_text, quote, too_deep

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
    shared: int | None = None  # the first messages, alike for every case; by default all but one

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

    def __post_init__(self) -> None:
        if self.tool_calls != ():
            object.__setattr__(self, "tool_calls", tuple(map(_tool_call, self.tool_calls or ())))

    @property
    def thinking(self) -> str:
        """What the text holds between `<think>` tags, before the output."""
        return split_thinking(self.text)[0]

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
    shown = f"{reply.text} {reply.model} {reply.tool_calls}" if secrets.keys else ""
    keys = [key for key in secrets.keys if key in shown]
    if keys and request is not None:
        keys = [key for key in keys if not any(key in text for text in request.texts())]
    if not keys:
        return reply
    calls = tuple(c._replace(arguments=without_keys(c.arguments, keys)) for c in reply.tool_calls)
    text, model = without_keys(reply.text, keys), without_keys(reply.model, keys)
    return replace(reply, text=text, model=model, tool_calls=calls)


def with_calls(text: str, tool_calls: Sequence[ToolCall]) -> str:
    calls = [f"{call.name}({as_text(call.arguments)})" for call in tool_calls]
    return "\n".join([text, *calls] if text else calls)


def read_arguments(arguments: object) -> Any:
    """A tool call's arguments as data. Text that does not parse stays text."""
    try:
        data = json.loads(arguments or "{}") if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        return arguments
    return arguments if too_deep(data) else data


def _tool_call(call: object) -> ToolCall:
    """From a pair, or from a mapping or an SDK's object in any of the APIs' forms."""
    if isinstance(call, ToolCall):
        return call
    keys = call.model_dump() if hasattr(call, "model_dump") else call
    if isinstance(keys, list | tuple) and len(keys) == 2:
        keys = {"name": keys[0], "arguments": keys[1]}
    if isinstance(keys, Mapping):
        keys = keys.get("function") or keys.get("custom") or keys
    if not (isinstance(keys, Mapping) and isinstance(keys.get("name"), str)):
        raise TypeError(f"`tool_calls` is a list of {{name, arguments}}, and holds {quote(call)}")
    arguments: Any = next((keys[key] for key in ("arguments", "input", "args") if key in keys), {})
    return ToolCall(keys["name"], read_arguments(arguments))
