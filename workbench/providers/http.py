"""What the HTTP providers share: keys, the SDK client, and reading failures."""

from __future__ import annotations

import json
import math
import os
import time
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from importlib import import_module
from types import ModuleType
from typing import Any, ClassVar

import anyio

from workbench.core.bulk import in_bulk
from workbench.core.errors import InputError, describe
from workbench.core.model import Model, Reply, Request
from workbench.core.prices import list_price
from workbench.core.values import quote, shorten
from workbench.providers.base import (
    CallError,
    NotFound,
    OutOfCredit,
    Provider,
    Refused,
    Throttled,
    TransientError,
    Unreachable,
)
from workbench.providers.tools import read_tools

Json = dict[str, Any]

_NO_KEY = "no-key"  # the SDKs refuse an empty key, and would replace None with the default one
_LARGEST_ANSWER = 64 * 2**20
_RESERVED = ("model", "messages", "input", "system", "stream", "api_key", "extra_headers")


class HttpProvider(Provider):
    """A service reached through its official SDK, with that SDK's retries turned off."""

    remote = True
    at_once, most_at_once = 16, 64

    vendor: ClassVar[str]  # also the SDK's package, and the prefix of its environment variables
    client_class: ClassVar[str]
    default_url: ClassVar[str]
    path: ClassVar[str]
    account_headers: ClassVar[tuple[str, ...]] = ()

    sdk: ModuleType
    client: Any = None

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        url = model.base_url or self._environment("BASE_URL") or self.default_url
        self._url = url.rstrip("/")
        # Only the vendor's own service has its prices, and gets its key without being told to.
        self.at_vendor = model.base_url is None or self._url == self.default_url
        default_env = None if model.base_url else f"{self.vendor.upper()}_API_KEY"
        self._key_env = model.api_key_env or default_env
        self._key = os.environ.get(self._key_env, "").strip() if self._key_env else _NO_KEY

    @property
    def endpoint(self) -> str:
        return self._url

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
    def out_of_credit(self, error: Any) -> bool:
        """Whether the SDK's status error is a billing stop."""

    def check_params(self, params: Mapping[str, Any]) -> None:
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
        if not self._key:
            raise self.model.place.error(
                f"{self.model} needs a key, and {self._key_env} is not set. "
                f"Run `export {self._key_env}=...`, or use `model: local`, which needs none."
            )
        if not (self._key.isascii() and self._key.isprintable()):
            raise self.model.place.error(
                f"{self._key_env} holds a character that no key has. Copy the key again."
            )

    async def open(self) -> None:
        with in_bulk():
            self.sdk = import_module(self.vendor)
            self.client = getattr(self.sdk, self.client_class)(
                api_key=self._key,
                base_url=self._url,
                max_retries=0,
                timeout=self.sdk.Timeout(None, connect=10),  # the engine limits the whole call
                default_headers=self._headers(),
                http_client=self.sdk.DefaultAioHttpClient(),
            )
        self._http = import_module("httpx2")

    async def close(self) -> None:
        if self.client is not None:
            await self.client.close()

    async def send(self, body: Json, **options: Any) -> object:
        """The answer as JSON data, or as text if it is not that."""
        response = await self.client.post(
            self._url + self.path,  # a relative address costs the SDK more to parse
            body=body,
            cast_to=self._http.Response,
            stream=True,
            options=options,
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
            raise self._status_failure(error) from None
        except self.sdk.APIConnectionError as error:
            cause = error.__cause__ or error
            kind = Unreachable if type(cause).__name__.startswith("Connect") else TransientError
            raise kind(self.scrub(f"no answer from {self._url}: {describe(cause)}")) from None
        except Exception as error:
            raise TransientError(self.scrub(f"the answer broke off: {describe(error)}")) from None

    def checked(self, data: object, schema: Json | None) -> Reply:
        """`read`, for an answer that may have any shape."""
        try:
            if not isinstance(data, dict):
                raise TypeError
            reply = self.read(data, schema)
            if not isinstance(reply.text, str):
                raise TypeError
        except (LookupError, TypeError, AttributeError):
            raise TransientError(
                f"the server's answer is not this API's: {quote(self.scrub(str(data)), 200)}. "
                "Check `base_url`."
            ) from None
        except CallError as error:
            error.args = (self.scrub(str(error)),)
            raise
        return reply

    def quote(self, input_tokens: float, output_tokens: float, cached: float = 0) -> float | None:
        if self.model.price is not None or not self.at_vendor:
            return super().quote(input_tokens, output_tokens, cached)
        read, written, reused = map(round, (input_tokens, output_tokens, cached))
        return list_price(
            self.vendor,
            self.model.name,
            input_tokens=read,
            output_tokens=written,
            cache_read_tokens=reused or None,
        )

    def cost(self, data: Json, tier: str | None, **tokens: int | None) -> float | None:
        """The list price of an answer, where its tokens are counted and the vendor served it."""
        if not self.at_vendor or tokens["input_tokens"] is None or tokens["output_tokens"] is None:
            return None
        name = data.get("model") or self.model.name
        return list_price(self.vendor, name, service_tier=tier, **tokens)

    def _environment(self, suffix: str) -> str:
        return os.environ.get(f"{self.vendor.upper()}_{suffix}", "")

    def _headers(self) -> dict[str, Any]:
        """Headers that keep the vendor's settings in the environment from reaching other hosts."""
        if self.model.base_url is None:
            return {}
        custom = [
            line.partition(":")[0] for line in self._environment("CUSTOM_HEADERS").split("\n")
        ]
        names = [name.strip() for name in (*custom, *self.account_headers) if name.strip()]
        bearer = f"Bearer {self._key}"
        hidden = {name: self.sdk.omit for name in names if name.lower() != "authorization"}
        return hidden | {n: bearer for n in (*names, "Authorization") if n not in hidden}

    def _status_failure(self, error: Any) -> CallError:
        status, headers = error.status_code, error.response.headers
        message = shorten(
            self.scrub(f"HTTP {status}: {error_text(error.body) or 'no message'}"), 400
        )
        if status == 402 or self.out_of_credit(error):
            return OutOfCredit(f"{self.model} has reached a billing limit ({message}).")
        if status in (401, 403):
            fix = f"Check {self._key_env}." if self._key_env else "Name one with `api_key_env`."
            return Refused(f"{self.model} refused the key ({message}). {fix}")
        if status == 404 or getattr(error, "code", None) == "model_not_found":
            return NotFound(
                f"{self.model} was not found ({message}). Check the model's name and `base_url`."
            )
        advice = headers.get("x-should-retry")
        if advice == "true" or (advice != "false" and (status in (408, 409, 429) or status >= 500)):
            return (Throttled if status == 429 else TransientError)(message, retry_after(headers))
        if status == 200:  # an error event inside a stream
            return TransientError(message)
        return CallError(message)

    def scrub(self, text: str) -> str:
        """The text without the key, which a server may echo."""
        return text.replace(self._key, "[key]") if self._key_env else text


def error_text(body: object) -> str:
    """The message in an error's body, however deep the service put it."""
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return str(body or "")


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the service asked us to wait, from any of the three forms.

    >>> retry_after({"retry-after-ms": "250", "retry-after": "9"})
    0.25
    """
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) * unit):
                return max(seconds, 0)
    with suppress(KeyError, ValueError):
        return max(parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(), 0)
    return None


def count(usage: Any, *path: str) -> int | None:
    """A token count from nested usage data, or None if the server left it out."""
    for key in path:
        usage = usage.get(key) if isinstance(usage, dict) else None
    return usage if isinstance(usage, int) else None
