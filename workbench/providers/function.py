"""A Python function as the model."""

import math
from copy import deepcopy
from dataclasses import replace

import anyio

from workbench.core.errors import NotAsItWas
from workbench.core.functions import call_function, located, params_taken
from workbench.core.model import Model, Reply, Request
from workbench.core.recorded import REPLY_FACTS, as_fact
from workbench.core.secrets import Secrets
from workbench.core.values import Json, shorten
from workbench.old_code.process import OldFunction
from workbench.providers.base import CallError, Provider


class PythonFunction(Provider):
    """Takes the `{role, content}` messages, and params by name. Returns text, or a `Reply`."""

    reusable = False  # its code may have changed since
    takes_files = True

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.travels = not isinstance(model.function, OldFunction)

    @property
    def endpoint(self) -> str:
        return f"function {id(self.model.function)}"

    async def open(self) -> None:
        self._threads = anyio.CapacityLimiter(math.inf)  # the engine limits calls

    async def complete(self, request: Request) -> Reply:
        assert self.model.function is not None
        params = deepcopy(params_taken(self.model.function, request.params))
        try:
            result = await call_function(
                self.model.function, self._threads, request.message_dicts(), **params
            )
        except Exception as error:
            raise error_from(self.model.name, error) from error
        if isinstance(result, str):
            return Reply(result, model=self.model.name)
        if isinstance(result, Reply):
            return checked_reply(result, self.model.name)
        shown = shorten(Secrets().out_of(repr(result)))
        raise CallError(f"{self.model.name} returned {shown}; it must return text")


def error_from(name: str, error: Exception) -> CallError:
    """The cell's error, for what the user's function of this name raised."""
    if isinstance(error, NotAsItWas):
        return CallError(f"{name} did not run as it was: {error}")
    return CallError(f"{name} raised {located(error)}")


def checked_reply(reply: Reply, source: str) -> Reply:
    """The reply with plain Python values, as the store and the totals need them."""
    fields: Json = {"text": reply.text or ""} if reply.tool_calls else {}
    for name, kind in REPLY_FACTS.items():
        if (value := getattr(reply, name)) is not None:
            fields[name] = as_fact(value, kind)
            if fields[name] is None:
                wanted = "text" if kind is str else "a number, 0 or more"
                raise CallError(f"{source} gave {name}={value!r}; it must be {wanted}")
    fields["reasoning"] = reply.reasoning or ""
    reply = replace(reply, **fields, batched=bool(reply.batched), raw=None)
    if not all(isinstance(part, str) for part in (reply.text, reply.reasoning, reply.finish)):
        raise CallError(f"{source} returned a Reply whose text, reasoning or finish is not text")
    return reply
