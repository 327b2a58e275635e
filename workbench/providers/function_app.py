"""The user's own function as an app."""

import asyncio
import math
import time
from collections.abc import Awaitable
from copy import deepcopy
from dataclasses import replace
from itertools import takewhile
from operator import eq

import anyio

from workbench.core.behaviour import Code
from workbench.core.errors import Halted
from workbench.core.functions import call_function
from workbench.core.messages import Message
from workbench.core.model import Model, Reply, Request, totalled
from workbench.core.recorded_turns import recorded_turns
from workbench.core.transcript import said
from workbench.core.values import Json
from workbench.providers.app_answers import app_reply
from workbench.providers.base import CallError, Provider
from workbench.providers.function import error_from


class FunctionApp(Provider):
    """A request's params hold its `arguments`."""

    chats = travels = False
    takes_files = bills_itself = True

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._code = Code(model.name, function=model.function)
        self.relays = self._code.takes("ask")

    async def open(self) -> None:
        self._threads = anyio.CapacityLimiter(math.inf)  # the engine limits calls

    async def complete(self, request: Request) -> Reply:
        assert self.model.function is not None
        arguments, asking = deepcopy(request.params["arguments"]), _Asking(request)
        if self._code.takes("messages"):
            arguments["messages"] = request.message_dicts()
        if self.relays:
            arguments["ask"] = asking
        try:
            result = await call_function(self.model.function, self._threads, **arguments)
        except Exception as error:
            raise asking.trouble or error_from(self.model.name, error) from error
        finally:
            asking.is_over = True
        if asking.trouble:  # which the app caught, so its answer is not what it would have said
            raise asking.trouble
        reply = app_reply(result, self.model.name, asking.steps, request.code, asking.offered_tools)
        if not self.relays:
            return reply
        name = asking.replies[-1].model if asking.replies else None
        whole = totalled(reply, asking.replies)
        return replace(whole, model=name, latency_ms=asking.latency_ms(), raw=reply.raw)


class _Asking:
    """An app's `ask`. In async code it gives an awaitable, and elsewhere it waits."""

    def __init__(self, request: Request) -> None:
        self._request, self._loop = request, asyncio.get_running_loop()
        self._so_far: list[Message] = []
        self.steps: list[Message] = []
        self.replies: list[Reply] = []
        self.trouble: CallError | Halted | None = None
        self.is_over = self.offered_tools = False
        self._began = time.perf_counter()
        self._waits: list[tuple[float, float, float]] = []  # from, until, and the model's own time

    def latency_ms(self) -> float:
        """The app's time with its model's own in place of each wait, which the store shortens and
        a queue lengthens. Of calls that overlap, the slowest counts."""
        now = time.perf_counter()
        seconds, until, slowest = now - self._began, 0.0, 0.0
        for start, end, own in sorted(self._waits):
            slowest = slowest if start < until else 0.0
            seconds += max(own - slowest, 0) - max(end - max(start, until), 0)
            until, slowest = max(until, end), max(slowest, own)
        return seconds * 1000

    def __call__(self, messages: object, **params: object) -> Reply | Awaitable[Reply]:
        if self.is_over:
            raise Halted("this case has timed out, or the run has stopped")
        if self.trouble:  # the cell is an error already, so a further call would be wasted
            raise self.trouble
        turns = (
            [Message("user", messages)] if isinstance(messages, str) else recorded_turns(messages)
        )
        asking = self._ask(turns, params, time.perf_counter())
        work = asyncio.run_coroutine_threadsafe(asking, self._loop)
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            return work.result()
        return asyncio.wrap_future(work)

    async def _ask(self, turns: list[Message], params: Json, since: float) -> Reply:
        relay, asked = self._request.ask, self._request.asked
        assert relay is not None and asked is not None  # noqa: PT018
        turns = [self._with_raw(turn) for turn in turns]
        params = {**asked.params, **params}
        self.offered_tools |= bool(params.get("tools"))
        try:
            reply = await relay(replace(asked, messages=(*turns,), params=params))
        except (CallError, Halted) as trouble:
            self.trouble = trouble if isinstance(trouble, Halted) else _final(trouble)
            raise
        self._waits.append((since, time.perf_counter(), (reply.latency_ms or 0) / 1000))
        known = sum(takewhile(bool, map(eq, self._so_far, turns)))
        news = [turn.carrying(tool_calls=(), raw=None) for turn in turns[known:]]
        self.steps += [turn.carrying(inner=True) for turn in (*news, said(reply))]
        self._so_far = [*turns, said(reply)]
        self.replies.append(reply)
        return reply

    def _with_raw(self, turn: Message) -> Message:
        """An app sends a reply back as plain data, and its provider may need the reasoning too."""
        ids = [call.id for call in turn.tool_calls[:1]]
        for reply in reversed(self.replies) if turn.role == "assistant" else ():
            has_same_calls = ids == [call.id for call in reply.tool_calls[:1]]
            if has_same_calls and (any(ids) or turn.content == reply.output):
                return turn.carrying(raw=reply.raw)
        return turn


def _final(error: CallError) -> CallError:
    """It has been retried already, and it is no trouble of the app's own."""
    final = CallError(f"the app's model call failed: {error}")
    final.failure = error.failure
    return final
