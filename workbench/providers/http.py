"""What the HTTP providers share: making a call, reading its failure, and its price."""

import json
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import Any, ClassVar

import anyio

from workbench.core.errors import InputError, describe
from workbench.core.gc_pause import gc_paused
from workbench.core.model import Reply, Request
from workbench.core.package import NAME
from workbench.core.prices import list_price
from workbench.core.values import Json, quote, shorten
from workbench.providers.access import Addressed
from workbench.providers.base import CallError, TransientError, Unreachable
from workbench.providers.statuses import Status, error_codes, error_text, failure_for
from workbench.providers.tools import read_tools
from workbench.providers.wire import CONNECTING, Wire

_ASSUMED_SEARCHES = 5  # of the web, in one call whose tool sets no `max_uses`
_RESERVED = ("model", "messages", "input", "system", "stream", "api_key", "extra_headers")


class HttpProvider(Addressed):
    """A plain call is posted as the official SDK would post it. That makes all the others."""

    takes_files = True
    at_once, most_at_once = 16, 64

    client_class: ClassVar[str]
    path: ClassVar[str]

    @abstractmethod
    def body(self, request: Request) -> Json:
        """The request in the API's form."""

    @abstractmethod
    def read(self, data: Json, schema: Json | None) -> Reply:
        """The API's answer as a Reply. `schema` is the request's."""

    @abstractmethod
    def extras(self, data: Json) -> tuple[dict[str, int | None], Json]:
        """What an answer is billed for besides a Reply's tokens, and on what terms."""

    def check_params(self, params: Mapping[str, object]) -> None:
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
        return False

    @cached_property
    def sdk(self) -> ModuleType:
        with gc_paused():
            return import_module(self.vendor)

    @cached_property
    def client(self) -> Any:
        """With its retries turned off, and with the headers of a plain call."""
        left_out = dict.fromkeys(self.vendors_headers(), self.sdk.omit)
        return getattr(self.sdk, self.client_class)(
            **self.client_options(),
            max_retries=0,
            timeout=self.sdk.Timeout(None, connect=CONNECTING),
            default_headers=left_out | self.headers(),
            http_client=self.sdk.DefaultAioHttpClient(),
        )

    async def open(self) -> None:
        self._wire = Wire(self.url, proxied=True)
        self._headers = {"accept": "application/json", "user-agent": NAME} | self.headers()

    async def prepare(self, request: Request) -> None:
        if self.needs_sdk(request):
            await self.load_sdk()

    async def load_sdk(self) -> None:
        if "sdk" not in vars(self):
            await anyio.to_thread.run_sync(getattr, self, "sdk", abandon_on_cancel=True)

    async def close(self) -> None:
        await self._wire.close()
        if "client" in vars(self):
            await self.client.close()

    async def send(self, body: Json, headers: Mapping[str, str]) -> object:
        """The answer as JSON data, or as text if it is not that."""
        try:
            answer = await self._wire.ask(
                "POST", self.url + self.path, body, {**self._headers, **headers}
            )
        except CallError as error:
            error.args = (self.scrub(str(error)),)
            raise
        if answer.status >= 300:
            raise self._refusal(answer.status, data_or_text(answer.text), answer.headers)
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
            raise self._refusal(error.status_code, error.body, error.response.headers) from None
        except self.sdk.APIConnectionError as error:
            cause = error.__cause__ or error
            message = self.scrub(f"no answer from {self.url}: {describe(cause)}")
            if type(cause).__name__.startswith("Connect"):
                raise Unreachable(message) from None
            raise TransientError(message, possibly_billed=True) from None
        except Exception as error:
            raise self.other_failure(error) from None

    def _refusal(self, number: int, body: object, headers: Mapping[str, str]) -> CallError:
        message = shorten(self.scrub(f"HTTP {number}: {error_text(body) or 'no message'}"), 400)
        status = Status(number, error_codes(body), message, headers)
        return failure_for(status, self.model, self.key_variable)

    def other_failure(self, error: Exception) -> CallError:
        message = self.scrub(f"the answer broke off: {describe(error)}")
        return TransientError(message, possibly_billed=True)

    def checked(self, data: object, schema: Json | None, batched: bool = False) -> Reply:
        """`read`, for an answer that may have any shape, with its price."""
        try:
            if not isinstance(data, dict):
                raise TypeError
            try:
                reply = self.read(data, schema)
            except CallError as error:
                error.args = (self.scrub(str(error)),)
                error.paid = error.paid and self._priced(error.paid, data, batched)
                raise
            if not isinstance(reply.text, str):
                raise TypeError
            return self._priced(reply, data, batched)
        except (LookupError, TypeError, AttributeError):
            message = f"the server's answer is not this API's: {quote(self.scrub(str(data)), 200)}."
            if isinstance(data, dict) and data.get("usage"):  # so another try would be billed too
                raise CallError(message, possibly_billed=True) from None
            raise TransientError(f"{message} Check `base_url`.") from None

    def quote(self, input_tokens: float, output_tokens: float, cached: float = 0) -> float | None:
        if not self._has_list_price:
            return super().quote(input_tokens, output_tokens, cached)
        usage = _tokens(input_tokens, output_tokens) | {"cache_read_tokens": round(cached)}
        return list_price(self.seller, self.model.name, usage, {})

    def quote_with(
        self, params: Mapping[str, Any], input_tokens: float, output_tokens: float, batched: bool
    ) -> float | None:
        if not self._has_list_price:
            return super().quote_with(params, input_tokens, output_tokens, batched)
        usage = _tokens(input_tokens, output_tokens)
        searching = [t for t in params.get("tools", ()) if "web_search" in str(t.get("type"))]
        usage["web_searches"] = sum(tool.get("max_uses", _ASSUMED_SEARCHES) for tool in searching)
        return list_price(self.seller, self.model.name, usage, params, batched)

    @property
    def _has_list_price(self) -> bool:
        return self.model.price is None and self.at_vendor

    def _priced(self, reply: Reply, data: Json, batched: bool) -> Reply:
        """At the list price, where its tokens are counted and the vendor served it."""
        if not self.at_vendor or reply.input_tokens is None or reply.output_tokens is None:
            return replace(reply, batched=True) if batched else reply
        usage, terms = self.extras(data)
        usage |= _tokens(reply.input_tokens, reply.output_tokens)
        usage["cache_read_tokens"] = reply.cached_tokens
        cost = list_price(self.seller, self.priced_as(reply), usage, terms, batched)
        return replace(reply, cost=cost, batched=batched)

    def priced_as(self, reply: Reply) -> str:
        return reply.model or self.model.name


def data_or_text(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _tokens(read: float, written: float) -> dict[str, int]:
    return {"input_tokens": round(read), "output_tokens": round(written)}


def count(usage: object, *path: str) -> int | None:
    """A token count from nested usage data, or None if the server left it out."""
    for key in path:
        usage = usage.get(key) if isinstance(usage, dict) else None
    return usage if isinstance(usage, int) else None
