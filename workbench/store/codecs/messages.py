"""Messages, tool calls and replies as JSON data. A field that is not set is left out."""

from collections.abc import Callable
from functools import partial

from workbench.core.attachments import Attachment
from workbench.core.messages import Message, ToolCall
from workbench.core.reply import USAGE, Reply
from workbench.util.values import Json

ReadFile = Callable[[str], bytes]  # gives an attachment's bytes by its key


def encode_call(call: ToolCall) -> Json:
    return {"name": call.name, "arguments": call.arguments, "id": call.id}


def decode_call(data: Json) -> ToolCall:
    return ToolCall(data["name"], data["arguments"], data["id"])


def encode_message(message: Message) -> Json:
    data: Json = {"role": message.role, "content": message.content}
    if message.attachments:
        data["attachments"] = [
            {"name": file.name, "media_type": file.media_type, "key": file.key}
            for file in message.attachments
        ]
    if message.tool_calls:
        data["tool_calls"] = [encode_call(call) for call in message.tool_calls]
    if message.answers:
        data["answers"] = encode_call(message.answers)
    if message.failed:
        data["failed"] = True
    return data


def decode_message(data: Json, read_file: ReadFile | None) -> Message:
    files = [
        Attachment(
            name=file["name"],
            media_type=file["media_type"],
            key=file["key"],
            load=read_file and partial(read_file, file["key"]),
        )
        for file in data.get("attachments", ())
    ]
    return Message(
        role=data["role"],
        content=data["content"],
        attachments=tuple(files),
        tool_calls=tuple(map(decode_call, data.get("tool_calls", ()))),
        answers=decode_call(data["answers"]) if "answers" in data else None,
        failed=data.get("failed", False),
    )


def encode_reply(reply: Reply) -> Json:
    """Without its `raw`, which only a later request to its provider needs."""
    data: Json = {"text": reply.text, "finish": reply.finish}
    for name in ("model", *USAGE):
        if (value := getattr(reply, name)) is not None:
            data[name] = value
    if reply.reasoning:
        data["reasoning"] = reply.reasoning
    if reply.batched:
        data["batched"] = True
    if reply.tool_calls:
        data["tool_calls"] = [encode_call(call) for call in reply.tool_calls]
    return data


def decode_reply(data: Json) -> Reply:
    return Reply(**data)
