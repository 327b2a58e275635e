"""What the engine needs from a provider, and the ways in which a call can fail."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

from workbench.core.attachments import Attachment
from workbench.core.errors import InputError
from workbench.core.failures import TIMED_OUT, Failure
from workbench.core.model import Model, Reply, Request
from workbench.core.prices import BATCH_SHARE
from workbench.core.values import as_number

ASSUMED_LIMIT = 4096  # output tokens, where a request sets no limit
_ENDLESS = 10**12  # tokens, to ask a price list about a call that nothing limits
_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")


def token_limit(params: Mapping[str, object]) -> int | None:
    """The limit on one answer's tokens, under any of the APIs' names for it."""
    return max(filter(None, (_whole(params.get(name)) for name in _LIMITS)), default=None)


def choices_asked(params: Mapping[str, object]) -> int:
    """How many answers one call bills."""
    return max(_whole(params.get("n")), _whole(params.get("best_of")), 1)


def _most_input(request: Request) -> float:
    """No token is shorter than a byte, which is a quarter of the usual guess."""
    return 4 * request.tokens()


def _whole(value: object) -> int:
    return max(int(as_number(value) or 0), 0)


class CallError(Exception):
    """This call failed. `paid` is what the service sent, and billed, all the same.

    It is `possibly_billed` if the service may have done the work, and its answer was lost.
    """

    failure: Failure | None = None  # the class of failure that it is known to be

    def __init__(
        self, message: str, paid: Reply | None = None, *, possibly_billed: bool = False
    ) -> None:
        super().__init__(message)
        self.paid, self.possibly_billed = paid, possibly_billed


class TransientError(CallError):
    """The call may work if tried again. `wait` is the pause that the service asked for."""

    def __init__(
        self, message: str, wait: float | None = None, *, possibly_billed: bool = False
    ) -> None:
        super().__init__(message, possibly_billed=possibly_billed)
        self.wait = wait


class Throttled(TransientError):
    """The service asks for fewer calls."""


class Unreachable(TransientError):
    """No connection could be made."""


class Paused(CallError):
    """The service stopped in the middle of a long turn, and goes on if it gets that turn back.

    `paid` is the part so far, with the turn's content in its `raw`.
    """

    paid: Reply


class Refused(CallError):
    """The service refuses the key or does not know the model, so no other call can work."""


class NotFound(Refused):
    """The service does not have what was asked for."""


class OutOfCredit(CallError):
    """The account has reached a billing limit or is on hold, so no other call can work."""


class Provider(ABC):
    """Calls one model. Making one is cheap: SDKs and weights load in `open`."""

    reusable = True  # whether a later run may use a stored reply
    chats = True  # whether a suite may name it as a model
    remote = False  # whether it takes `base_url` and `api_key_env`, and a timeout is retried
    takes_files = False  # whether it sends a message's attachments
    travels = True  # whether a Dask worker can make its calls
    bills_itself = False  # whether only its replies say what it costs
    states_cost = False  # whether its service says what each call cost, so a cap needs no price
    relays = False  # whether it only passes calls on, so that those count and it does not
    times_itself = False  # whether it applies the time limit, where a call may wait in a queue

    needs: tuple[str, ...] = ()  # the variables that say where it is, unless it has a `base_url`
    extra: ClassVar[str] = ""  # of this package, with what it may have to import

    # Calls at once, unless the user says: how many to start with, and how far that may grow.
    at_once = 8
    most_at_once = 8

    def __init__(self, model: Model) -> None:
        self.model = model

    @property
    def endpoint(self) -> str:
        """What answers the calls. Replies from different endpoints are stored apart."""
        return self.model.base_url or ""

    @cached_property
    def routing(self) -> dict[str, str]:
        """Settings from the environment that may change a reply, such as an API version.

        Replies are stored apart for each of their values. A key is not among them.
        """
        return {}

    @property
    def key_variable(self) -> str | None:
        """The environment variable that it reads a key from."""
        return None

    def deterministic(self, params: Mapping[str, object]) -> bool:
        """Whether a request always gets the same answer. On a hosted model it never does."""
        return False

    def quote(self, input_tokens: float, output_tokens: float, cached: float = 0) -> float | None:
        """What a call of this size costs, or None if no price is known."""
        price = self.model.price
        return None if price is None else price.cost(input_tokens, cached, output_tokens)

    def quote_with(
        self, params: Mapping[str, object], input_tokens: float, output_tokens: float, batched: bool
    ) -> float | None:
        """`quote`, for a call with these params."""
        cost = self.quote(input_tokens, output_tokens)
        return cost and cost * (BATCH_SHARE if batched else 1)

    def sent_params(self, params: Mapping[str, Any]) -> Mapping[str, Any]:
        """The params as the service gets them. Two that it cannot tell apart share a reply."""
        return params

    def most_tokens(self, request: Request) -> tuple[float, float]:
        """The most tokens that one try can read, and write. Infinite where nothing limits them."""
        params = self.sent_params(request.params)
        written = (token_limit(params) or math.inf) * choices_asked(params)
        if any(file.has_unknown_size for turn in request.messages for file in turn.attachments):
            return math.inf, written
        return _most_input(request), written

    def shows_no_limit(self, request: Request, reply: Reply) -> bool:
        """Whether a reply shows that this model's calls may cost more than `most_cost`."""
        if self.bills_itself:
            return reply.cost is not None
        return (reply.output_tokens or 0) > self.most_tokens(request)[1]

    def assumed_cost(self, request: Request, batched: bool = False) -> float | None:
        """What one try costs if its reply reaches the token limit, or else 4,096 tokens."""
        params = self.sent_params(request.params)
        assumed = (token_limit(params) or ASSUMED_LIMIT) * choices_asked(params)
        written = min(assumed, self.most_tokens(request)[1])
        return self.quote_with(params, _most_input(request), written, batched)

    def most_cost(self, request: Request, batched: bool = False) -> float | None:
        """The most that one try can cost: infinite if nothing limits it, None with no price."""
        read, written = self.most_tokens(request)
        params = self.sent_params(request.params)
        most = self.quote_with(params, min(read, _ENDLESS), min(written, _ENDLESS), batched)
        if most is None:
            return math.inf if self.states_cost else None
        if math.inf in (read, written) and most != self.assumed_cost(request, batched):
            return math.inf
        return most

    def timed_out(self, seconds: float) -> CallError:
        kind = TransientError if self.remote else CallError
        error = kind(f"timed out: no reply within {seconds:g} s", possibly_billed=True)
        error.failure = TIMED_OUT
        return error

    def check_params(self, params: Mapping[str, object]) -> None:  # noqa: B027
        """Raise InputError if the params cannot be sent."""

    def check_file(self, file: Attachment) -> None:
        """Raise InputError if it cannot be sent."""
        if not self.takes_files:
            raise InputError(f"{self.model} reads only text. Name a model that takes {file.name}.")

    def check_access(self) -> None:  # noqa: B027
        """Raise InputError if a key or a package is missing."""

    async def open(self) -> None:  # noqa: B027
        """Get ready to call."""

    async def prepare(self, request: Request) -> None:  # noqa: B027
        """Get ready for this request, outside its time limit and its latency."""

    @abstractmethod
    async def complete(self, request: Request) -> Reply:
        """Make one attempt. Raises CallError if it fails."""

    async def close(self) -> None:  # noqa: B027
        """Release what `open` took."""
