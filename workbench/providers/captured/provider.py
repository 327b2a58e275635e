"""The providers that send a captured call to the address, and with the headers, of the app."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from workbench.backends.errors import CallError, NotFound, TransientError
from workbench.backends.http_transport import Answer, HttpTransport
from workbench.backends.scrubbing import keys_to_hide
from workbench.core.model import Request
from workbench.core.reply import Reply
from workbench.providers.anthropic import AnthropicMessages
from workbench.providers.base import token_limit
from workbench.providers.captured import streams
from workbench.providers.captured.bodies import with_body
from workbench.providers.captured.request import CapturedRequest, is_signed, packed
from workbench.providers.http import HttpProvider
from workbench.providers.openai_chat import OpenAIChat
from workbench.providers.openai_responses import OpenAIResponses
from workbench.providers.statuses import data_or_text
from workbench.usercode.model_calls import ModelCall
from workbench.util.secrets import Secrets, without_keys
from workbench.util.values import digest

# Headers about the connection, which is ours.
_NOT_SENT_ON = ("connection", "content-length", "transfer-encoding", "accept-encoding")
_NAMES_A_REMOTE_FILE = re.compile(rb'"file_(id|url)"|"(image_)?url": ?"http')


class Captured(HttpProvider):
    """Sends an app's request on as it is, and keeps the whole response in the reply's `raw`."""

    supports_dask = False
    takes_batches = False
    at_vendor = True  # any address may be a gateway, so a listed model has its list price
    key_source = "the key that the app's own code sends"

    def request_hash(self, request: Request) -> str:
        assert isinstance(request, CapturedRequest)
        return digest(request.identity())

    def sent_params(self, params: Mapping[str, Any]) -> Mapping[str, Any]:
        return params

    def most_tokens(self, request: Request) -> tuple[float, float]:
        most_read, most_written = super().most_tokens(request)
        if _NAMES_A_REMOTE_FILE.search(_call_of(request).content):
            most_read = math.inf
        return most_read, most_written

    def why_unlimited(self, request: Request) -> str:
        if token_limit(request.params) is None:
            return "Set `max_tokens` in the app or under `override`, to limit what a call can cost."
        return super().why_unlimited(request)

    def needs_sdk(self, request: Request) -> bool:
        return False

    def check_access(self) -> None:
        """The app has its own key."""

    async def open(self) -> None:
        self._transport = HttpTransport(self.url)
        self._takes_stream_options = True
        self._secrets = Secrets()

    async def complete(self, request: Request) -> Reply:
        call = _call_of(request)
        sent = self._asking_for_usage(call)
        answer = await self._post(sent)
        if sent is not call and answer.status in (400, 422) and "stream_options" in answer.text:
            self._takes_stream_options = False
            sent = call
            answer = await self._post(call)
        if answer.status >= 300:
            error = self.error_for(answer.status, data_or_text(answer.text), answer.headers)
            if isinstance(error, NotFound):
                error.args = (f"{error} The app's client has the address {self.url}.",)
            raise error
        self._secrets = self._secrets.with_new_keys()
        text = without_keys(answer.text, keys_to_hide(answer.text, request.texts, self._secrets))
        reply = self._read_text(call, text)
        if sent is not call:  # the app did not ask for that event, and may trip over it
            text = streams.without_usage_event(text)
        content_type = answer.headers.get("content-type", "application/json").partition(";")[0]
        return replace(reply, raw=packed(content_type, text))

    def _asking_for_usage(self, call: ModelCall) -> ModelCall:
        """A Chat Completions stream counts its tokens only if it is asked to."""
        is_chat_stream = call.api == "openai-chat" and call.body.get("stream")
        if not (is_chat_stream and self._takes_stream_options) or is_signed(call):
            return call
        options = {**(call.body.get("stream_options") or {}), "include_usage": True}
        return with_body(call, call.body | {"stream_options": options})

    async def _post(self, call: ModelCall) -> Answer:
        headers = {name: value for name, value in call.headers.items() if name not in _NOT_SENT_ON}
        try:
            return await self._transport.ask(
                "POST", call.url, call.content, headers=headers, route=call.route
            )
        except CallError as error:
            error.args = (self.scrub(str(error)),)
            raise

    def _read_text(self, call: ModelCall, text: str) -> Reply:
        data = data_or_text(text)
        if call.body.get("stream") and isinstance(data, str):
            data = self._whole_stream(call.api, text)
        try:
            return self.checked(data, None)
        except CallError as error:
            if error.paid is None or isinstance(error, TransientError):
                raise
            return error.paid  # such as a paused turn, which is for the app to deal with

    def _whole_stream(self, api: str, text: str) -> object:
        events = streams.events_in(text)
        if error := streams.error_in(events):
            raise self.error_for(200, error, {})
        try:
            return streams.WHOLE_ANSWER[api](events)
        except (streams.BrokenStream, LookupError, TypeError):
            raise TransientError("the stream broke off", possibly_billed=True) from None


def _call_of(request: Request) -> ModelCall:
    assert isinstance(request, CapturedRequest)
    return request.call


class CapturedChat(Captured, OpenAIChat):
    """For an app's calls to Chat Completions."""


class CapturedResponses(Captured, OpenAIResponses):
    """For an app's calls to the Responses API."""


class CapturedMessages(Captured, AnthropicMessages):
    """For an app's calls to Anthropic's Messages API."""


CAPTURED: dict[str, type[Captured]] = {
    "openai-chat": CapturedChat,
    "openai": CapturedResponses,
    "anthropic": CapturedMessages,
}
