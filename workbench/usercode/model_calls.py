"""A request that an app's code makes to a model, and the handler that gets it for the cell."""

import json
import ssl
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple, TypeVar

from workbench.util.values import Json

T = TypeVar("T")

# The end of each API's path, by the name of its provider.
API_PATHS = {"openai-chat": "/chat/completions", "openai": "/responses", "anthropic": "/messages"}


@dataclass(frozen=True)
class Route:
    """How the app's own client would reach the service."""

    tls: ssl.SSLContext | None = None
    proxy: str | None = field(default=None, repr=False)  # its URL, which may hold a password

    def __reduce__(self) -> tuple[object, ...]:
        """A TLS context cannot go to another process, so what it trusts goes instead."""
        if type(self.tls) is not ssl.SSLContext:  # there is none, or it asks the system
            return Route, (None, self.proxy)
        trusted = b"".join(self.tls.get_ca_certs(binary_form=True))
        return _route_trusting, (trusted, self.tls.verify_mode != ssl.CERT_NONE, self.proxy)


@cache
def _route_trusting(certificates: bytes, verifies: bool, proxy: str | None) -> Route:
    tls = ssl.create_default_context(cadata=certificates or None)
    if not verifies:
        tls.check_hostname = False
        tls.verify_mode = ssl.CERT_NONE
    return Route(tls, proxy)


@dataclass(frozen=True, repr=False)
class ModelCall:
    """An HTTP request to a model, as the app's client was about to send it."""

    api: str  # a key of API_PATHS
    url: str
    headers: Mapping[str, str]  # with their names in lower case
    body: Json
    content: bytes  # the body, byte for byte
    route: Route
    blocks: bool  # whether its thread waits for the answer, as a sync client's does


class ModelAnswer(NamedTuple):
    """The HTTP response that the app's client gets."""

    status: int
    content_type: str
    text: str


Handler = Callable[[ModelCall], Future[ModelAnswer]]

_HANDLER: ContextVar[Handler | None] = ContextVar("handler of model calls", default=None)


def refusal(reason: str) -> ModelAnswer:
    """An error in the form of all three APIs, which no SDK retries."""
    error = {"type": "error", "error": {"type": "invalid_request_error", "message": reason}}
    return ModelAnswer(400, "application/json", json.dumps(error))


def current_handler() -> Handler | None:
    """The handler of the cell that this thread or task works for, if there is one."""
    return _HANDLER.get()


@contextmanager
def handled_by(handler: Handler | None) -> Iterator[None]:
    """Send the model calls in this block to a handler or, with None, leave them alone."""
    token = _HANDLER.set(handler)
    try:
        yield
    finally:
        _HANDLER.reset(token)


def with_this_handler(work: Callable[..., T]) -> Callable[..., T]:
    """Wrap work for another thread, so that its model calls go where this thread's do."""
    handler = current_handler()
    if handler is None:
        return work

    def carried(*args: Any, **kwargs: Any) -> T:
        with handled_by(handler):
            return work(*args, **kwargs)

    return carried
