"""HTTP requests to one address, with no SDK: importing one takes longer than a small run does."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urljoin, urlsplit

from workbench.core.errors import describe
from workbench.core.gc_pause import gc_paused
from workbench.core.values import as_text
from workbench.providers.base import CallError, TransientError, Unreachable

if TYPE_CHECKING:
    from ssl import SSLContext

    from aiohttp import ClientResponse

LARGEST_ANSWER = 64 * 2**20
TOO_LARGE = f"the answer runs past {LARGEST_ANSWER // 2**20} MB"
CONNECTING = 10  # seconds; the engine limits the whole call
_MOST_REDIRECTS = 5
_AS_JSON = json.JSONEncoder(separators=(",", ":"), default=as_text).encode


class Answer(NamedTuple):
    status: int
    headers: Mapping[str, str]
    text: str


class Wire:
    """With `proxied`, it goes by the environment's proxy settings, as the SDKs do."""

    def __init__(self, address: str, *, proxied: bool) -> None:
        with gc_paused():
            import aiohttp

        self._address, self._aiohttp = address, aiohttp
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=_trust(address)),
            cookie_jar=aiohttp.DummyCookieJar(),  # so that no case sees another's
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECTING),
            proxy=_proxy_for(address) if proxied else None,
        )

    async def close(self) -> None:
        await self._session.close()

    async def ask(self, method: str, url: str, body: object, headers: Mapping[str, str]) -> Answer:
        """A redirect is followed only at the same address, since only that gets the headers."""
        content = None if body is None else _AS_JSON(body).encode()
        if content and not any(name.lower() == "content-type" for name in headers):
            headers = {**headers, "Content-Type": "application/json"}
        for _ in range(_MOST_REDIRECTS):
            answer = await self._once(method, url, content, headers)
            if answer.status // 100 != 3 or "location" not in answer.headers:
                return answer
            url = urljoin(url, answer.headers["location"])
            if urlsplit(url)[:2] != urlsplit(self._address)[:2]:
                raise CallError(
                    f"{self._address} redirects to another address, at {urlsplit(url).hostname}. "
                    "That is not followed, since only its own gets its headers. Name the final one."
                )
            if answer.status == 303:
                method, content = "GET", None
        raise CallError(f"{self._address} redirects more than {_MOST_REDIRECTS} times")

    async def _once(
        self, method: str, url: str, content: bytes | None, headers: Mapping[str, str]
    ) -> Answer:
        aiohttp = self._aiohttp
        try:
            async with self._session.request(
                method, url, data=content, headers=headers, allow_redirects=False
            ) as response:
                return Answer(response.status, response.headers, await _text_of(response))
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise Unreachable(f"no answer from {self._address}: {describe(error)}") from None
        except aiohttp.ClientHttpProxyError as error:  # whose text has the proxy's password
            raise Unreachable(f"the proxy refuses {self._address}: HTTP {error.status}") from None
        except ValueError:
            raise CallError("a header holds a line break, or the URL is not valid") from None
        except aiohttp.ClientError as error:
            message = f"the answer broke off: {type(error).__name__}"
            raise TransientError(message, possibly_billed=True) from None


async def _text_of(response: "ClientResponse") -> str:
    content = bytearray()
    async for chunk in response.content.iter_any():
        content += chunk
        if len(content) > LARGEST_ANSWER:
            raise CallError(TOO_LARGE)
    return content.decode(response.charset or "utf-8-sig", errors="replace")


def _trust(address: str) -> "SSLContext | bool":
    """The SDKs' own, which has the system's certificates, and so a company's."""
    if not address.lower().startswith("https:"):
        return True
    from httpx2 import create_ssl_context

    return create_ssl_context()


def _proxy_for(address: str) -> str | None:
    from urllib.request import getproxies, proxy_bypass

    parts, known = urlsplit(address), getproxies()
    proxy = known.get(parts.scheme) or known.get("all")
    if not proxy or proxy_bypass(parts.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
