"""The model calls of an app's turn: each is made by the engine, and becomes a span."""

import asyncio
import time
from collections.abc import Coroutine, Sequence
from concurrent.futures import Future
from contextvars import copy_context
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from workbench.backends.app import Ask
from workbench.backends.errors import CallError
from workbench.core.errors import Cancelled
from workbench.core.messages import Message, ToolCall, shared_start
from workbench.core.model import Request
from workbench.core.reply import Reply, Sample
from workbench.core.trace import Span

T = TypeVar("T")
_EXCHANGES_KEPT = 8  # an app may hold several conversations at once, as with sub-agents


class _Wait(NamedTuple):
    """The app's wait for one reply, in seconds."""

    start: float
    end: float
    model_seconds: float  # the model's time when it gave that reply


class ModelCalls:
    """The model calls of one user turn, whether they come through `ask` or are captured."""

    def __init__(self, ask: Ask, spans: list[Span]) -> None:
        self.spans = spans  # which it adds to
        self.replies: list[Reply] = []
        self.error: CallError | Cancelled | None = None  # from a model call, for the cell
        self.is_over = False
        self.shows_tool_calls = False  # whether these calls show every tool that the app used
        self.open_tool_calls: list[ToolCall] = []  # whose results the model has not been sent
        self._ask_engine = ask
        self._loop = asyncio.get_running_loop()
        self._context = copy_context()  # the engine's, in which nothing is captured
        self._under_way: set[Future[Any]] = set()
        self._exchanges: list[list[Message]] = []
        self._began = time.perf_counter()
        self._waits: list[_Wait] = []

    def check_open(self) -> None:
        """Raise if a further call would be wasted."""
        if self.is_over:
            raise Cancelled("this case has ended or timed out, or the run has stopped")
        if self.error:
            raise self.error

    def start(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        """Run work on the engine's loop. Any thread may call this."""
        future = self._context.copy().run(asyncio.run_coroutine_threadsafe, work, self._loop)
        self._under_way.add(future)
        future.add_done_callback(self._under_way.discard)
        return future

    async def finish(self) -> None:
        """Wait for the calls that the app left under way, since they are part of its cost."""
        self.is_over = True
        if left := [asyncio.wrap_future(future) for future in self._under_way.copy()]:
            await asyncio.gather(*left, return_exceptions=True)

    async def reply_to(self, request: Request, turns: Sequence[Message], since: float) -> Reply:
        """Get a reply from the engine, and note it. The app has waited for it `since` then."""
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
        self._record(turns, sample, request)
        return sample.reply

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

    def _record(self, turns: Sequence[Message], sample: Sample, request: Request) -> None:
        """Add spans for the tools' results that a call brings, and for the call itself."""
        reply = sample.reply
        self.replies.append(reply)
        if request.model.is_captured:
            reply = replace(reply, raw=None)  # the whole response, which the store has
        known = max((shared_start(exchange, turns) for exchange in self._exchanges), default=0)
        inputs = []
        for position, turn in enumerate(turns):
            if turn.answers and self._close_tool_call(turn.answers):
                result = replace(turn, raw=None)
                self.spans.append(Span("tool", turn.answers.name, output=result, is_inner=True))
            elif position >= known and not self._is_shown_already(turn):
                inputs.append(replace(turn, tool_calls=(), raw=None))
        self.spans.append(
            Span(
                "model",
                reply.model or request.model.name,
                inputs=tuple(inputs),
                output=reply.as_message(),
                reply=reply,
                reply_id=sample.id,
                latency_ms=reply.latency_ms,
                is_inner=True,
            )
        )
        self.open_tool_calls += reply.tool_calls
        self._exchanges.append([*turns, reply.as_message()])
        del self._exchanges[:-_EXCHANGES_KEPT]

    def _close_tool_call(self, answered: ToolCall) -> bool:
        """Take a call off the open ones, and say whether it was there."""
        for call in self.open_tool_calls:
            if call.id == answered.id and (call.id or call.name == answered.name):
                self.open_tool_calls.remove(call)
                return True
        return False

    def _is_shown_already(self, turn: Message) -> bool:
        """Whether a turn only hands a tool call or its result back to the model."""
        calls = (turn.answers,) if turn.answers else turn.tool_calls
        if not calls:
            return False
        made = {call.id for reply in self.replies for call in reply.tool_calls if call.id}
        return all(call.id in made for call in calls)
