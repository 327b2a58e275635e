"""Calls the user's own Python function, whether it stands for a model or is an app."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import anyio

from workbench.backends.errors import CallError
from workbench.conversations.logged_replies import REPLY_FACTS, as_fact
from workbench.core.errors import NotAsItWas
from workbench.core.reply import Reply
from workbench.usercode.calling import call_function, located
from workbench.util.values import Json


class FunctionCaller:
    """Calls one sync or async function, and turns what it raises into the cell's error."""

    def __init__(self, function: Callable[..., Any], name: str) -> None:
        self._function = function
        self._name = name
        self._threads = anyio.CapacityLimiter(math.inf)  # the engine limits calls

    async def call(self, /, *args: object, **kwargs: object) -> Any:
        try:
            return await call_function(self._function, self._threads, *args, **kwargs)
        except NotAsItWas as error:
            raise CallError(
                f"{self._name} cannot be run as it was at the commit: {error}"
            ) from error
        except Exception as error:
            raise CallError(f"{self._name} raised {located(error)}") from error


def checked_reply(reply: Reply, source: str) -> Reply:
    """A Reply that the user's code made, with plain Python values, as the store needs them."""
    fields: Json = {
        "reasoning": reply.reasoning or "",
        "batched": bool(reply.batched),
        "raw": None,
    }
    if reply.tool_calls:
        fields["text"] = reply.text or ""
    for name, kind in REPLY_FACTS.items():
        value = getattr(reply, name)
        if value is None:
            continue
        fields[name] = as_fact(value, kind)
        if fields[name] is None:
            wanted = "text" if kind is str else "a number, 0 or more"
            raise CallError(f"{source} gave {name}={value!r}; it must be {wanted}")
    reply = replace(reply, **fields)
    if not all(isinstance(part, str) for part in (reply.text, reply.reasoning, reply.finish)):
        raise CallError(f"{source} returned a Reply whose text, reasoning or finish is not text")
    return reply
