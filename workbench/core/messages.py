"""A message in a conversation, and a model's call of a tool."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from workbench.core.attachments import PDF, PDF_NAME, Attachment
from workbench.util.values import Json, as_text, to_json


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A call of a tool that a model asked for. Arguments that were not valid JSON stay text."""

    name: str
    arguments: Any = field(hash=False)
    id: str = ""

    def in_function_form(self) -> dict[str, str]:
        """The call in OpenAI's form, where the arguments are JSON text."""
        if isinstance(self.arguments, str):
            return {"name": self.name, "arguments": self.arguments}
        return {"name": self.name, "arguments": to_json(self.arguments)}

    def __str__(self) -> str:
        return f"{self.name}({as_text(self.arguments)})"


@dataclass(frozen=True, slots=True, repr=False)
class Message:
    """One turn of `system`, `user` or `assistant`, or the result of a `tool`."""

    role: str
    content: str
    attachments: tuple[Attachment, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()
    answers: ToolCall | None = None  # the call that a tool's result is for
    failed: bool = False  # the tool raised
    raw: Any = field(default=None, compare=False)  # the turn as its provider needs it back

    def says_the_same(self, other: "Message") -> bool:
        """Whether it has the other's role and text, whatever else either carries."""
        return self.role == other.role and self.content == other.content

    def role_and_content(self) -> dict[str, str]:
        return {"role": self.role, "content": self.content}

    def in_chat_form(self) -> Json:
        """The message as Chat Completions has it, which is also what users' functions get."""
        form: Json = {"role": self.role, "content": self.content}
        if self.attachments:
            form["content"] = [_chat_part(file) for file in self.attachments]
            if self.content:
                form["content"].append({"type": "text", "text": self.content})
        if self.tool_calls:
            form["tool_calls"] = [
                {"id": call.id, "type": "function", "function": call.in_function_form()}
                for call in self.tool_calls
            ]
        if self.answers is not None:
            form["tool_call_id"] = self.answers.id
        return form

    def __repr__(self) -> str:
        parts = [f"role={self.role!r}", f"content={self.content!r}"]
        for name in ("attachments", "tool_calls", "answers", "failed"):
            if value := getattr(self, name):
                parts.append(f"{name}={value!r}")
        return f"Message({', '.join(parts)})"


def _chat_part(file: Attachment) -> Json:
    if file.media_type == PDF:
        return {"type": "file", "file": {"filename": PDF_NAME, "file_data": file.url}}
    return {"type": "image_url", "image_url": {"url": file.url}}


def shared_start(first: Sequence[Message], second: Sequence[Message]) -> int:
    """How many messages at the start of two conversations say the same."""
    count = 0
    for one, other in zip(first, second, strict=False):
        if not one.says_the_same(other):
            break
        count += 1
    return count


def with_calls(text: str, tool_calls: Sequence[ToolCall]) -> str:
    """The text, then each tool call on a line of its own."""
    lines = [str(call) for call in tool_calls]
    if text:
        lines.insert(0, text)
    return "\n".join(lines)
