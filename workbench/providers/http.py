"""What the HTTP providers share: keys, the SDK client, and reading failures."""

from __future__ import annotations

import json
import math
import os
import time
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from importlib import import_module
from types import ModuleType
from typing import Any, ClassVar

from workbench.core.errors import InputError, describe
from workbench.core.model import Model, Reply, Request
from workbench.core.prices import list_price
from workbench.core.values import quote, shorten
from workbench.providers.base import (
    CallError,
    OutOfCredit,
    Provider,
    Refused,
    TransientError,
    Unreachable,
)
from workbench.providers.tools import read_tools

Json = dict[str, Any]

_NO_KEY = "no-key"  # the SDKs refuse an empty key, and would replace None with the default one
_RESERVED = ("model", "messages", "input", "system", "stream", "api_key", "extra_headers")


class HttpProvider(Provider):
    """A service reached through its official SDK, with that SDK's retries turned off."""

    remote = True

    vendor: ClassVar[str]  # also the SDK's package, and the prefix of its environment variables
    client_class: ClassVar[str]
    default_url: ClassVar[str]
    path: ClassVar[str]
    account_headers: ClassVar[tuple[str, ...]] = ()

    _sdk: ModuleType
    _client: Any = None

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
    def read(self, data: Json, request: Request) -> Reply:
        """The API's answer as a Reply."""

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
        self._sdk = import_module(self.vendor)
        self._client = getattr(self._sdk, self.client_class)(
            api_key=self._key,
            base_url=self._url,
            max_retries=0,
            timeout=self._sdk.Timeout(None, connect=10),  # the engine limits the whole call
            default_headers=self._headers(),
            http_client=self._sdk.DefaultAioHttpClient(),
        )

    async def close(self) -> None:
        if self._client is not None:
            await self._client.close()

    async def send(self, body: Json) -> object:
        return await self._client.post(self.path, body=body, cast_to=object)

    async def complete(self, request: Request) -> Reply:
        body = self.body(request)
        try:
            data = await self.send(body)
        except self._sdk.APIStatusError as error:
            raise self._status_failure(error) from None
        except self._sdk.APIConnectionError as error:
            cause = error.__cause__ or error
            kind = Unreachable if type(cause).__name__.startswith("Connect") else TransientError
            raise kind(self._scrub(f"no answer from {self._url}: {describe(cause)}")) from None
        except Exception as error:
            raise TransientError(self._scrub(f"the answer broke off: {describe(error)}")) from None
        try:
            if not isinstance(data, dict):
                raise TypeError
            reply = self.read(data, request)
            if not isinstance(reply.text, str):
                raise TypeError
        except (LookupError, TypeError, AttributeError):
            raise TransientError(
                f"the server's answer is not this API's: {quote(self._scrub(str(data)), 200)}. "
                "Check `base_url`."
            ) from None
        except CallError as error:
            error.args = (self._scrub(str(error)),)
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
        hidden = {name: self._sdk.omit for name in names if name.lower() != "authorization"}
        return hidden | {n: bearer for n in (*names, "Authorization") if n not in hidden}

    def _status_failure(self, error: Any) -> CallError:
        status, headers = error.status_code, error.response.headers
        detail = error.body.get("error", error.body) if isinstance(error.body, dict) else error.body
        said = detail.get("message", detail) if isinstance(detail, dict) else detail
        message = shorten(self._scrub(f"HTTP {status}: {said or 'no message'}"), 400)
        if status == 402 or self.out_of_credit(error):
            return OutOfCredit(f"{self.model} has reached a billing limit ({message}).")
        if status in (401, 403):
            fix = f"Check {self._key_env}." if self._key_env else "Name one with `api_key_env`."
            return Refused(f"{self.model} refused the key ({message}). {fix}")
        if status == 404 or getattr(error, "code", None) == "model_not_found":
            return Refused(
                f"{self.model} was not found ({message}). Check the model's name and `base_url`."
            )
        advice = headers.get("x-should-retry")
        if advice == "true" or (advice != "false" and (status in (408, 409, 429) or status >= 500)):
            return TransientError(message, retry_after(headers))
        if status == 200:  # an error event inside a stream
            return TransientError(message)
        return CallError(message)

    def _scrub(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key_env else text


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


def read_arguments(arguments: Any) -> Any:
    """A tool call's arguments as data. Text that does not parse stays text."""
    try:
        return json.loads(arguments or "{}") if isinstance(arguments, str) else arguments
    except ValueError:
        return arguments
