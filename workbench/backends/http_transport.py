"""HTTP requests to one address, with no SDK: importing one takes longer than a small run does."""

import json
import math
import socket
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urljoin, urlsplit

from workbench.backends.errors import CallError, TransientError, Unreachable
from workbench.core.errors import describe
from workbench.usercode.model_calls import Route
from workbench.util.gc_pause import gc_paused
from workbench.util.values import Json, as_text

if TYPE_CHECKING:
    from ssl import SSLContext

    from aiohttp import AddrInfoType, ClientResponse

LARGEST_ANSWER = 64 * 2**20
TOO_LARGE = f"the answer runs past {LARGEST_ANSWER // 2**20} MB"
CONNECTING = 10  # seconds; the engine limits the whole call
# A NAT drops a connection that is idle for two minutes, as one is while a model thinks.
_PROBES = {"TCP_KEEPIDLE": 60, "TCP_KEEPALIVE": 60, "TCP_KEEPINTVL": 60, "TCP_KEEPCNT": 5}
_PROBE_OPTIONS = [
    (socket.IPPROTO_TCP, getattr(socket, name), value)
    for name, value in _PROBES.items()
    if hasattr(socket, name)  # each system has its own
]
KEEP_ALIVE = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1), *_PROBE_OPTIONS]
_MOST_REDIRECTS = 5
_AS_JSON = json.JSONEncoder(separators=(",", ":"), default=as_text).encode


class Arrival(NamedTuple):
    """How much of a response's body had come by some moment."""

    size: int  # in bytes
    time: float  # by `time.perf_counter`


class Answer(NamedTuple):
    """An HTTP response that has been read to its end."""

    status: int
    headers: Mapping[str, str]
    text: str
    arrivals: Sequence[Arrival] = ()


class HttpTransport:
    """The connections to one address."""

    def __init__(self, address: str, proxy: str | None = None) -> None:
        with gc_paused():
            import aiohttp

            from workbench.backends.resolver import Resolver

        self._address = address
        self._aiohttp = aiohttp
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0,
                resolver=Resolver(),
                ssl=_ssl_context(address),
                socket_factory=_keep_alive_socket,
            ),
            cookie_jar=aiohttp.DummyCookieJar(),  # so that no case sees another's
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECTING),
            proxy=proxy,
        )

    async def close(self) -> None:
        await self._session.close()

    async def ask(
        self,
        method: str,
        url: str,
        body: object,
        headers: Mapping[str, str],
        route: Route | None = None,
    ) -> Answer:
        """Send a request with `body` as JSON, unless it is bytes, and give the response.

        A redirect is followed only at the same address, since only that gets the headers.
        """
        content = body if isinstance(body, bytes | None) else _AS_JSON(body).encode()
        if content and not any(name.lower() == "content-type" for name in headers):
            headers = {**headers, "Content-Type": "application/json"}
        for _ in range(_MOST_REDIRECTS):
            answer = await self._send_once(
                method, url, content=content, headers=headers, route=route
            )
            is_redirect = 300 <= answer.status < 400 and "location" in answer.headers
            if not is_redirect:
                return answer
            url = urljoin(url, answer.headers["location"])
            if not same_origin(url, self._address):
                raise CallError(
                    f"{self._address} redirects to another address, at {urlsplit(url).hostname}. "
                    "The redirect was not followed, to keep your headers private. "
                    "Use the final address instead."
                )
            if answer.status == 303:  # See Other
                method = "GET"
                content = None
        raise CallError(f"{self._address} redirects more than {_MOST_REDIRECTS} times")

    async def _send_once(
        self,
        method: str,
        url: str,
        content: bytes | None,
        headers: Mapping[str, str],
        route: Route | None,
    ) -> Answer:
        aiohttp = self._aiohttp
        options: Json = {"proxy": route.proxy, "ssl": route.tls or True} if route else {}
        try:
            async with self._session.request(
                method, url, data=content, headers=headers, allow_redirects=False, **options
            ) as response:
                return await _read(response)
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise Unreachable(f"no answer from {self._address}: {describe(error)}") from None
        except aiohttp.ClientHttpProxyError as error:  # whose text has the proxy's password
            raise Unreachable(f"the proxy refuses {self._address}: HTTP {error.status}") from None
        except ValueError:
            raise CallError("a header holds a line break, or the URL is not valid") from None
        except aiohttp.ClientError as error:
            message = f"the answer broke off: {type(error).__name__}"
            raise TransientError(message, possibly_billed=True) from None


def same_origin(url: str, other_url: str) -> bool:
    """Whether two URLs have the same scheme, host and port."""
    first = urlsplit(url)
    second = urlsplit(other_url)
    return first.scheme == second.scheme and first.netloc == second.netloc


async def _read(response: "ClientResponse") -> Answer:
    content = bytearray()
    arrivals = []
    async for chunk in response.content.iter_any():
        content += chunk
        arrivals.append(Arrival(len(content), time.perf_counter()))
        if len(content) > LARGEST_ANSWER:
            raise CallError(TOO_LARGE)
    try:
        text = content.decode(response.charset or "utf-8-sig", errors="replace")
    except LookupError:
        message = f"the answer is in an unknown charset, {response.charset!r}"
        raise CallError(message, possibly_billed=response.status == 200) from None
    return Answer(response.status, response.headers, text, arrivals=arrivals)


def _ssl_context(address: str) -> "SSLContext | bool":
    """The SSL context that the SDKs use. It has the system's certificates, and so a company's.

    A plain HTTP address needs none, and gets True, which is aiohttp's default.
    """
    if not address.lower().startswith("https:"):
        return True
    from httpx2 import create_ssl_context

    return create_ssl_context()


def _keep_alive_socket(address: "AddrInfoType") -> socket.socket:
    family, kind, protocol, *_ = address
    connection = socket.socket(family, kind, protocol)
    for option in KEEP_ALIVE:
        connection.setsockopt(*option)
    return connection


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the service asked us to wait, from any of the three forms.

    >>> retry_after({"retry-after-ms": "250", "retry-after": "9"})
    0.25
    """
    for name, seconds_per_unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            seconds = float(headers[name]) * seconds_per_unit
            if math.isfinite(seconds):
                return max(seconds, 0)
    with suppress(KeyError, ValueError):
        retry_at = parsedate_to_datetime(headers["retry-after"])
        return max(retry_at.timestamp() - time.time(), 0)
    return None
