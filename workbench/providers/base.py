"""What the engine needs from a provider: its replies, and what they may cost."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, ClassVar
from urllib.parse import urlsplit

from workbench.backends.base import Backend, hashed_form
from workbench.core.attachments import Attachment
from workbench.core.errors import InputError, Place
from workbench.core.model import Model, Request
from workbench.core.prices import BATCH_SHARE, tokens_in
from workbench.core.reply import Reply
from workbench.util.values import as_number, digest, digest_of_json, json_to_hash

ASSUMED_LIMIT = 4096  # output tokens, where a request sets no limit
_ENDLESS = 10**12  # tokens, to ask a price list about a call that nothing limits
_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")


def token_limit(params: Mapping[str, object]) -> int | None:
    """The limit on one answer's tokens, under any of the APIs' names for it."""
    largest = max(_as_count(params.get(name)) for name in _LIMITS)
    return largest or None


def choices_asked(params: Mapping[str, object]) -> int:
    """How many answers one call bills."""
    return max(_as_count(params.get("n")), _as_count(params.get("best_of")), 1)


def _most_input(request: Request) -> float:
    """The most tokens that a request's messages can take.

    No token is shorter than a byte, which is a quarter of the usual guess.
    """
    return 4 * request.tokens()


def _as_count(value: object) -> int:
    """A param as a whole number, which is 0 if it is missing, negative or not a number."""
    return max(int(as_number(value) or 0), 0)


class Provider(Backend[Request]):
    """The base class of a provider, which calls the models of one service.

    Subclass it and write `complete`. Prompt Workbench does the storing, the retries and the rate
    limits. Keep the constructor cheap, and load SDKs or weights in `open`.

    Args:
        model: The model that the suite names.

    Attributes:
        model: The model to call. It has a `name`, a `base_url` and an `api_key_env`.
        remote: Set it to True for a service on the network. The model then takes `base_url`,
            `api_key_env` and `headers`, and a timeout is retried.
        takes_files: Set it to True if you send each message's `attachments`.
        reusable: Set it to False if a later run must not reuse stored replies.
        chats: Whether a suite may name it as a model. It is False for embeddings.
        supports_dask: Whether a Dask worker can make its calls.
        states_cost: Whether each reply states its cost, so that a cost cap needs no `price`.
        reports_own_cost: Whether only its replies can say what it costs, as for an app.
        applies_own_timeout: Whether it enforces the time limit itself.
        at_once: How many calls it starts with at once.
        most_at_once: How far that number may rise.
        needs: The environment variables that it needs when the model has no `base_url`.
        extra: The extra of Prompt Workbench that has the packages that it imports.

    Example:
        from workbench.plugin import Provider

        class Shout(Provider):
            async def complete(self, request):
                return wb.Reply(request.messages[-1].content.upper())
    """

    chats = True  # whether a suite may name it as a model
    takes_files = False  # whether it sends a message's attachments
    supports_dask = True  # whether a Dask worker can make its calls
    states_cost = False  # whether its service says what each call cost, so a cap needs no price

    needs: tuple[str, ...] = ()  # the variables that say where it is, unless it has a `base_url`
    extra: ClassVar[str] = ""  # of this package, with what it may have to import

    def __init__(self, model: Model) -> None:
        self.model = model

    @property
    def callee(self) -> Model:
        return self.model

    @cached_property
    def label(self) -> str:
        if self.model.base_url is None:
            return str(self.model)
        return f"{self.model} at {urlsplit(self.model.base_url).netloc}"

    @property
    def place(self) -> Place:
        return self.model.place

    @property
    def address(self) -> list[str]:
        return [self.model.provider, self.model.name, self.endpoint]

    def request_hash(self, request: Request) -> str:
        messages = hashed_form(request.messages)
        return digest([*self.address, messages, *self._hashed_settings(request.params)])

    def hashes_of_rows(
        self, requests: Iterable[Iterable[str]], params: Mapping[str, Any]
    ) -> list[str]:
        """The `request_hash` of many requests with the same params, from their `hashed_row`s."""
        before = json_to_hash(self.address).removesuffix("]")
        after = json_to_hash(self._hashed_settings(params)).removeprefix("[")
        return [digest_of_json(f"{before}, [{', '.join(rows)}], {after}") for rows in requests]

    def _hashed_settings(self, params: Mapping[str, Any]) -> list[object]:
        parts: list[object] = [sorted(self.sent_params(params).items()), *self.model.headers]
        if self.routing:
            parts.append(self.routing)
        return parts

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
        """Tell whether a request always gets the same reply, so the gate need not sample again.

        Args:
            params: A variant's params.
        """
        return False

    def quote(self, input_tokens: float, output_tokens: float, cached: float = 0) -> float | None:
        """What a call of this size costs, or None if no price is known."""
        price = self.model.price
        if price is None:
            return None
        return price.cost(input_tokens, cached, output_tokens)

    def quote_with(
        self, params: Mapping[str, object], input_tokens: float, output_tokens: float, batched: bool
    ) -> float | None:
        """What a call of this size costs with these params, or None if no price is known."""
        cost = self.quote(input_tokens, output_tokens)
        if cost and batched:
            return cost * BATCH_SHARE
        return cost

    def sent_params(self, params: Mapping[str, Any]) -> Mapping[str, Any]:
        """The params as the service gets them. Two that it cannot tell apart share a reply."""
        return params

    def most_tokens(self, request: Request) -> tuple[float, float]:
        """The most tokens that one try can read, and write. Infinite where nothing limits them."""
        params = self.sent_params(request.params)
        most_written = (token_limit(params) or math.inf) * choices_asked(params)
        for turn in request.messages:
            if any(file.has_unknown_size for file in turn.attachments):
                return math.inf, most_written
        return _most_input(request), most_written

    def may_exceed_most_cost(self, request: Request, reply: Reply) -> bool:
        """Whether a reply shows that this model's calls may cost more than `most_cost`."""
        _, most_written = self.most_tokens(request)
        return (reply.output_tokens or 0) > most_written

    def why_unlimited(self, request: Request) -> str:
        most_read, _ = self.most_tokens(request)
        if most_read == math.inf:
            return "The service reads a file or a tool's results, whose size is not known."
        if token_limit(self.sent_params(request.params)) is None:
            return "Set `max_tokens` to limit what a call can cost."
        return "This model may bill more output than `max_tokens`, as for its thinking."

    def cost_of(self, reply: Reply) -> float | None:
        return self.model.priced(reply).cost

    def guessed_cost(self, request: Request, reply: Reply) -> float | None:
        by_length = self.quote(request.tokens(), tokens_in([reply.text, reply.reasoning]))
        if by_length is None:
            return None
        return max(self.assumed_cost(request) or 0, by_length)

    def assumed_cost(self, request: Request, batched: bool = False) -> float | None:
        """What one try costs if its reply reaches the token limit, or else 4,096 tokens."""
        params = self.sent_params(request.params)
        assumed = (token_limit(params) or ASSUMED_LIMIT) * choices_asked(params)
        _, most_written = self.most_tokens(request)
        written = min(assumed, most_written)
        return self.quote_with(params, _most_input(request), written, batched=batched)

    def most_cost(self, request: Request, batched: bool = False) -> float | None:
        """The most that one try can cost: infinite if nothing limits it, None with no price."""
        most_read, most_written = self.most_tokens(request)
        params = self.sent_params(request.params)
        cost = self.quote_with(
            params, min(most_read, _ENDLESS), min(most_written, _ENDLESS), batched=batched
        )
        if cost is None:
            return math.inf if self.states_cost else None
        has_no_token_limit = math.inf in (most_read, most_written)
        # Where more tokens cost no more, as on a free model, the cost is limited all the same.
        if has_no_token_limit and cost != self.assumed_cost(request, batched):
            return math.inf
        return cost

    def check_params(self, params: Mapping[str, object]) -> None:
        """Check the params before any call, and raise `wb.InputError` if they cannot be sent.

        Args:
            params: A variant's params.
        """

    def check_file(self, file: Attachment) -> None:
        """Raise InputError if the file cannot be sent."""
        if not self.takes_files:
            raise InputError(f"{self.model} reads only text. Name a model that takes {file.name}.")

    @abstractmethod
    async def complete(self, request: Request) -> Reply:
        """Make one try of a call, and give the reply.

        Args:
            request: The messages and the params to send.

        Raises:
            CallError: The call failed. Raise a `TransientError` to have it tried again.
        """
