"""The user's own HTTP service as an app."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin, urlsplit

from workbench.core.environment import check_variables, keys_in, read_key
from workbench.core.errors import InputError, describe
from workbench.core.model import Model, Reply, Request
from workbench.core.secrets import Secrets, without_keys
from workbench.core.values import quote, shorten
from workbench.providers.app_answers import app_reply
from workbench.providers.base import CallError, Provider, Throttled, TransientError, Unreachable
from workbench.providers.statuses import retry_after

if TYPE_CHECKING:
    from aiohttp import ClientResponse

_LARGEST_ANSWER = 64 * 2**20
_MOST_REDIRECTS = 5


class HttpApp(Provider):
    """A request's params are the app's keys, filled in. Each header is a list of texts, of which
    every second one names an environment variable: so no case's text can name one."""

    chats = travels = False
    remote = takes_files = bills_itself = True
    at_once, most_at_once = 16, 64

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._values = {name: read_key(name, model.folder) for name in model.secrets}

    def check_access(self) -> None:
        try:
            check_variables(self._values)
        except InputError as error:
            raise self.model.place.error(str(error)) from None

    async def open(self) -> None:
        import aiohttp

        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),  # so that no case sees another's
            timeout=aiohttp.ClientTimeout(sock_connect=10),  # the engine limits the whole call
        )

    async def close(self) -> None:
        await self._session.close()

    async def complete(self, request: Request) -> Reply:
        keys = request.params
        headers = {
            name: "".join(self._values[part] if i % 2 else part for i, part in enumerate(parts))
            for name, parts in keys["headers"].items()
        }
        known = {*self._values.values(), *keys_in(headers)}
        secrets = sorted((each for each in known if len(each) > 3), key=len, reverse=True)
        try:
            reply = self._read(await self._send(keys, headers, secrets), keys, secrets)
        except CallError as error:
            error.args = (Secrets().out_of(without_keys(str(error), secrets)),)
            raise error from None
        return reply

    async def _send(
        self, keys: Mapping[str, Any], headers: dict[str, str], secrets: list[str]
    ) -> str:
        import aiohttp

        url, method, body = keys["url"], keys["method"], keys["json"]
        for _ in range(_MOST_REDIRECTS):
            try:
                async with self._session.request(
                    method, url, json=body, headers=headers, allow_redirects=False
                ) as response:
                    text = without_keys(await _text_of(response), secrets)
            except aiohttp.ClientConnectorError as error:
                raise Unreachable(f"no answer from {self.model.name}: {describe(error)}") from None
            except aiohttp.ClientError as error:
                raise TransientError(f"the answer broke off: {type(error).__name__}") from None
            except ValueError:
                raise CallError("a header holds a line break, or the URL is not valid") from None
            if response.status // 100 != 3 or "location" not in response.headers:
                return _checked(response, text)
            url = urljoin(url, response.headers["location"])
            if urlsplit(url)[:2] != urlsplit(keys["url"])[:2]:
                raise CallError(
                    f"the app redirects to another address, at {urlsplit(url).hostname}. That is "
                    "not followed, since only its own gets its headers. Name the final `url`."
                )
            if response.status == 303:
                method, body = "GET", None
        raise CallError(f"the app redirects more than {_MOST_REDIRECTS} times")

    def _read(self, text: str, keys: Mapping[str, Any], secrets: list[str]) -> Reply:
        import jmespath

        paths = keys["data"] | ({"output": keys["output"]} if keys["output"] else {})
        try:
            answer = without_keys(json.loads(text), secrets) if paths else None
            found = {name: jmespath.search(path, answer) for name, path in paths.items()}
        except (ValueError, RecursionError) as error:
            problem = "is not JSON" if isinstance(error, json.JSONDecodeError) else "does not fit"
            raise CallError(f"the app's answer {problem}: {quote(text, 200)}") from None
        if found.setdefault("output", text or None) is None:
            raise CallError(
                f"the app gave nothing at `output` ({keys['output']}): {quote(text, 200)}"
            )
        return app_reply(found, "the app")


async def _text_of(response: "ClientResponse") -> str:
    content = bytearray()
    async for chunk in response.content.iter_any():
        content += chunk
        if len(content) > _LARGEST_ANSWER:
            raise CallError(f"the answer runs past {_LARGEST_ANSWER // 2**20} MB")
    return content.decode(response.charset or "utf-8-sig", errors="replace")


def _checked(response: "ClientResponse", text: str) -> str:
    """A refusal may be about one case's tenant or path, so none ends the run."""
    status, message = response.status, f"HTTP {response.status}: {shorten(text, 400)}"
    if status in (408, 429) or status >= 500:
        raise (Throttled if status == 429 else TransientError)(
            message, retry_after(response.headers)
        )
    if status >= 300:
        raise CallError(message)
    return text
