"""What the engine needs from a provider, and the ways in which a call can fail."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from workbench.core.model import Model, Reply, Request

if TYPE_CHECKING:
    from workbench.providers.batches import BatchApi


class CallError(Exception):
    """This call failed. `paid` is what the service sent, and billed, all the same."""

    def __init__(self, message: str, paid: Reply | None = None) -> None:
        super().__init__(message)
        self.paid = paid


class TransientError(CallError):
    """The call may work if tried again. `wait` is the pause that the service asked for."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class Throttled(TransientError):
    """The service asks for fewer calls."""


class Unreachable(TransientError):
    """No connection could be made."""


class Refused(CallError):
    """The service refuses the key or does not know the model, so no other call can work."""


class NotFound(Refused):
    """The service does not have what was asked for."""


class OutOfCredit(CallError):
    """The account has reached a billing limit, so no other call can work."""


class Provider(ABC):
    """Calls one model. Making one is cheap: SDKs and weights load in `open`."""

    reusable = True  # whether a later run may use a stored reply
    chats = True  # whether a suite may name it as a model
    remote = False  # whether it takes `base_url` and `api_key_env`, and a timeout is retried

    # Calls at once, unless the user says: how many to start with, and how far that may grow.
    at_once = 8
    most_at_once = 8

    def __init__(self, model: Model) -> None:
        self.model = model

    @property
    def endpoint(self) -> str:
        """What answers the calls. Replies from different endpoints are stored apart."""
        return self.model.base_url or ""

    @property
    def key_variable(self) -> str | None:
        """The environment variable that it reads a key from."""
        return None

    @property
    def batches(self) -> BatchApi | None:
        """Its batch API, if it has one."""
        return None

    def deterministic(self, params: Mapping[str, Any]) -> bool:
        """Whether a request always gets the same answer. On a hosted model it never does."""
        return False

    def quote(self, input_tokens: float, output_tokens: float, cached: float = 0) -> float | None:
        """What a call of this size costs, or None if no price is known."""
        price = self.model.price
        return None if price is None else price.cost(input_tokens, cached, output_tokens)

    def check_params(self, params: Mapping[str, Any]) -> None:  # noqa: B027
        """Raise InputError if the params cannot be sent."""

    def check_access(self) -> None:  # noqa: B027
        """Raise InputError if a key or a package is missing."""

    async def open(self) -> None:  # noqa: B027
        """Get ready to call."""

    @abstractmethod
    async def complete(self, request: Request) -> Reply:
        """Make one attempt. Raises CallError if it fails."""

    async def close(self) -> None:  # noqa: B027
        """Release what `open` took."""
