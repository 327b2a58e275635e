"""The function that an app gets as `ask`, to call its model through the engine."""

import asyncio
import time
from collections.abc import Awaitable
from dataclasses import replace
from typing import NamedTuple

from workbench.backends.app import Ask
from workbench.backends.errors import CallError
from workbench.conversations.recorded_turns import recorded_turns
from workbench.core.errors import Cancelled
from workbench.core.messages import Message, ToolCall, shared_start
from workbench.core.model import Request
from workbench.core.reply import Reply, Sample
from workbench.core.trace import Span
from workbench.util.values import Json


class _Wait(NamedTuple):
    """The app's wait for one reply, in seconds."""

    start: float
    end: float
    model_seconds: float  # the model's time when it gave that reply


class AskFunction:
    """An app's `ask`, for one user turn. It gives an awaitable in async code, or else waits."""

    def __init__(self, defaults: Request, ask: Ask, spans: list[Span]) -> None:
        self.spans = spans  # which it adds to
        self.replies: list[Reply] = []
        self.error: CallError | Cancelled | None = None  # from a model call, for the cell
        self.is_over = False
        self.offered_tools = False
        self._defaults = defaults
        self._ask_engine = ask
        self._loop = asyncio.get_running_loop()
        self._last_exchange: list[Message] = []
        self._began = time.perf_counter()
        self._waits: list[_Wait] = []

    def __call__(self, messages: object, **params: object) -> Reply | Awaitable[Reply]:
        if self.is_over:
            raise Cancelled("this case has timed out, or the run has stopped")
        if self.error:  # the cell is an error already, so a further call would be wasted
            raise self.error
        if isinstance(messages, str):
            turns = [Message("user", messages)]
        else:
            turns = recorded_turns(messages)
        asking = self._ask(turns, params, time.perf_counter())
        work = asyncio.run_coroutine_threadsafe(asking, self._loop)
        try:
            asyncio.get_running_loop()
        except RuntimeError:  # the app is not async, and runs on a thread of its own
            return work.result()
        return asyncio.wrap_future(work)

    def latency_ms(self) -> float:
        """The app's time, with its model's own time in place of each wait.

        The store shortens a wait, and a queue lengthens it. Of calls that overlap, the slowest
        counts.
        """
        seconds = time.perf_counter() - self._began
        waited_until = 0.0
        slowest = 0.0
        for wait in sorted(self._waits):
            if wait.start >= waited_until:  # it overlaps no earlier wait
                slowest = 0.0
            seconds -= max(wait.end - max(wait.start, waited_until), 0)
            seconds += max(wait.model_seconds - slowest, 0)
            waited_until = max(waited_until, wait.end)
            slowest = max(slowest, wait.model_seconds)
        return seconds * 1000

    async def _ask(self, turns: list[Message], params: Json, since: float) -> Reply:
        turns = [self._with_raw(turn) for turn in turns]
        params = {**self._defaults.params, **params}
        self.offered_tools |= bool(params.get("tools"))
        request = replace(self._defaults, messages=tuple(turns), params=params)
        try:
            sample = await self._ask_engine(request)
        except Cancelled as stop:
            self.error = stop
            raise
        except CallError as error:
            # It has been retried already, so the app as a whole must not be.
            self.error = CallError(f"the app's model call failed: {error}")
            self.error.failure = error.failure
            raise
        model_seconds = (sample.reply.latency_ms or 0) / 1000
        self._waits.append(_Wait(start=since, end=time.perf_counter(), model_seconds=model_seconds))
        self._record(turns, sample)
        return sample.reply

    def _record(self, turns: list[Message], sample: Sample) -> None:
        """Add spans for the tools' results that a call begins with, and for the call itself."""
        reply = sample.reply
        new_turns = turns[shared_start(self._last_exchange, turns) :]
        inputs = [replace(turn, tool_calls=(), raw=None) for turn in new_turns]
        while self.replies and inputs:
            call = inputs[0].answers
            if call is None:
                break
            result = inputs.pop(0)
            self.spans.append(Span("tool", call.name, output=result, is_inner=True))
        self.spans.append(
            Span(
                "model",
                reply.model or self._defaults.model.name,
                inputs=tuple(inputs),
                output=reply.as_message(),
                reply=reply,
                reply_id=sample.id,
                latency_ms=reply.latency_ms,
                is_inner=True,
            )
        )
        self._last_exchange = [*turns, reply.as_message()]
        self.replies.append(reply)

    def _with_raw(self, turn: Message) -> Message:
        """The turn, with the `raw` of the earlier reply that it repeats.

        An app sends a reply back as plain data, and its provider may need the reasoning too.
        """
        if turn.role != "assistant":
            return turn
        call_id = _first_call_id(turn.tool_calls)
        for reply in reversed(self.replies):
            has_same_calls = call_id == _first_call_id(reply.tool_calls)
            if has_same_calls and (call_id or turn.content == reply.output):
                return replace(turn, raw=reply.raw or None)
        return turn


def _first_call_id(calls: tuple[ToolCall, ...]) -> str | None:
    return calls[0].id if calls else None
