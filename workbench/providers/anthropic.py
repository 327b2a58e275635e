"""Anthropic's Messages API."""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import groupby, takewhile
from typing import Any
from urllib.parse import quote, urlsplit

from workbench.backends.errors import CallError, Paused
from workbench.core.attachments import PDF, Attachment
from workbench.core.errors import InputError
from workbench.core.messages import Message, ToolCall
from workbench.core.model import Request
from workbench.core.reply import Finish, Reply
from workbench.providers.base import token_limit
from workbench.providers.batches import BatchApi, BatchProvider, Outcomes
from workbench.providers.closed_schema import check_closable, with_defs
from workbench.providers.http import count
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
        price = super().listed_price(name, usage, terms, batched)
        if not price or not self.is_regional(terms):
            return price
        searches = super().listed_price(name, {"web_searches": usage.get("web_searches")}, {}) or 0
        return (price - searches) * REGIONAL_RATE + searches

    def is_regional(self, terms: Mapping[str, Any]) -> bool:
        """Whether a call is billed at the rate for one region. `terms` are its params or usage."""
        return terms.get("inference_geo") == "us"

    def body(self, request: Request) -> Json:
        params = dict(self.sent_params(request.params))
        opening = len([*takewhile(lambda turn: turn.role == "system", request.messages)])
        turns = [_turn(turn) for turn in request.messages]
        body: Json = {"model": self.model.name, "max_tokens": DEFAULT_MAX_TOKENS}
        if opening:
            body["system"] = "\n\n".join(turn["content"] for turn in turns[:opening])
        mark = params.pop("cache_control", None)
        shared = len(turns) - 1 if request.shared is None else request.shared
        while shared > opening and _is_empty(turns[shared - 1]):
            shared -= 1
        if mark and shared > opening:
            turns[shared - 1]["content"] = _marked(turns[shared - 1]["content"], mark)
        elif mark and shared:
            same = "\n\n".join(turn["content"] for turn in turns[:shared])
            own = body["system"][len(same) :]
            body["system"] = _marked(same, mark) + [{"type": "text", "text": own}] * bool(
                own.strip()
            )
        body["messages"] = _results_together([t for t in turns[opening:] if not _is_empty(t)])
        if tools := read_tools(params.pop("tools", [])):
            body["tools"] = [
                {"input_schema" if key == "parameters" else key: item for key, item in tool.items()}
                for tool in tools
            ]
        if "schema" in params:
            try:
                schema = self.sdk.transform_schema(with_defs(params.pop("schema")))
            except (ValueError, AssertionError, TypeError) as error:
                raise CallError(f"Anthropic cannot take this `schema`: {error}") from None
            form = {"type": "json_schema", "schema": schema}
            body["output_config"] = {**params.pop("output_config", {}), "format": form}
        return body | params

    def usual_headers(self) -> dict[str, str]:
        return super().usual_headers() | {"anthropic-version": API_VERSION}

    def needs_sdk(self, request: Request) -> bool:
        params = self.sent_params(request.params)
        return self.most_output(params) > self.streams_above or "schema" in params

    async def send(self, body: Json, headers: Mapping[str, str]) -> object:
        headers = _version_for([body])
        if body["max_tokens"] <= self.streams_above:
            return await super().send(body, headers)
        return await self.streamed(body, headers)

    async def streamed(self, body: Json, headers: Mapping[str, str]) -> object:
        named = {key: body[key] for key in ("model", "max_tokens", "messages")}
        with self.failures():
            async with self.client.messages.stream(
                **named, extra_body=body, extra_headers=headers
            ) as stream:
                message = await stream.get_final_message()
            if message.stop_reason is None:
                raise ConnectionError("the stream ended before the message did")
            return message.to_dict(warnings=False)

    def read(self, data: Json, schema: Json | None) -> Reply:
        blocks, usage, stop = data["content"], data.get("usage"), data.get("stop_reason")
        cached = count(usage, "cache_read_input_tokens") or 0
        written = count(usage, "cache_creation_input_tokens") or 0
        uncached, output_tokens = count(usage, "input_tokens"), count(usage, "output_tokens")
        input_tokens = None if uncached is None else uncached + cached + written
        uses = (block for block in blocks if block["type"] == "tool_use")
        calls = tuple(ToolCall(b["name"], b["input"], as_text(b.get("id"))) for b in uses)
        reasoning, text = _reasoning_and_answer(blocks)
        reply = Reply(
            text,
            _FINISHES.get(stop or "", "complete"),
            calls,
            model=data.get("model"),
            input_tokens=input_tokens,
            cached_tokens=None if uncached is None else cached,
            output_tokens=output_tokens,
            reasoning_tokens=count(usage, "output_tokens_details", "thinking_tokens"),
            raw=blocks if calls or stop == "pause_turn" else None,
            reasoning=reasoning,
        )
        if stop == "pause_turn":
            raise Paused("the service paused the turn, and a batch cannot go on with it", reply)
        if stop is not None and stop not in _FINISHES:
            raise CallError(f"the reply is not complete: it stopped with {stop!r}", reply)
        return reply

    def extras(self, data: Json) -> tuple[dict[str, int | None], Json]:
        usage = data["usage"]
        return {
            "cache_write_tokens": count(usage, "cache_creation_input_tokens"),
            "cache_write_1h_tokens": count(usage, "cache_creation", "ephemeral_1h_input_tokens"),
            "web_searches": count(usage, "server_tool_use", "web_search_requests"),
        }, usage


