"""Hooks on httpx and httpx2, which the vendors' SDKs use, to capture an app's model calls.

They sit on the transport, so a client has added its headers and its signature by then. A request
that is not a model call, or that no cell made, goes on untouched.
"""

import asyncio
import base64
import json
import os
import re
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial, wraps
from importlib import import_module
from importlib.util import find_spec
from typing import Any
from urllib.parse import quote

from workbench.usercode.model_calls import (
    API_PATHS,
    ModelAnswer,
    ModelCall,
    Route,
    current_handler,
    with_this_handler,
)
from workbench.usercode.patching import patched

_LIBRARIES = ("httpx", "httpx2")
_AFTER_AN_EVENT = re.compile(r"(?<=\n\n)")


@contextmanager
def http_hooks() -> Iterator[None]:
    """Hold the hooks, during the block."""
    with ExitStack() as hooks:
        for name in filter(find_spec, _LIBRARIES):
            library = import_module(name)
            wrap = partial(_wrap_sync, library)
            hooks.enter_context(patched(library.HTTPTransport, "handle_request", wrap))
            wrap = partial(_wrap_async, library)
            hooks.enter_context(patched(library.AsyncHTTPTransport, "handle_async_request", wrap))
        hooks.enter_context(patched(threading.Thread, "start", _wrap_thread_start))
        yield


def _wrap_sync(library: Any, send: Callable[..., Any]) -> Callable[..., Any]:
    process = os.getpid()  # a forked one has the hook, and nobody to answer it

    @wraps(send)
    def hooked(transport: Any, request: Any) -> Any:
        handler = current_handler()
        if handler and os.getpid() == process and (api := _api_of(request)):
            request.read()
            if call := _model_call(api, request, transport, blocks=True):
                answer = handler(call).result()
                return _response(library, answer, _events(answer))
        return send(transport, request)

    return hooked


def _wrap_async(library: Any, send: Callable[..., Any]) -> Callable[..., Any]:
    process = os.getpid()

    @wraps(send)
    async def hooked(transport: Any, request: Any) -> Any:
        handler = current_handler()
        if handler and os.getpid() == process and (api := _api_of(request)):
            await request.aread()
            if call := _model_call(api, request, transport, blocks=False):
                answer = await asyncio.wrap_future(handler(call))
                return _response(library, answer, _async_events(answer))
        return await send(transport, request)

    return hooked


def _wrap_thread_start(start: Callable[..., None]) -> Callable[..., None]:
    @wraps(start)
    def hooked(thread: threading.Thread) -> None:
        if current_handler():
            vars(thread)["run"] = with_this_handler(thread.run)
        start(thread)

    return hooked


def _api_of(request: Any) -> str | None:
    """The API that a request may be for, to go by its method and its path."""
    if request.method != "POST" or "json" not in request.headers.get("content-type", "json"):
        return None
    path = request.url.path.rstrip("/")
    return next((api for api, ending in API_PATHS.items() if path.endswith(ending)), None)


def _model_call(api: str, request: Any, transport: Any, *, blocks: bool) -> ModelCall | None:
    """The request as a model call, or None if its body is not one or we cannot send it."""
    try:
        body = json.loads(request.content)
    except ValueError:
        return None
    route = _route_of(transport, request.url.scheme)
    if route is None or not (isinstance(body, dict) and _fits(api, body)):
        return None
    url = request.url
    return ModelCall(
        api=api,
        url=str(url.copy_with(username=None, password=None) if url.userinfo else url),
        headers=dict(request.headers.items()),
        body=body,
        content=request.content,
        route=route,
        blocks=blocks,
    )


def _fits(api: str, body: dict[str, Any]) -> bool:
    """Whether a body is that API's. Many other services have a `/messages` or a `/responses`."""
    if api == "openai":
        has_input = isinstance(body.get("input"), str | list)
        return (has_input and "model" in body) or isinstance(body.get("prompt"), dict)
    has_messages = isinstance(body.get("messages"), list)
    return has_messages and (api == "openai-chat" or "model" in body)


def _route_of(transport: Any, scheme: str) -> Route | None:
    """A transport's TLS settings and proxy. None for a Unix socket or a SOCKS proxy."""
    pool = vars(vars(transport)["_pool"])
    tls = pool.get("_ssl_context") if scheme == "https" else None
    proxy = pool.get("_proxy_url")
    if pool.get("_uds") or (proxy and not proxy.scheme.startswith(b"http")):
        return None
    if proxy is None:
        return Route(tls)
    address = bytes(proxy).decode()
    if login := dict(pool["_proxy_headers"]).get(b"Proxy-Authorization"):
        user_and_password = quote(base64.b64decode(login.split()[-1]), safe=":")
        address = address.replace("://", f"://{user_and_password}@", 1)
    return Route(tls, address)


def _response(library: Any, answer: ModelAnswer, content: object) -> Any:
    headers = {"content-type": answer.content_type, "x-should-retry": "false"}
    return library.Response(answer.status, headers=headers, content=content)


def _events(answer: ModelAnswer) -> Iterator[bytes]:
    """An answer in pieces: each event of a stream, or else the whole."""
    for piece in _AFTER_AN_EVENT.split(answer.text):
        yield piece.encode()


async def _async_events(answer: ModelAnswer) -> AsyncIterator[bytes]:
    for piece in _events(answer):
        yield piece
