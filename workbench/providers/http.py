"""What the HTTP providers share: keys, the SDK client, and reading failures."""

import json
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from types import ModuleType
from typing import Any, ClassVar

import anyio

from workbench.core.environment import (
    VARIABLE,
    check_variables,
    in_dotenv,
    in_shell,
    keys_in,
    read_key,
)
from workbench.core.errors import InputError, describe
from workbench.core.gc_pause import gc_paused
from workbench.core.model import Model, Reply, Request
from workbench.core.prices import list_price
from workbench.core.secrets import HIDDEN, Secrets, is_a_key
from workbench.core.values import Json, quote, shorten
from workbench.providers.base import CallError, Provider, TransientError, Unreachable
from workbench.providers.statuses import Status, error_codes, error_text, failure_for
from workbench.providers.tools import read_tools

NO_KEY = "no-key"  # the SDKs refuse an empty key, and would replace None with the default one
_LARGEST_ANSWER = 64 * 2**20
_ASSUMED_SEARCHES = 5  # of the web, in one call whose tool sets no `max_uses`
_RESERVED = ("model", "messages", "input", "system", "stream", "api_key", "extra_headers")


class HttpProvider(Provider):
    """A service reached through its official SDK, with that SDK's retries turned off."""

    remote = takes_files = True
    at_once, most_at_once = 16, 64

    vendor: ClassVar[str]  # also the SDK's package, and the prefix of its environment variables
    client_class: ClassVar[str]
    default_url: ClassVar[str] = ""
    path: ClassVar[str]
    account_headers: ClassVar[tuple[str, ...]] = ()

    sdk: ModuleType
    client: Any = None

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.url = (model.base_url or in_shell(self.url_variable) or self.usual_url()).rstrip("/")
        # Only the vendor's own service has its prices, and gets its key without being told to.
        self.at_vendor = model.base_url is None or self.url == self.default_url
        self._key_env = model.api_key_env or (self.usual_key() if self.gets_usual_key else None)
        self.key = read_key(self._key_env, model.folder) if self._key_env else NO_KEY
        self._values = {name: read_key(name, model.folder) for name in model.secrets}
        self.own_headers = {
            name: VARIABLE.sub(lambda found: self._values[found[1]], text)
            for name, text in model.headers
        }
        for key in keys_in(self.own_headers):
            is_a_key(key)

    @property
    def url_variable(self) -> str:
        return f"{self.vendor.upper()}_BASE_URL"

    @property
    def gets_usual_key(self) -> bool:
        return self.model.base_url is None

    @property
    def seller(self) -> str:
        """Whose list prices hold."""
        return self.vendor

    def usual_url(self) -> str:
        return self.default_url

    def usual_key(self) -> str | None:
        """The variable that holds it."""
        return f"{self.vendor.upper()}_API_KEY"

    @property
    def endpoint(self) -> str:
        return self.url

    @property
    def key_variable(self) -> str | None:
        return self._key_env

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

    def check_access(self) -> None:
        try:
            self.check_address()
            self.check_key()
            check_variables(self._values)
            for name, value in self.own_headers.items():
                if not (value.isascii() and value.isprintable()):
                    raise InputError(f"its header {name} must be one line of ASCII. Correct it.")
        except InputError as error:
            raise self.model.place.error(str(error)) from None

    def check_address(self) -> None:
        """A key that is kept beside an address is not sent to another."""
        name, folder = self.url_variable, self.model.folder
        own_key = self._key_env and in_shell(self._key_env) and self.url
        if self.model.base_url or in_shell(name) or own_key:
            return
        if (unread := in_dotenv(name, folder)) and not self.url.startswith(unread.rstrip("/")):
            raise InputError(
                f"a .env file sets {name}, and only keys are read from there. Export it in the "
                "shell, or give the model that address as `base_url`, with `api_key_env`."
            )

    def check_key(self) -> None:
        if not self.key:
            raise InputError(
                f"{self.model} needs a key, and {self._key_env} is not set. Run `export "
                f"{self._key_env}=...`, put it in a .env file beside the suite, or use "
                "`model: local`, which needs none."
            )
        if not (self.key.isascii() and self.key.isprintable()):
            raise InputError(
                f"{self._key_env} holds a character that no key has. Copy the key again."
            )

    def client_options(self) -> Json:
        """Where the SDK's client goes, and as whom."""
        return {"api_key": self.key, "base_url": self.url}

    async def open(self) -> None:
        with gc_paused():
            self.sdk = import_module(self.vendor)
            kept = {k: v for k, v in self.guards().items() if k.lower() not in self.own_headers}
            self.client = getattr(self.sdk, self.client_class)(
                **self.client_options(),
                max_retries=0,
                timeout=self.sdk.Timeout(None, connect=10),  # the engine limits the whole call
                default_headers=kept | self.own_headers,
                http_client=self.sdk.DefaultAioHttpClient(),
            )
        self._http = import_module("httpx2")

    async def close(self) -> None:
        if self.client is not None:
            await self.client.close()

    @property
    def posts_to(self) -> str:
        return self.url + self.path  # a relative address costs the SDK more to parse

    async def send(self, body: Json, **options: object) -> object:
        """The answer as JSON data, or as text if it is not that."""
        response = await self.client.post(
            self.posts_to, body=body, cast_to=self._http.Response, stream=True, options=options
        )
        content = bytearray()
        try:
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > _LARGEST_ANSWER:
                    raise CallError(f"the answer runs past {_LARGEST_ANSWER // 2**20} MB")
        finally:
            if not response.is_closed:
                with anyio.CancelScope(shield=True):
                    await response.aclose()
        try:
            return json.loads(content)
        except ValueError:
            return content.decode(errors="replace")

    async def complete(self, request: Request) -> Reply:
        body = self.body(request)
        with self.failures():
            data = await self.send(body)
        return self.checked(data, request.params.get("schema"))

    @contextmanager
    def failures(self) -> Iterator[None]:
        """Raise what goes wrong inside the SDK as the CallError that says what to do next."""
        try:
            yield
        except CallError:
            raise
        except self.sdk.APIStatusError as error:
            message = f"HTTP {error.status_code}: {error_text(error.body) or 'no message'}"
            said = error_codes(error.body), shorten(self.scrub(message), 400)
            status = Status(error.status_code, *said, error.response.headers)
            raise failure_for(status, self.model, self._key_env) from None
        except self.sdk.APIConnectionError as error:
            cause = error.__cause__ or error
            message = self.scrub(f"no answer from {self.url}: {describe(cause)}")
            if type(cause).__name__.startswith("Connect"):
                raise Unreachable(message) from None
            raise TransientError(message, possibly_billed=True) from None
        except Exception as error:
            raise self.other_failure(error) from None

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

    def guards(self) -> Json:
        """Headers that keep the vendor's settings in the environment from reaching other hosts."""
        if self.model.base_url is None:
            return {}
        hidden = self.vendors_headers()
        own = [name for name in hidden if name.lower() == "authorization"]
        return hidden | dict.fromkeys([*own, "Authorization"], f"Bearer {self.key}")

    def vendors_headers(self) -> Json:
        """Each that the SDK would take from the environment, marked as left out."""
        lines = in_shell(f"{self.vendor.upper()}_CUSTOM_HEADERS").split("\n")
        names = (*(line.partition(":")[0].strip() for line in lines), *self.account_headers)
        return dict.fromkeys(filter(None, names), self.sdk.omit)

    def scrub(self, text: str) -> str:
        """The text without any key, which a server may echo."""
        return Secrets().out_of(
            text.replace(self.key, HIDDEN) if self._key_env and self.key else text
        )


def _tokens(read: float, written: float) -> dict[str, int]:
    return {"input_tokens": round(read), "output_tokens": round(written)}


def count(usage: object, *path: str) -> int | None:
    """A token count from nested usage data, or None if the server left it out."""
    for key in path:
        usage = usage.get(key) if isinstance(usage, dict) else None
    return usage if isinstance(usage, int) else None
