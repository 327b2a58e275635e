"""What the HTTP providers share: making a call, reading its failure, and its price."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import Any, ClassVar, NamedTuple

import anyio

from workbench.backends.errors import CallError, TransientError, Unreachable
from workbench.backends.http_transport import CONNECTING, KEEP_ALIVE, HttpTransport
from workbench.backends.proxies import proxy_for
from workbench.core.errors import InputError, describe
from workbench.core.model import Request
from workbench.core.reply import Reply
from workbench.package import NAME
from workbench.providers.access import Addressed
from workbench.providers.base import choices_asked, token_limit
from workbench.providers.list_prices import context_window, list_price
from workbench.providers.statuses import Status, data_or_text, error_codes, error_text, failure_for
from workbench.providers.tools import read_tools, runs_on_server
from workbench.util.gc_pause import gc_paused
from workbench.util.values import Json, quote, shorten

_ASSUMED_SEARCHES = 5  # of the web, in one call whose tool sets no `max_uses`
_RESERVED = ("model", "messages", "input", "system", "api_key")
_SDK_OPTIONS = {  # which no service takes, each with what to do instead
    "betas": "Name them in the model's headers, as in `headers: {anthropic-beta: NAME}`.",
    "base_url": "Move it to the model, as in `model: {id: NAME, base_url: ADDRESS}`.",
    "default_headers": "Put them in the model's `headers`.",
    "max_retries": "Remove it, and pass --retries.",
    "extra_headers": "Put them in the model's `headers`.",
    "extra_query": "Remove it. For Azure's API version, export OPENAI_API_VERSION.",
    "timeout": "Remove it, and pass --timeout.",
}
# With these, the service reads text that the request does not hold.
_READS_MORE = (
    "previous_response_id",
    "conversation",
    "prompt",
    "mcp_servers",
    "plugins",
    "web_search_options",
    "search_parameters",
    "enable_search",
)


class Billing(NamedTuple):
    """What decides the price of an answer, besides the tokens that a Reply counts."""

    extra_counts: dict[str, int | None]  # such as web searches, by the price list's names
    terms: Json  # the part of the answer that may name a service tier, a speed or a region


class HttpProvider(Addressed):
    """A provider that calls a vendor's HTTP API.

    It posts a plain call itself, just as the official SDK would. The SDK makes all other calls,
    such as streams and batches.
    """

    takes_files = True
    at_once = 16
    most_at_once = 64

    client_class: ClassVar[str]  # the name of the SDK's async client
    path: ClassVar[str]  # of a call, after the service's address

    @property
    def quota_is_a_rate(self) -> bool:
        """Whether its `insufficient_quota` is a rate limit, and not a billing limit."""
        return False

    @abstractmethod
    def body(self, request: Request) -> Json:
        """The request in the API's form."""

    @abstractmethod
    def read(self, data: Json, schema: Json | None) -> Reply:
        """The API's answer as a Reply. `schema` is the request's."""

    @abstractmethod
    def billing(self, data: Json) -> Billing:
        """What an answer is billed for besides a Reply's tokens, and on what terms."""

    def sent_params(self, params: Mapping[str, Any]) -> Mapping[str, Any]:
        """The params with the keys of `extra_body` beside the others, as the SDKs send them."""
        if sdk_options := _SDK_OPTIONS.keys() & params.keys():
            name = min(sdk_options)
            raise InputError(f"`{name}` is an option of the SDK, not a param. {_SDK_OPTIONS[name]}")
        if "extra_body" not in params:
            return params
        others = dict(params)
        extra = others.pop("extra_body") or {}
        if not isinstance(extra, Mapping):
            raise InputError("`extra_body` takes pairs, such as {enable_thinking: false}.")
        return others | dict(extra)

    def check_params(self, params: Mapping[str, object]) -> None:
        params = self.sent_params(params)
        if "stream" in params:
            raise InputError(
                "`params` cannot set 'stream', since only whole replies are graded. Remove it."
            )
        for key in _RESERVED:
            if key in params:
                raise InputError(
                    f"`params` cannot set {key!r}, which comes from the variant and its model. "
                    "Remove it."
                )
        read_tools(params.get("tools", []))
        if not isinstance(params.get("schema", {}), dict):
            raise InputError("`schema` must be a JSON Schema, such as {type: object}.")

    def client_options(self) -> Json:
        """Where the SDK's client goes, and as whom."""
        return {"api_key": self.key, "base_url": self.url}

    def needs_sdk(self, request: Request) -> bool:
        """Whether this request cannot be sent without the SDK."""
        return False

    @cached_property
    def sdk(self) -> ModuleType:
        with gc_paused():
            return import_module(self.vendor)

    @cached_property
    def client(self) -> Any:
        """The SDK's client, with its retries turned off, and with the headers of a plain call."""
        from httpx2 import AsyncHTTPTransport, Limits

        left_out = dict.fromkeys(self.vendors_headers(), self.sdk.omit)
        transport = AsyncHTTPTransport(
            proxy=proxy_for(self.url), socket_options=KEEP_ALIVE, limits=Limits()
        )
        return getattr(self.sdk, self.client_class)(
            **self.client_options(),
            max_retries=0,
            timeout=self.sdk.Timeout(None, connect=CONNECTING),
            default_headers=left_out | self.headers(),
            http_client=self.sdk.DefaultAsyncHttpxClient(transport=transport, trust_env=False),
        )

    async def open(self) -> None:
        self._transport = HttpTransport(self.url, proxy_for(self.url))
        self._headers = {"accept": "application/json", "user-agent": NAME} | self.headers()

    async def prepare(self, request: Request) -> None:
        if self.needs_sdk(request):
            await self.load_sdk()

    async def load_sdk(self) -> None:
        """Import the SDK on another thread, unless it is imported already."""
        if "sdk" not in vars(self):
            await anyio.to_thread.run_sync(getattr, self, "sdk", abandon_on_cancel=True)

    async def close(self) -> None:
        await self._transport.close()
        if "client" in vars(self):  # it is made only when it is first used
            await self.client.close()

    async def send(self, body: Json, headers: Mapping[str, str]) -> object:
        """Post a body, and give the answer as JSON data, or as text if it is not JSON."""
        try:
            answer = await self._transport.ask(
                "POST", self.url + self.path, body, headers={**self._headers, **headers}
            )
        except CallError as error:
            error.args = (self.scrub(str(error)),)
            raise
        if answer.status >= 300:
            raise self.error_for(answer.status, data_or_text(answer.text), answer.headers)
        return data_or_text(answer.text)

    async def complete(self, request: Request) -> Reply:
        data = await self.send(self.body(request), {})
        return self.checked(data, request.params.get("schema"))

    @contextmanager
    def failures(self) -> Iterator[None]:
        """Raise what goes wrong inside the SDK as the CallError that says what to do next."""
        try:
            yield
        except CallError:
            raise
        except self.sdk.APIStatusError as error:
            raise self.error_for(error.status_code, error.body, error.response.headers) from None
        except self.sdk.APIConnectionError as error:
            cause = error.__cause__ or error
            message = self.scrub(f"no answer from {self.url}: {describe(cause)}")
            if type(cause).__name__.startswith("Connect"):
                raise Unreachable(message) from None
            raise TransientError(message, possibly_billed=True) from None
        except Exception as error:
            raise self.other_failure(error) from None

    def error_for(self, number: int, body: object, headers: Mapping[str, str]) -> CallError:
        """The CallError for an error from the service, whose HTTP status is `number`."""
        message = shorten(self.scrub(f"HTTP {number}: {error_text(body) or 'no message'}"), 400)
        status = Status(number=number, codes=error_codes(body), message=message, headers=headers)
        return failure_for(
            status, self.model, self.key_source, quota_is_a_rate=self.quota_is_a_rate
        )

    def other_failure(self, error: Exception) -> CallError:
        """The CallError for an exception inside the SDK that is not one of its API errors."""
        message = self.scrub(f"the answer broke off: {describe(error)}")
        return TransientError(message, possibly_billed=True)

    def checked(self, data: object, schema: Json | None, batched: bool = False) -> Reply:
        """Read an answer that may have any shape, and give it as a Reply with its price."""
        try:
            return self._read_and_price(data, schema, batched)
        except (LookupError, TypeError, AttributeError):
            shown = quote(self.scrub(str(data)), 200)
            message = f"the server's answer is not in this API's format: {shown}."
            if isinstance(data, dict) and data.get("usage"):  # so another try would be billed too
                raise CallError(message, possibly_billed=True) from None
            raise TransientError(f"{message} Check `base_url`.") from None

    def _read_and_price(self, data: object, schema: Json | None, batched: bool) -> Reply:
        """Raises LookupError, TypeError or AttributeError if the answer has the wrong shape."""
        if not isinstance(data, dict):
            raise TypeError
        try:
            reply = self.read(data, schema)
        except CallError as error:
            error.args = (self.scrub(str(error)),)
            if error.paid is not None:
                error.paid = self._priced(error.paid, data, batched)
            raise
        if not isinstance(reply.text, str):
            raise TypeError
        return self._priced(reply, data, batched)

    def most_tokens(self, request: Request) -> tuple[float, float]:
        params = self.sent_params(request.params)
        has_server_tools = any(map(runs_on_server, read_tools(params.get("tools") or [])))
        if has_server_tools or any(params.get(name) for name in _READS_MORE):
            return math.inf, math.inf
        most_read, _ = super().most_tokens(request)
        most_per_choice = self.most_output(params)
        if most_per_choice == math.inf and self.seller:
            most_per_choice = context_window(self.seller, self.model.name) or math.inf
        return most_read, most_per_choice * choices_asked(params)

    def most_output(self, params: Mapping[str, Any]) -> float:
        """The most tokens that these params let one answer take, with its thinking."""
        return token_limit(params) or math.inf

    def quote(self, input_tokens: float, output_tokens: float, cached: float = 0) -> float | None:
        if self.model.price is not None:
            return super().quote(input_tokens, output_tokens, cached)
        usage = _token_usage(input_tokens, output_tokens) | {"cache_read_tokens": round(cached)}
        return self.listed_price(self.model.name, usage, {})

    def quote_with(
        self, params: Mapping[str, Any], input_tokens: float, output_tokens: float, batched: bool
    ) -> float | None:
        if self.model.price is not None:
            return super().quote_with(params, input_tokens, output_tokens, batched=batched)
        usage = _token_usage(input_tokens, output_tokens)
        usage["web_searches"] = _most_searches(params)
        return self.listed_price(self.model.name, usage, params, batched=batched)

    def listed_price(
        self,
        name: str,
        usage: Mapping[str, int | None],
        terms: Mapping[str, Any],
        batched: bool = False,
    ) -> float | None:
        """The seller's published price for this usage, or None if there is none."""
        seller = self.seller
        if not seller:
            return None
        return list_price(seller, name, usage, terms=terms, batched=batched)

    def _priced(self, reply: Reply, data: Json, batched: bool) -> Reply:
        """The reply with its list price, unless the service stated a cost or counted no tokens."""
        if reply.cost_is_billed or reply.input_tokens is None or reply.output_tokens is None:
            return replace(reply, batched=batched)
        billing = self.billing(data)
        usage = billing.extra_counts | _token_usage(reply.input_tokens, reply.output_tokens)
        usage["cache_read_tokens"] = reply.cached_tokens
        cost = self.listed_price(self.priced_as(reply), usage, billing.terms, batched=batched)
        return replace(reply, cost=cost, batched=batched)

    def priced_as(self, reply: Reply) -> str:
        """The name of the model to look up in the price list, for this reply."""
        return reply.model or self.model.name


def _token_usage(read: float, written: float) -> dict[str, int]:
    return {"input_tokens": round(read), "output_tokens": round(written)}


def _most_searches(params: Mapping[str, Any]) -> int:
    """How many web searches the tools in these params are taken to make in one call."""
    searches = 0
    for tool in params.get("tools") or ():
        if "web_search" in str(tool.get("type")):
            searches += tool.get("max_uses", _ASSUMED_SEARCHES)
    return searches


def count(usage: object, *path: str) -> int | None:
    """A token count from nested usage data, or None if the server left it out."""
    value = usage
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value if isinstance(value, int) else None
