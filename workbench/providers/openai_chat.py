"""OpenAI's Chat Completions API, and the many servers that speak it."""

from workbench.core.attachments import PDF, Attachment
from workbench.core.errors import InputError
from workbench.core.messages import ToolCall, read_arguments
from workbench.core.model import Finish, Reply, Request
from workbench.core.values import Json
from workbench.providers.base import TransientError
from workbench.providers.openai import OpenAIProvider
from workbench.providers.strict_schema import openai_format
from workbench.providers.tools import read_tools


class OpenAIChat(OpenAIProvider):
    path = "/chat/completions"

    def check_file(self, file: Attachment) -> None:
        if file.is_remote and file.media_type == PDF:
            raise InputError(f"Chat Completions takes no PDF by its URL. Download {file.name}.")

    def body(self, request: Request) -> Json:
        params = dict(request.params)
        messages = [turn.raw or turn.in_chat_form() for turn in request.messages]
        body: Json = {"model": self.model.name, "messages": messages}
        if self.at_vendor:
            # OpenAI's reasoning models refuse `max_tokens`; other servers ignore its successor.
            body["store"] = False
            if "max_tokens" in params:
                body["max_completion_tokens"] = params.pop("max_tokens")
        if tools := read_tools(params.pop("tools", [])):
            body["tools"] = [
                t if "type" in t else {"type": "function", "function": t} for t in tools
            ]
        if "schema" in params:
            schema = openai_format(params.pop("schema"))
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return body | params

    def read(self, data: Json, schema: Json | None) -> Reply:
        choice = data["choices"][0]
        message, stop = choice["message"], choice.get("finish_reason")
        if stop == "error":
            why = choice.get("error", "no message")
            raise TransientError(f"the server gave up midway: {why}", possibly_billed=True)
        text = message.get("content") or ""
        if isinstance(text, list):
            text = "".join(part["text"] for part in text if part["type"] == "text")
        calls = [
            (
                ToolCall(call["custom"]["name"], call["custom"]["input"])
                if call.get("type") == "custom"
                else ToolCall(
                    call["function"]["name"], read_arguments(call["function"]["arguments"])
                )
            ).with_id(call.get("id"))
            for call in message.get("tool_calls") or ()
        ]
        raw = {"role": "assistant"} | {k: v for k, v in message.items() if v or k == "content"}
        finish: Finish = "tool_call" if calls else "complete"
        if message.get("refusal") or stop == "content_filter":
            text, finish = message.get("refusal") or text, "refusal"
        elif stop == "length":
            finish = "truncated"
        return self.reply(
            data, schema, (text, finish, calls), ("prompt_tokens", "completion_tokens"), raw
        )
