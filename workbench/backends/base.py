"""What the engine needs from anything that it calls: a model's provider, or an app."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Generic, TypeVar

from workbench.backends.errors import CallError, TransientError
from workbench.core.errors import Place
from workbench.core.failures import TIMED_OUT
from workbench.core.messages import Message, ToolCall
from workbench.core.reply import Reply
from workbench.util.values import json_to_hash

RequestT = TypeVar("RequestT")


class Backend(ABC, Generic[RequestT]):
    """Something that answers requests. Making one is cheap: connections are made in `open`."""

    reusable = True  # whether a later run may use a stored reply
    remote = False  # whether it is reached over a network, so that a timeout is retried
    reports_own_cost = False  # whether only its replies say what it costs
    applies_own_timeout = (
        False  # whether it applies the time limit, where a call may wait in a queue
    )

    # Calls at once, unless the user says: how many to start with, and how far that may grow.
    at_once = 8
    most_at_once = 8

    @property
    @abstractmethod
    def callee(self) -> Hashable:
        """The model or the app that it calls. As text, it names that in messages."""

    @property
    @abstractmethod
    def label(self) -> str:
        """A short name, for the line of progress."""

    @property
    @abstractmethod
    def place(self) -> Place:
        """Where the suite names it."""

    @property
    @abstractmethod
    def address(self) -> list[str]:
        """What tells its calls from others' in the store: its kind, its name and its endpoint."""

    @abstractmethod
    def request_hash(self, request: RequestT) -> str:
        """A hash of all that decides the answer. Users' stores hold these, so none may change."""

    def most_cost(self, request: RequestT, batched: bool = False) -> float | None:
        """The most that one try can cost: infinite if nothing limits it, None with no price."""
        return None

    def assumed_cost(self, request: RequestT, batched: bool = False) -> float | None:
        """What one try is taken to cost where its answer was lost, or None with no price."""
        return None

    def cost_of(self, reply: Reply) -> float | None:
        """What a reply cost, or None if that is not known."""
        return reply.cost

    def guessed_cost(self, request: RequestT, reply: Reply) -> float | None:
        """What a cap counts for a reply of unknown cost. None if it cannot count on a guess."""
        return 0.0

    @abstractmethod
    def may_exceed_most_cost(self, request: RequestT, reply: Reply) -> bool:
        """Whether a reply shows that its calls may cost more than `most_cost`."""

    @abstractmethod
    def why_unlimited(self, request: RequestT) -> str:
        """A sentence on why a call may cost so much, with what would limit it if anything does."""

    def timed_out(self, seconds: float) -> CallError:
        """The error for a try that ran out of time. Only a remote backend's is retried."""
        error_class = TransientError if self.remote else CallError
        error = error_class(f"timed out: no reply within {seconds:g} s", possibly_billed=True)
        error.failure = TIMED_OUT
        return error

    def check_access(self) -> None:
        """Raise InputError if a key or a package is missing."""

    async def open(self) -> None:
        """Get ready to call."""

    async def prepare(self, request: RequestT) -> None:
        """Get ready for this request, outside its time limit and its latency."""

    async def close(self) -> None:
        """Release what `open` took."""


def hashed_form(messages: Sequence[Message]) -> list[list[object]]:
    """Messages as a request's hash has them: role, text, and the other parts that are set."""
    rows = []
    for message in messages:
        row: list[object] = [message.role, message.content]
        if message.attachments or message.tool_calls or message.answers or message.raw:
            row.append(_other_parts(message))
        rows.append(row)
    return rows


def hashed_row(role: str, text: str) -> str:
    """The JSON of one row of `hashed_form`, for a message that is only text."""
    return f"[{json_to_hash(role)}, {json_to_hash(text)}]"


def _other_parts(message: Message) -> dict[str, object]:
    parts = {
        "answers": message.answers and _hashed_call(message.answers),
        "attachments": [[file.key] for file in message.attachments],
        "failed": message.failed,
        "raw": message.raw,
        "tool_calls": [_hashed_call(call) for call in message.tool_calls],
    }
    return {name: part for name, part in parts.items() if part}


def _hashed_call(call: ToolCall) -> list[object]:
    return [call.name, call.arguments, call.id]
