"""Anthropic's Messages API."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from workbench.core.model import Finish, Reply, Request, ToolCall
from workbench.providers.base import CallError
from workbench.providers.batches import BatchApi, Outcomes
from workbench.providers.http import HttpProvider, Json, count, error_text
from workbench.providers.tools import read_tools

DEFAULT_MAX_TOKENS = 4096  # the API requires a limit
_STREAM_ABOVE = 21_333  # tokens; a longer answer can outlast an idle connection
# The SDK's own API version answers 400 to these, so a request that sets one asks for an older.
_SAMPLING = ("temperature", "top_p", "top_k")
_SAMPLING_VERSION = {"anthropic-version": "2023-06-01"}
_FINISHES: dict[str, Finish] = {
    "end_turn": "complete",
    "stop_sequence": "complete",
    "tool_use": "tool_call",
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "refusal": "refusal",
}


class AnthropicMessages(HttpProvider):
    vendor = "anthropic"
    client_class = "AsyncAnthropic"
    default_url = "https://api.anthropic.com"
    path = "/v1/messages"

    @property
    def batches(self) -> BatchApi:
        return _Batches(self)

    def body(self, request: Request) -> Json:
        params = dict(request.params)
        body: Json = {
            "model": self.model.name,
            "max_tokens": DEFAULT_MAX_TOKENS,
            "messages": [m for m in request.message_dicts() if m["role"] != "system"],
        }
        if system := [content for role, content in request.messages if role == "system"]:
            body["system"] = "\n\n".join(system)
        if tools := read_tools(params.pop("tools", [])):
            body["tools"] = [
                {"input_schema" if key == "parameters" else key: item for key, item in tool.items()}
                for tool in tools
            ]
        if "schema" in params:
            try:
                schema = self.sdk.transform_schema(params.pop("schema"))
            except (ValueError, AssertionError, TypeError) as error:
                raise CallError(f"Anthropic cannot take this `schema`: {error}") from None
            form = {"type": "json_schema", "schema": schema}
            body["output_config"] = {**params.pop("output_config", {}), "format": form}
        return body | params

    async def send(self, body: Json, **options: Any) -> object:
        headers = _version_for([body])
        if body["max_tokens"] <= _STREAM_ABOVE:
            return await super().send(body, headers=headers)
        named = {key: body[key] for key in ("model", "max_tokens", "messages")}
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
        reply = Reply(
            "".join(block["text"] for block in blocks if block["type"] == "text"),
            _FINISHES.get(stop or "", "complete"),
            tuple(ToolCall(b["name"], b["input"]) for b in blocks if b["type"] == "tool_use"),
            model=data.get("model"),
            input_tokens=input_tokens,
            cached_tokens=None if uncached is None else cached,
            output_tokens=output_tokens,
            reasoning_tokens=count(usage, "output_tokens_details", "thinking_tokens"),
            cost=self.cost(
                data,
                None,
                input_tokens=input_tokens,
                cache_read_tokens=cached,
                cache_write_tokens=written,
                cache_write_1h_tokens=count(usage, "cache_creation", "ephemeral_1h_input_tokens"),
                output_tokens=output_tokens,
            ),
        )
        if stop is not None and stop not in _FINISHES:
            raise CallError(f"the reply is not complete: it stopped with {stop!r}", reply)
        return reply

    def out_of_credit(self, error: Any) -> bool:
        if error.status_code == 400:
            said = str(error.body).lower()
            return "credit balance" in said or "usage limits" in said
        return (error.error_code or "").endswith("_spend_limit_reached")


class _Batches(BatchApi):
    most_requests, most_bytes = 100_000, 250_000_000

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
        if (await self._api.retrieve(batch_id)).processing_status != "ended":
            return None
        answers, errors = {}, {}
        async for line in await self._api.results(batch_id):
            result = line.to_dict(warnings=False)["result"]
            if result["type"] == "succeeded":
                answers[line.custom_id] = result["message"]
            else:
                errors[line.custom_id] = error_text(result.get("error")) or result["type"]
        return Outcomes(answers, errors, "ended without it")

    @property
    def _api(self) -> Any:
        return self.provider.client.messages.batches


def _version_for(bodies: Sequence[Json]) -> dict[str, str]:
    return _SAMPLING_VERSION if any(key in body for body in bodies for key in _SAMPLING) else {}
