"""A captured call as a request for the engine, and its stored reply as an answer for the app."""

import base64
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import parse_qsl, urlsplit

from workbench.backends.keys import names_a_credential
from workbench.core.errors import Place
from workbench.core.model import Model, Request
from workbench.core.prices import Price
from workbench.core.reply import Reply
from workbench.providers.captured.bodies import LABELS, model_name, tools_in
from workbench.usercode.model_calls import API_PATHS, ModelAnswer, ModelCall
from workbench.util.secrets import note_key
from workbench.util.values import Json

# Headers that tell of the client or of this one request, and have no bearing on the reply.
# A session's id is not among them, since a service may keep a conversation under it.
_INCIDENTAL = re.compile(
    r"x-stainless-.*|user-agent|host|connection|accept-encoding|content-length|baggage|date"
    r"|.*(trace|span|idempotency|correlation|timestamp|-date|(request|run|call)-?id).*"
)


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class CapturedRequest(Request):
    """A model call that an app's code made. What is sent is its `call`, and not its `messages`."""

    call: ModelCall

    def texts(self) -> list[str]:
        return [self.call.content.decode(errors="replace")]

    def identity(self) -> list[object]:
        """All that decides the reply. No credential is part of it."""
        url = urlsplit(self.call.url)
        query = [pair for pair in parse_qsl(url.query) if not names_a_credential(pair[0])]
        headers = [pair for pair in sorted(self.call.headers.items()) if _may_decide_reply(pair[0])]
        body = [(key, self.call.body[key]) for key in sorted(self.call.body) if key not in LABELS]
        return ["captured", url.scheme, url.netloc, url.path, query, headers, body]


@lru_cache(maxsize=1024)
def _may_decide_reply(header: str) -> bool:
    return not (names_a_credential(header) or _INCIDENTAL.fullmatch(header))


def request_for(call: ModelCall, price: Price | None, place: Place) -> CapturedRequest:
    """The request for a call. From now on, the call's credentials are hidden wherever they show."""
    for key in _credentials(call):
        note_key(key)
    base_url = call.url.partition("?")[0].rstrip("/").removesuffix(API_PATHS[call.api])
    model = Model(call.api, model_name(call), base_url, price=price, place=place, is_captured=True)
    return CapturedRequest(model, (), call.body | {"tools": tools_in(call.body)}, call=call)


def is_signed(call: ModelCall) -> bool:
    """Whether the call has AWS's signature, which holds only for these very bytes."""
    return call.headers.get("authorization", "").startswith("AWS4-")


def _credentials(call: ModelCall) -> list[str]:
    pairs = dict(parse_qsl(urlsplit(call.url).query)) | dict(call.headers)
    if is_signed(call):
        del pairs["authorization"]
    credentials = []
    for name, value in pairs.items():
        if value.strip() and names_a_credential(name) and "idempotency" not in name:
            credentials.append(value.split()[-1])
        if value.startswith("Basic "):
            with suppress(ValueError):
                user, _, password = base64.b64decode(value.split()[-1]).decode().partition(":")
                credentials.append(password or user)
    return credentials


def packed(content_type: str, text: str) -> Json:
    """A response as a reply's `raw`. It is compressed, since a stream is mostly repetition."""
    compressed = zlib.compress(text.encode(errors="replace"))
    return {"content_type": content_type, "body": base64.b64encode(compressed).decode()}


def answer_in(reply: Reply) -> ModelAnswer:
    """The response that a captured reply came in."""
    text = zlib.decompress(base64.b64decode(reply.raw["body"])).decode()
    return ModelAnswer(200, reply.raw["content_type"], text)
