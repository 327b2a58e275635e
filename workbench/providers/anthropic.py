"""Anthropic's Messages API."""

from __future__ import annotations

from typing import Any

from workbench.core.model import Finish, Reply, Request, ToolCall
from workbench.providers.base import CallError
from workbench.providers.http import HttpProvider, Json, count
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
                schema = self._sdk.transform_schema(params.pop("schema"))
            except (ValueError, AssertionError, TypeError) as error:
                raise CallError(f"Anthropic cannot take this `schema`: {error}") from None
            form = {"type": "json_schema", "schema": schema}
            body["output_config"] = {**params.pop("output_config", {}), "format": form}
        return body | params

    async def send(self, body: Json) -> object:
        headers = _SAMPLING_VERSION if any(key in body for key in _SAMPLING) else {}
        if body["max_tokens"] <= _STREAM_ABOVE:
            options = {"headers": headers}
            return await self._client.post(self.path, body=body, cast_to=object, options=options)
        named = {key: body[key] for key in ("model", "max_tokens", "messages")}
        async with self._client.messages.stream(
            **named, extra_body=body, extra_headers=headers
        ) as stream:
            message = await stream.get_final_message()
        if message.stop_reason is None:
            raise ConnectionError("the stream ended before the message did")
        return message.to_dict(warnings=False)

    def read(self, data: Json, request: Request) -> Reply:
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
