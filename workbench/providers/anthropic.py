"""Anthropic's Messages API."""

import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from workbench.backends.errors import CallError, Paused
from workbench.backends.http_transport import same_origin
from workbench.core.attachments import PDF, Attachment
from workbench.core.errors import InputError
from workbench.core.messages import ToolCall
from workbench.core.model import Request
from workbench.core.reply import Finish, Reply
from workbench.providers.anthropic_requests import system_and_messages, tool_definition
from workbench.providers.base import token_limit
from workbench.providers.batches import BatchApi, BatchProvider, Outcomes, json_lines
from workbench.providers.closed_schema import check_closable, with_defs
from workbench.providers.http import Billing, count
from workbench.providers.statuses import error_text
from workbench.providers.tools import read_tools
from workbench.util.values import Json, as_text

DEFAULT_MAX_TOKENS = 4096  # the API requires a limit
API_VERSION = "2026-10-21"
# That version answers 400 to these, so a request that sets one asks for an older.
SAMPLING = ("temperature", "top_p", "top_k")
_SAMPLING_VERSION = {"anthropic-version": "2023-06-01"}
REGIONAL_RATE = 1.1  # of the usual token prices, where inference is kept in one region
_FINISHES: dict[str, Finish] = {
    "end_turn": "complete",
    "stop_sequence": "complete",
    "tool_use": "tool_call",
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "refusal": "refusal",
}


class AnthropicMessages(BatchProvider):
    """The provider for Claude models, through the Messages API."""

    vendor = "anthropic"
    client_class = "AsyncAnthropic"
    default_url = "https://api.anthropic.com"
    path = "/v1/messages"
    streams_above: float = 21_333  # tokens; a longer answer can outlast an idle connection
    largest_image = 7.5  # MB, which is 10 MB of base64

    @property
    def usual_keys(self) -> tuple[str, ...]:
        return "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"

    @property
    def batches(self) -> BatchApi:
        return _AnthropicBatches(self)

    def check_params(self, params: Mapping[str, Any]) -> None:
        super().check_params(params)
        check_closable(self.sent_params(params).get("schema", {}))

    def check_file(self, file: Attachment) -> None:
        if file.media_type != PDF and file.size > self.largest_image * 2**20:
            raise InputError(
                f"{self.model} takes images of up to {self.largest_image} MB. Shrink {file.name}."
            )

    def most_output(self, params: Mapping[str, Any]) -> float:
        return token_limit(params) or DEFAULT_MAX_TOKENS

    def listed_price(
        self,
        name: str,
        usage: Mapping[str, int | None],
        terms: Mapping[str, Any],
        batched: bool = False,
    ) -> float | None:
        """The published price, with the surcharge for one region on all but web searches."""
        price = super().listed_price(name, usage, terms, batched=batched)
        if not price or not self.is_regional(terms):
            return price
        searches = {"web_searches": usage.get("web_searches")}
        search_price = super().listed_price(name, searches, {}) or 0
        return (price - search_price) * REGIONAL_RATE + search_price

    def is_regional(self, terms: Mapping[str, Any]) -> bool:
        """Whether a call is billed at the rate for one region. `terms` are its params or usage."""
        return terms.get("inference_geo") == "us"

    def body(self, request: Request) -> Json:
        params = dict(self.sent_params(request.params))
        body: Json = {"model": self.model.name, "max_tokens": DEFAULT_MAX_TOKENS}
        body |= system_and_messages(request, cache_control=params.pop("cache_control", None))
        if tools := read_tools(params.pop("tools", [])):
            body["tools"] = [tool_definition(tool) for tool in tools]
        if "schema" in params:
            output_format = self._output_format(params.pop("schema"))
            body["output_config"] = {**params.pop("output_config", {}), "format": output_format}
        return body | params

    def _output_format(self, schema: Json) -> Json:
        try:
            closed_schema = self.sdk.transform_schema(with_defs(schema))
        except (ValueError, AssertionError, TypeError) as error:
            raise CallError(f"Anthropic cannot take this `schema`: {error}") from None
        return {"type": "json_schema", "schema": closed_schema}

    def usual_headers(self) -> dict[str, str]:
        return super().usual_headers() | {"anthropic-version": API_VERSION}

    def needs_sdk(self, request: Request) -> bool:
        params = self.sent_params(request.params)
        return self.most_output(params) > self.streams_above or "schema" in params

    async def send(self, body: Json, headers: Mapping[str, str]) -> object:
        headers = {**headers, **_version_headers([body])}
        if body["max_tokens"] <= self.streams_above:
            return await super().send(body, headers)
        return await self.streamed(body, headers)

    async def streamed(self, body: Json, headers: Mapping[str, str]) -> object:
        """Make the call as a stream, through the SDK, and give the whole message as JSON data."""
        required = {key: body[key] for key in ("model", "max_tokens", "messages")}
        with self.failures():
            async with self.client.messages.stream(
                **required, extra_body=body, extra_headers=headers
            ) as stream:
                message = await stream.get_final_message()
            if message.stop_reason is None:
                raise ConnectionError("the stream ended before the message did")
            return message.to_dict(warnings=False)

    def read(self, data: Json, schema: Json | None) -> Reply:
        blocks = data["content"]
        usage = data.get("usage")
        stop = data.get("stop_reason")
        input_tokens = None
        cached_tokens = None
        uncached_tokens = count(usage, "input_tokens")
        if uncached_tokens is not None:  # the API counts the tokens of its cache apart
            cached_tokens = count(usage, "cache_read_input_tokens") or 0
            cache_write_tokens = count(usage, "cache_creation_input_tokens") or 0
            input_tokens = uncached_tokens + cached_tokens + cache_write_tokens
        calls = _tool_calls(blocks)
        reasoning, text = _reasoning_and_answer(blocks)
        is_paused = stop == "pause_turn"
        reply = Reply(
            text,
            _FINISHES.get(stop or "", "complete"),
            calls,
            model=data.get("model"),
            input_tokens=input_tokens,
            cached_tokens=cached_tokens,
            output_tokens=count(usage, "output_tokens"),
            reasoning_tokens=count(usage, "output_tokens_details", "thinking_tokens"),
            raw=blocks if calls or is_paused else None,
            reasoning=reasoning,
        )
        if is_paused:  # the client goes on with the turn, so only a batch shows this message
            raise Paused("the service paused the turn, and a batch cannot go on with it", reply)
        if stop is not None and stop not in _FINISHES:
            raise CallError(f"the reply is not complete: it stopped with {stop!r}", reply)
        return reply

    def billing(self, data: Json) -> Billing:
        usage = data["usage"]
        extra_counts = {
            "cache_write_tokens": count(usage, "cache_creation_input_tokens"),
            "cache_write_1h_tokens": count(usage, "cache_creation", "ephemeral_1h_input_tokens"),
            "web_searches": count(usage, "server_tool_use", "web_search_requests"),
        }
        return Billing(extra_counts, terms=usage)


