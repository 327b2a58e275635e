"""OpenAI's Responses API."""

from dataclasses import replace

from workbench.backends.errors import CallError, TransientError
from workbench.core.attachments import PDF, PDF_NAME, Attachment
from workbench.core.messages import Message, ToolCall
from workbench.core.model import Request
from workbench.core.reply import Finish, Reply
from workbench.core.tool_calls import read_arguments
from workbench.providers.openai import OpenAIProvider
from workbench.providers.strict_schema import openai_format
from workbench.providers.tools import read_tools
from workbench.util.values import Json, as_text

_CUT_SHORT: dict[str, Finish] = {"max_output_tokens": "truncated", "content_filter": "refusal"}


class OpenAIResponses(OpenAIProvider):
    path = "/responses"

    def body(self, request: Request) -> Json:
        params = dict(self.sent_params(request.params))
        items = [item for turn in request.messages for item in _items(turn)]
        body: Json = {"model": self.model.name, "input": items, "store": False}
        if "max_tokens" in params:
            body["max_output_tokens"] = params.pop("max_tokens")
        if tools := read_tools(params.pop("tools", [])):
            function = {"type": "function", "strict": False}
            body["tools"] = [tool if "type" in tool else function | tool for tool in tools]
        if "schema" in params:
            schema = {"type": "json_schema", **openai_format(params.pop("schema"))}
            body["text"] = {**params.pop("text", {}), "format": schema}
        return body | params

    def read(self, data: Json, schema: Json | None) -> Reply:
        status = data.get("status") or "completed"
        if status == "failed":
            error = data.get("error") or {}
            transient = error.get("code") in ("server_error", "rate_limit_exceeded")
            message = f"the response failed ({error.get('code')}): {error.get('message')}"
            raise TransientError(message) if transient else CallError(message)
        parts = [
            part
            for item in data["output"]
            if item["type"] == "message" and item.get("phase") in (None, "final_answer")
            for part in item["content"]
        ]
        calls = [
            replace(call, id=as_text(item.get("call_id")))
            for item in data["output"]
            if (call := _tool_call(item))
        ]
        text = "".join(part["text"] for part in parts if part["type"] == "output_text")
        finish: Finish = "tool_call" if calls else "complete"
        if refusal := "".join(part["refusal"] for part in parts if part["type"] == "refusal"):
            text, finish = text + refusal, "refusal"
        why = (data.get("incomplete_details") or {}).get("reason", "")
        content = (text, _CUT_SHORT.get(why, finish), calls)
        raw = data["output"] if calls else _phased(data["output"])
        usage_names = "input_tokens", "output_tokens"
        reply = self.reply(data, schema, content, usage_names, raw, _reasoning(data["output"]))
        if status != "completed" and why not in _CUT_SHORT:
            raise CallError(f"the response is {status} ({why or 'no reason given'})", reply)
        return reply


def _phased(output: list[Json]) -> list[Json] | None:
    """A turn's messages for a later request, if they have a `phase`, which the model needs back."""
    messages = [item for item in output if item["type"] == "message"]
    if not any(item.get("phase") for item in messages):
        return None
    return [
        {"role": "assistant", "content": _text_of(item["content"]), "phase": item.get("phase")}
        for item in messages
    ]


def _reasoning(output: list[Json]) -> str:
    """What the model shows of its thinking, and what it says before its final answer."""
    texts = []
    for item in output:
        if item["type"] == "reasoning":
            texts += [part.get("text") for part in item.get("content") or item.get("summary") or ()]
        elif item["type"] == "message" and item.get("phase") == "commentary":
            texts.append(_text_of(item["content"]))
    return "\n\n".join(filter(None, texts))


def _text_of(parts: list[Json]) -> str:
    return "".join(part.get("text") or part.get("refusal") or "" for part in parts)


def _items(turn: Message) -> list[Json]:
    if turn.raw:
        return list(turn.raw)
    if turn.answers is not None:
        return [
            {"type": "function_call_output", "call_id": turn.answers.id, "output": turn.content}
        ]
    content: object = turn.content
    if turn.attachments:
        text = [{"type": "input_text", "text": turn.content}] if turn.content else []
        content = [*map(_part, turn.attachments), *text]
    calls = [
        {"type": "function_call", "call_id": c.id, **c.in_function_form()} for c in turn.tool_calls
    ]
    return [{"role": turn.role, "content": content}, *calls] if content or not calls else calls


def _part(file: Attachment) -> Json:
    if file.media_type != PDF:
        return {"type": "input_image", "image_url": file.url, "detail": "auto"}
    if file.is_remote:
        return {"type": "input_file", "file_url": file.url}
    return {"type": "input_file", "filename": PDF_NAME, "file_data": file.url}


def _tool_call(item: Json) -> ToolCall | None:
    """A call that is left to the caller. The service runs its other tools itself."""
    match item["type"]:
        case "function_call":
            return ToolCall(item["name"], read_arguments(item.get("arguments") or ""))
        case "custom_tool_call":
            return ToolCall(item["name"], item["input"])
        case "computer_call" | "shell_call" | "local_shell_call" | "apply_patch_call" as kind:
            return ToolCall(kind.removesuffix("_call"), item.get("action") or item.get("operation"))
    return None