class _AnthropicBatches(BatchApi):
    most_requests, most_bytes = 100_000, 250_000_000
    keeps_marks, kept_days = False, 29

    def item(self, item_id: str, request: Request) -> Json:
        return {"custom_id": item_id, "params": self.provider.body(request)}

    async def create(self, items: Sequence[Json], mark: str) -> str:
        headers = _version_for([item["params"] for item in items])
        batch = await self._api.create(requests=items, extra_headers=headers)
        return str(batch.id)

    async def find(self, mark: str, size: int, since: float) -> list[str]:
        """Its batches carry no mark of ours, so they are known by their time and size."""
        found = []
        async for batch in self._api.list():
            if batch.created_at.timestamp() < since:
                break
            if sum(batch.request_counts.to_dict().values()) == size:
                found.append(batch.id)
        return found

    async def outcomes(self, batch_id: str) -> Outcomes | None:
        batch, provider = await self._api.retrieve(batch_id), self.provider
        if batch.processing_status != "ended":
            return None
        url = batch.results_url or ""
        if urlsplit(url)[:2] != urlsplit(provider.endpoint)[:2]:  # the key goes to no other host
            url = f"{provider.endpoint}{provider.path}/batches/{quote(batch_id, safe='')}/results"
        content = await provider.client.get(url, cast_to=bytes)
        answers, errors = {}, {}
        for line in map(json.loads, filter(bytes.strip, content.splitlines())):
            name, result = line["custom_id"], line["result"]
            if result["type"] == "succeeded":
                answers[name] = result["message"]
            else:
                errors[name] = error_text(result.get("error")) or result["type"]
        return Outcomes(answers, errors, "ended without it")

    @property
    def _api(self) -> Any:
        return self.provider.client.messages.batches


def _reasoning_and_answer(blocks: list[Json]) -> tuple[str, str]:
    """The answer is the text after the service's last use of its own tools.

    What the model said before that, such as "Let me search", goes with its thinking.
    """
    reasoning, passages = [], [""]
    for block in blocks:
        if block["type"] == "text":
            passages[-1] += block["text"]
        elif block["type"] == "thinking":
            reasoning.append(block.get("thinking"))
        elif block["type"] in ("server_tool_use", "mcp_tool_use"):
            passages.append("")
    *narration, answer = [passage for passage in passages if passage.strip()] or passages[:1]
    return "\n\n".join(filter(None, [*reasoning, *narration])), answer


def generation_of(model: str) -> tuple[int, int] | None:
    """
    >>> generation_of("claude-sonnet-4-20250514"), generation_of("claude-opus-4-7")
    ((4, 0), (4, 7))
    """
    found = re.match(r"claude-[a-z]+-(\d+)(?:[-.](\d\d?)\b)?", model)
    return (int(found[1]), int(found[2] or 0)) if found else None


def takes_sampling(model: str) -> bool:
    """Whether it accepts `temperature`, `top_p` and `top_k`, as no model since Opus 4.7 does.

    >>> takes_sampling("claude-sonnet-4-20250514"), takes_sampling("claude-opus-4-7")
    (True, False)
    """
    return (generation_of(model) or (0, 0)) < (4, 7)


def _is_empty(turn: Json) -> bool:
    """The API refuses an assistant turn with no content, though its models give some."""
    content = turn["content"]
    return turn["role"] == "assistant" and isinstance(content, str) and not content.strip()


def _marked(content: str | list[Json], mark: object) -> list[Json]:
    *blocks, last = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return [*blocks, last | {"cache_control": mark}]


def _turn(turn: Message) -> Json:
    if turn.answers is not None:
        result = {"type": "tool_result", "tool_use_id": turn.answers.id, "content": turn.content}
        return {"role": "tool", "content": [result | ({"is_error": True} if turn.failed else {})]}
    if not (turn.attachments or turn.tool_calls or turn.raw):
        return {"role": turn.role, "content": turn.content}
    text = [{"type": "text", "text": turn.content}] if turn.content.strip() else []
    uses = [
        {"type": "tool_use", "id": c.id, "name": c.name, "input": c.arguments}
        for c in turn.tool_calls
    ]
    return {"role": turn.role, "content": turn.raw or [*map(_part, turn.attachments), *text, *uses]}


def _results_together(turns: list[Json]) -> list[Json]:
    """The results of one turn's calls go in one user turn."""
    joined: list[Json] = []
    for is_result, group in groupby(turns, lambda turn: turn["role"] == "tool"):
        if is_result:
            joined.append({"role": "user", "content": [b for t in group for b in t["content"]]})
        else:
            joined += group
    return joined


def _part(file: Attachment) -> Json:
    source = {"type": "url", "url": file.key}
    if not file.is_remote:
        source = {"type": "base64", "media_type": file.media_type, "data": file.base64}
    return {"type": "document" if file.media_type == PDF else "image", "source": source}


def _version_for(bodies: Sequence[Json]) -> dict[str, str]:
    return _SAMPLING_VERSION if any(key in body for body in bodies for key in SAMPLING) else {}