class _AnthropicBatches(BatchApi):
    most_requests = 100_000
    most_bytes = 250_000_000
    keeps_marks = False
    kept_days = 29

    def item(self, item_id: str, request: Request) -> Json:
        return {"custom_id": item_id, "params": self.provider.body(request)}

    async def create(self, items: Sequence[Json], mark: str) -> str:
        headers = _version_headers([item["params"] for item in items])
        batch = await self._api.create(requests=items, extra_headers=headers)
        return str(batch.id)

    async def find(self, mark: str, size: int, since: float) -> list[str]:
        """Find batches by their time and size, since the service keeps no mark of ours."""
        batch_ids = []
        async for batch in self._api.list():
            if batch.created_at.timestamp() < since:
                break
            if sum(batch.request_counts.to_dict().values()) == size:
                batch_ids.append(batch.id)
        return batch_ids

    async def outcomes(self, batch_id: str) -> Outcomes | None:
        batch = await self._api.retrieve(batch_id)
        if batch.processing_status != "ended":
            return None
        provider = self.provider
        url = batch.results_url or ""
        if not same_origin(url, provider.endpoint):  # the key goes to no other host
            url = f"{provider.endpoint}{provider.path}/batches/{quote(batch_id, safe='')}/results"
        content = await provider.client.get(url, cast_to=bytes)
        answers = {}
        errors = {}
        for line in json_lines(content):
            item_id = line["custom_id"]
            result = line["result"]
            if result["type"] == "succeeded":
                answers[item_id] = result["message"]
            else:
                errors[item_id] = error_text(result.get("error")) or result["type"]
        return Outcomes(answers, errors, ending="ended without it")

    @property
    def _api(self) -> Any:
        return self.provider.client.messages.batches


def _tool_calls(blocks: list[Json]) -> tuple[ToolCall, ...]:
    return tuple(
        ToolCall(block["name"], block["input"], as_text(block.get("id")))
        for block in blocks
        if block["type"] == "tool_use"
    )


def _reasoning_and_answer(blocks: list[Json]) -> tuple[str, str]:
    """Split a reply's text. The answer is what follows the service's last use of its own tools.

    What the model said before that, such as "Let me search", goes with its thinking.
    """
    thinking = []
    passages = [""]
    for block in blocks:
        if block["type"] == "text":
            passages[-1] += block["text"]
        elif block["type"] == "thinking":
            thinking.append(block.get("thinking"))
        elif block["type"] in ("server_tool_use", "mcp_tool_use"):
            passages.append("")
    with_text = [passage for passage in passages if passage.strip()]
    narration = with_text[:-1]
    answer = with_text[-1] if with_text else passages[0]
    reasoning = "\n\n".join(filter(None, [*thinking, *narration]))
    return reasoning, answer


def generation_of(model: str) -> tuple[int, int] | None:
    """The major and minor version in a Claude model's name, or None if it has none there.

    >>> generation_of("claude-sonnet-4-20250514"), generation_of("claude-opus-4-7")
    ((4, 0), (4, 7))
    """
    # A minor version has one or two digits, which tells it from a date.
    match = re.match(r"claude-[a-z]+-(?P<major>\d+)(?:[-.](?P<minor>\d\d?)\b)?", model)
    if match is None:
        return None
    return int(match["major"]), int(match["minor"] or 0)


def takes_sampling(model: str) -> bool:
    """Whether a model accepts `temperature`, `top_p` and `top_k`. From Opus 4.7 on, none does.

    >>> takes_sampling("claude-sonnet-4-20250514"), takes_sampling("claude-opus-4-7")
    (True, False)
    """
    return (generation_of(model) or (0, 0)) < (4, 7)


def _version_headers(bodies: Sequence[Json]) -> dict[str, str]:
    """The header that asks for the older API version, if any of these requests needs that."""
    for body in bodies:
        if any(key in body for key in SAMPLING):
            return _SAMPLING_VERSION
    return {}
