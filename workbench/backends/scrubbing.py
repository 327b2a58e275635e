"""Takes keys out of what a model or an app has answered."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from workbench.core.reply import Reply
from workbench.util.secrets import Secrets, without_keys

_CALL_FIELDS = ("name", "arguments", "id")
_REPLY_FIELDS = ("text", "reasoning", "model", "raw")


def keys_to_hide(answer: str, texts_sent: Callable[[], list[str]], secrets: Secrets) -> list[str]:
    """The keys in an answer. One that the request holds stays, so a grader can see it leak."""
    keys = [key for key in secrets.keys if key in answer]
    return [key for key in keys if not any(key in text for text in texts_sent())]


def scrubbed(reply: Reply, texts_sent: Callable[[], list[str]], secrets: Secrets) -> Reply:
    """The reply without keys, apart from those that the request holds."""
    if not secrets.keys:
        return reply
    whole = f"{reply.text} {reply.reasoning} {reply.model} {reply.tool_calls} {reply.raw}"
    keys = keys_to_hide(whole, texts_sent, secrets)
    if not keys:
        return reply
    calls = [
        replace(call, **_fields_without_keys(call, _CALL_FIELDS, keys)) for call in reply.tool_calls
    ]
    texts = _fields_without_keys(reply, _REPLY_FIELDS, keys)
    return replace(reply, **texts, tool_calls=tuple(calls))


def _fields_without_keys(record: object, names: tuple[str, ...], keys: list[str]) -> dict[str, Any]:
    fields = {name: getattr(record, name) for name in names}
    return without_keys(fields, keys)
