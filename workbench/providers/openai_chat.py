"""OpenAI's Chat Completions API, and the many servers that speak it."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from workbench.backends.errors import CallError, TransientError
from workbench.backends.keys import first_set
from workbench.core.attachments import PDF, Attachment
from workbench.core.errors import InputError
from workbench.core.messages import Message
from workbench.core.model import Model, Request
from workbench.core.reply import Reply
from workbench.providers import chat_answers
from workbench.providers.openai import OpenAIProvider
from workbench.providers.strict_schema import openai_format
from workbench.providers.tools import read_tools
from workbench.providers.vendors import VENDORS, Vendor, vendor_at
from workbench.util.values import Json

# The start of the name of a model that only OpenAI serves.
_OPENAIS_MODEL = re.compile(r"(openai/)?(gpt-(?!oss)|o\d|chatgpt|codex|ft:)")


class OpenAIChat(OpenAIProvider):
    """The provider for Chat Completions, at OpenAI or at any other server.

    At the address of a vendor that we know, it has that vendor's handling.
    """

    path = "/chat/completions"
    input_count_name = "prompt_tokens"
    output_count_name = "completion_tokens"

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.states_cost = bool(self.known_vendor and self.known_vendor.states_cost)

    @cached_property
    def known_vendor(self) -> Vendor | None:
        """The vendor that answers, if it is in our table."""
        return vendor_at(self.url)

    @property
    def is_openai(self) -> bool:
        """Whether OpenAI answers. OPENAI_BASE_URL may be a gateway to it, or any other server."""
        if self.known_vendor or not self.at_vendor:
            return False
        return self.url == self.default_url or bool(_OPENAIS_MODEL.match(self.model.name))

    @property
    def seller(self) -> str | None:
        if self.known_vendor:
            return self.known_vendor.price_list
        return super().seller

    @property
    def quota_is_a_rate(self) -> bool:
        return bool(self.known_vendor and self.known_vendor.quota_is_a_rate)

    def listed_price(
        self,
        name: str,
        usage: Mapping[str, int | None],
        terms: Mapping[str, Any],
        batched: bool = False,
    ) -> float | None:
        if self.known_vendor and self.known_vendor.runs_locally:
            is_hosted = name.endswith("cloud") or "//ollama.com" in self.url
            return None if is_hosted else 0.0
        price = super().listed_price(name, usage, terms, batched=batched)
        if price is None and self.known_vendor and name != self.model.name:
            # The name in a reply may be unlisted, though the one that was asked for is listed.
            return super().listed_price(self.model.name, usage, terms, batched=batched)
        return price

    def most_output(self, params: Mapping[str, Any]) -> float:
        if self.known_vendor and self.known_vendor.thinks_past_limit:
            return math.inf
        return super().most_output(params)

    def may_exceed_most_cost(self, request: Request, reply: Reply) -> bool:
        """Of a server that we do not know, we cannot tell whether the limit counts its thinking."""
        is_unknown_server = not (self.known_vendor or self.is_openai)
        if is_unknown_server and (reply.reasoning_tokens or reply.cost_is_billed):
            return True  # we cannot tell whether its limit counts its thinking
        return super().may_exceed_most_cost(request, reply)

    def sent_params(self, params: Mapping[str, Any]) -> Mapping[str, Any]:
        extra = params.get("extra_body")
        if isinstance(extra, Mapping) and [*extra] == ["google"]:  # Gemini's own `extra_body` key
            params = {**params, "extra_body": {"extra_body": extra}}
        return super().sent_params(params)

    def check_file(self, file: Attachment) -> None:
        if file.is_remote and file.media_type == PDF:
            raise InputError(f"Chat Completions takes no PDF by its URL. Download {file.name}.")

    def body(self, request: Request) -> Json:
        params = dict(self.sent_params(request.params))
        tools = read_tools(params.pop("tools", []))
        messages = self._messages(request.messages, bool(tools))
        body: Json = {"model": self.model.name, "messages": messages}
        # OpenAI's reasoning models refuse `max_tokens`. Others ignore or refuse its successor.
        if self.is_openai:
            body["store"] = False
            if "max_tokens" in params:
                body["max_completion_tokens"] = params.pop("max_tokens")
        elif self.known_vendor and "max_completion_tokens" in params:
            body["max_tokens"] = params.pop("max_completion_tokens")
        if tools:
            body["tools"] = [_tool_definition(tool) for tool in tools]
        if "schema" in params:
            schema = openai_format(params.pop("schema"))
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return body | params

    def _messages(self, turns: Sequence[Message], has_tools: bool) -> list[Json]:
        """The turns in the API's form.

        DeepSeek refuses a request with tools unless each assistant turn has its reasoning.
        """
        has_reasoning = any("reasoning_content" in (turn.raw or ()) for turn in turns)
        vendor_wants_reasoning = bool(self.known_vendor and self.known_vendor.wants_reasoning_back)
        sends_reasoning = has_tools and (has_reasoning or vendor_wants_reasoning)
        messages = []
        for turn in turns:
            message = turn.raw if turn.raw and turn.tool_calls else turn.in_chat_form()
            if sends_reasoning and turn.role == "assistant":
                reasoning = (turn.raw or {}).get("reasoning_content", "")
                message = message | {"reasoning_content": reasoning}
            messages.append(message)
        return messages

    def read(self, data: Json, schema: Json | None) -> Reply:
        if data.get("error") and not data.get("choices"):  # OpenRouter's, inside a 200
            error = self.error_for(200, data, {})
            error.possibly_billed = bool(data.get("usage"))
            raise error
        choice = data["choices"][0]
        stop = str(choice.get("finish_reason") or "")
        reply = self._reply_in(data, stop, schema)
        if cause := choice.get("error") or data.get("error"):
            raise _paid_for(self.error_for(200, {"error": cause}, {}), reply)
        if stop in chat_answers.GAVE_UP:
            raise _paid_for(TransientError(f"the server gave up midway ({stop})"), reply)
        if chat_answers.finish_for(stop) is None:
            raise CallError(f"the reply is not complete: it stopped with {stop!r}", reply)
        if reply.finish == "complete" and reply.reasoning and not reply.text.strip():
            raise CallError("the reply holds only reasoning, and no answer", reply)
        return reply

    def _reply_in(self, data: Json, stop: str, schema: Json | None) -> Reply:
        choice = data["choices"][0]
        finish = chat_answers.finish_for(stop)
        message = choice.get("message") or {}
        if finish == "complete":
            message = choice["message"]  # only a reply that was stopped may lack it
        calls = [chat_answers.whole_call(call) for call in message.get("tool_calls") or ()]
        text = chat_answers.text_in(message.get("content"))
        if message.get("refusal"):
            text = message["refusal"]
            finish = "refusal"
        elif finish is None or finish == "complete":
            finish = "tool_call" if calls else "complete"
        return self.reply(
            data,
            schema,
            text=text,
            finish=finish,
            calls=[chat_answers.tool_call(call) for call in calls],
            raw=chat_answers.turn_to_send_back(message | {"tool_calls": calls}),
            reasoning=chat_answers.reasoning_in(message),
        )


class VendorChat(OpenAIChat):
    """The provider for a vendor that a suite names, such as `gemini:`.

    A `base_url` changes its address, and no more.
    """

    takes_batches = False
    gets_vendors_headers = False

    @cached_property
    def known_vendor(self) -> Vendor:
        return VENDORS[self.model.provider]

    @property
    def url_variable(self) -> str:
        return f"{self.known_vendor.name.upper()}_BASE_URL"

    @property
    def gets_usual_key(self) -> bool:
        if self.model.base_url is None:
            return True
        return not self.known_vendor.runs_locally and self.known_vendor.is_at(self.url)

    @property
    def usual_keys(self) -> tuple[str, ...]:
        return self.known_vendor.key_variables

    def usual_key(self) -> str | None:
        if self.known_vendor.runs_locally:
            return first_set(self.usual_keys, self.model.folder)
        return super().usual_key()

    def usual_url(self) -> str:
        return self.known_vendor.usual_url


def _tool_definition(tool: Json) -> Json:
    if "type" in tool:  # a built-in tool
        return tool
    return {"type": "function", "function": tool}


def _paid_for(error: CallError, reply: Reply) -> CallError:
    """The error, for a reply that broke off: paid for if its tokens were counted."""
    if reply.output_tokens is not None:
        error.paid = reply
    error.possibly_billed = error.paid is None
    return error
