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
    """The provider for OpenAI's models, through the Responses API."""

    path = "/responses"
    input_count_name = "input_tokens"
    output_count_name = "output_tokens"

    def body(self, request: Request) -> Json:
        params = dict(self.sent_params(request.params))
        items = []
        for turn in request.messages:
            items += _input_items(turn)
        body: Json = {"model": self.model.name, "input": items, "store": False}
        if "max_tokens" in params:
            body["max_output_tokens"] = params.pop("max_tokens")
        if tools := read_tools(params.pop("tools", [])):
            body["tools"] = [_tool_definition(tool) for tool in tools]
        if "schema" in params:
            schema = {"type": "json_schema", **openai_format(params.pop("schema"))}
            body["text"] = {**params.pop("text", {}), "format": schema}
        return body | params

    def read(self, data: Json, schema: Json | None) -> Reply:
        status = data.get("status") or "completed"
        if status == "failed":
            raise _failure(data.get("error") or {})
        output = data["output"]
        parts = _final_answer_parts(output)
        calls = _tool_calls(output)
        text = "".join(part["text"] for part in parts if part["type"] == "output_text")
        refusal = "".join(part["refusal"] for part in parts if part["type"] == "refusal")
        stop_reason = (data.get("incomplete_details") or {}).get("reason", "")
        finish: Finish = "complete"
        if stop_reason in _CUT_SHORT:
            finish = _CUT_SHORT[stop_reason]
        elif refusal:
            finish = "refusal"
        elif calls:
            finish = "tool_call"
        raw = output if calls else _messages_with_phase(output)
        reply = self.reply(
            data,
            schema,
            text=text + refusal,
            finish=finish,
            calls=calls,
            raw=raw,
            reasoning=_reasoning(output),
        )
        if status != "completed" and stop_reason not in _CUT_SHORT:
            raise CallError(f"the response is {status} ({stop_reason or 'no reason given'})", reply)
        return reply


def _failure(error: Json) -> CallError:
    """The CallError for the `error` of a response that failed."""
    message = f"the response failed ({error.get('code')}): {error.get('message')}"
    if error.get("code") in ("server_error", "rate_limit_exceeded"):
        return TransientError(message)
    return CallError(message)


def _final_answer_parts(output: list[Json]) -> list[Json]:
    parts = []
    for item in output:
        if item["type"] == "message" and item.get("phase") in (None, "final_answer"):
            parts += item["content"]
    return parts


def _tool_calls(output: list[Json]) -> list[ToolCall]:
    calls = []
    for item in output:
        if call := _tool_call(item):
            calls.append(replace(call, id=as_text(item.get("call_id"))))
    return calls


def _messages_with_phase(output: list[Json]) -> list[Json] | None:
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
            parts = item.get("content") or item.get("summary") or ()
            texts += [part.get("text") for part in parts]
        elif item["type"] == "message" and item.get("phase") == "commentary":
            texts.append(_text_of(item["content"]))
    return "\n\n".join(filter(None, texts))


def _text_of(parts: list[Json]) -> str:
    return "".join(part.get("text") or part.get("refusal") or "" for part in parts)


def _tool_definition(tool: Json) -> Json:
    if "type" in tool:  # a built-in tool
        return tool
    return {"type": "function", "strict": False} | tool


def _input_items(turn: Message) -> list[Json]:
    """A turn in the API's form, in which each tool call is an item of its own."""
    if turn.raw:
        return list(turn.raw)
    if turn.answers is not None:
        return [
            {"type": "function_call_output", "call_id": turn.answers.id, "output": turn.content}
        ]
    content = _content(turn)
    calls = [
        {"type": "function_call", "call_id": call.id, **call.in_function_form()}
        for call in turn.tool_calls
    ]
    if calls and not content:
        return calls
    return [{"role": turn.role, "content": content}, *calls]


def _content(turn: Message) -> str | list[Json]:
    if not turn.attachments:
        return turn.content
    parts = [_file_part(file) for file in turn.attachments]
    if turn.content:
        parts.append({"type": "input_text", "text": turn.content})
    return parts


def _file_part(file: Attachment) -> Json:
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
