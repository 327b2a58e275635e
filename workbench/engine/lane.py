"""Calls to one model: how many at once, and when to try again."""

import math
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

import anyio

from workbench.core.errors import Halted
from workbench.core.functions import located
from workbench.core.messages import Message
from workbench.core.model import Reply, Request, scrubbed, totalled
from workbench.core.prices import tokens_in
from workbench.core.seal import sealed
from workbench.core.secrets import Secrets
from workbench.core.values import encodable
from workbench.engine.app_clock import AppClock
from workbench.engine.cluster import ClusterLost
from workbench.engine.halt import Halt
from workbench.engine.pace import Pace
from workbench.engine.progress import Progress
from workbench.engine.settings import Settings
from workbench.engine.spending import Spending
from workbench.providers.base import (
    CallError,
    OutOfCredit,
    Paused,
    Provider,
    Refused,
    Throttled,
    TransientError,
    Unreachable,
    token_limit,
)

T = TypeVar("T")

FIRST_WAIT = 0.5  # seconds; it doubles with each retry
LONGEST_BACKOFF = 60.0
LONGEST_WAIT = 120.0  # that a service may ask for
MOST_PAUSES = 10  # of one turn, by a service that runs its own tools
_FIRST_OUTPUT = 256  # tokens that a reply is expected to take, until one has come
_STAGGER = 0.002  # seconds between the first calls
_MOST_FREE = 12  # 429s of one request
_TROUBLES = (
    (Refused, "refused the key, or was not found"),
    (OutOfCredit, "has reached a billing limit"),
    (Unreachable, "could not be reached"),
)


class Lane:
    """`width` is the most calls that it will ever have under way."""

    def __init__(
        self,
        provider: Provider,
        settings: Settings,
        halt: Halt,
        progress: Progress,
        spending: Spending,
    ) -> None:
        self.provider, self.pace = provider, Pace()
        self.width = (
            1 if provider.most_at_once == 1 else settings.concurrency or provider.most_at_once
        )
        self._settings, self._halt, self._progress = settings, halt, progress
        self._spending, self._secrets = spending, Secrets()
        self._places, self._size = anyio.Semaphore(1, fast_acquire=True), 1
        self._opening = anyio.Lock()
        self._open, self._opened, self._starts = False, 0.0, 0
        self._answers = 0
        self._unseen_tokens: float = _FIRST_OUTPUT  # what the last call took beyond its prompt
        self._dead: Unreachable | None = None

    async def open(self) -> None:
        async with self._opening:
            if not self._open:
                with self._halt.waiting(), self._progress.awaiting(self.provider.model):
                    await self.provider.open()
                    self._open, self._opened = True, time.monotonic()
                self._widen(self._settings.concurrency or self.provider.at_once)

    async def close(self) -> None:
        if self._open:
            self._open = False
            await self.provider.close()

    async def call(self, request: Request, judging: bool) -> Reply:
        """A usable reply. Raises CallError once the retries are spent, or Halted."""
        # A call keeps its place while it waits to retry, so a service in trouble gets fewer.
        async with self._places:
            if not self._open:
                await self.open()
            await self.provider.prepare(request)
            if self.provider.remote and self._starts < self.width:
                await self._in_step()
            if self._halt.reason is not None:
                raise Halted
            if self._dead is not None:
                raise CallError(str(self._dead))
            try:
                return scrubbed(await self._whole_turn(request, judging), request, self._secrets)
            except Unreachable as error:
                if not self._answers:  # nothing is there, so the other calls need not wait too
                    self._dead = error
                raise

    async def _whole_turn(self, request: Request, judging: bool) -> Reply:
        """A turn that the service pauses is sent back, in a call of its own, until it ends."""
        parts: list[Reply] = []
        while len(parts) <= MOST_PAUSES:
            asked = _going_on(request, parts) if parts else request
            try:
                last = await self.retrying(partial(self._try, asked, judging, []))
            except Paused as pause:
                parts.append(pause.paid)
            else:
                return _joined(parts, last) if parts else last
        raise CallError(f"the service paused this turn more than {MOST_PAUSES} times")

    async def _in_step(self) -> None:
        """Calls that start together end together, and then wait for each other in every round."""
        self._starts += 1
        if (early := self._opened + (self._starts - 1) * _STAGGER - time.monotonic()) > 0:
            await anyio.sleep(early)

    async def retrying(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """The one retry loop. A few 429s use up no try while other calls get through."""
        failures, free, answers = 0, _MOST_FREE, self._answers
        while True:
            try:
                return await self._under_seal(attempt())
            except TransientError as error:
                is_free = isinstance(error, Throttled) and self._answers > answers and free > 0
                free -= is_free
                failures, answers = failures + (not is_free), self._answers
                if failures > self._settings.retries:
                    raise
                growing = FIRST_WAIT * 2 ** min(max(failures - 1, 0), 10) * random.uniform(0.5, 1)
                pause = min(error.wait or min(growing, LONGEST_BACKOFF), LONGEST_WAIT)
                self._progress.wait(str(error), pause)
            await self._sleep(pause)

    async def _under_seal(self, attempt: Awaitable[T]) -> T:
        try:
            return await attempt
        except CallError as error:
            what = next((words for kind, words in _TROUBLES if isinstance(error, kind)), "failed")
            if (message := sealed(str(error), f"{self.provider.model} {what}")) != str(error):
                error.args, error.__cause__, error.__suppress_context__ = (message,), None, True
            raise

    async def in_time(self, work: Awaitable[T]) -> T:
        """One try, under the time limit."""
        limit = self._settings.timeout
        try:
            with self._halt.working(math.inf if self.provider.times_itself else limit):
                return await work
        except TimeoutError:
            raise self.provider.timed_out(limit) from None

    async def _sleep(self, seconds: float) -> None:
        with self._halt.waiting():
            await anyio.sleep(seconds)

    async def _try(self, request: Request, judging: bool, refused_at: list[int]) -> Reply:
        async with self._spending.room_for(self.provider, request):
            prompt = request.tokens() if (paced := self.pace.is_set) else 0
            expected = prompt + self._unseen_tokens
            if paced:
                with self._halt.waiting():
                    await self.pace.wait(expected)
            if self._halt.reason is not None:
                raise Halted
            attempt = self._attempt(request, refused_at)
            reply = await self._spending.pay_for(attempt, self.provider, request, judging)
        if paced:
            used = (reply.input_tokens or prompt) + (reply.output_tokens or tokens_in([reply.text]))
            self.pace.correct(expected, used)
            self._unseen_tokens = max(used - prompt, 0)
        return reply

    async def _complete(self, request: Request) -> Reply:
        if request.ask is None:
            return await self.in_time(self.provider.complete(request))
        clock = AppClock(self._settings.timeout, request.ask)
        with self._halt.working(), clock.scope:
            return await self.provider.complete(replace(request, ask=clock.ask))
        raise self.provider.timed_out(self._settings.timeout)

    async def _attempt(self, request: Request, refused_at: list[int]) -> Reply:
        """`refused_at` has the count of other answers at each of this request's 429s."""
        self.pace.started()
        started = time.perf_counter()
        try:
            reply = await self._complete(request)
        except Throttled:
            # A request that is refused again while others get through is itself the cause.
            refused_at.append(self._answers)
            self.pace.refused(for_all=refused_at[0] == self._answers)
            raise
        except Paused as pause:
            pause.paid = replace(pause.paid, latency_ms=(time.perf_counter() - started) * 1000)
            raise
        except (CallError, ClusterLost, Halted):
            raise
        except Exception as error:  # a provider's own fault costs one cell, and not the run
            raise CallError(f"{self.provider.model} raised {located(error)}") from error
        took = time.perf_counter() - started
        self._answers += 1
        if took < self._settings.timeout / 10:  # else calls may be queueing at the server
            self._widen(min(self._size + 1, self.provider.most_at_once))
        latency = took * 1000 if reply.latency_ms is None else reply.latency_ms
        limit = token_limit(self.provider.sent_params(request.params))
        return usable(replace(reply, latency_ms=latency), limit)

    def _widen(self, size: int) -> None:
        while self._size < min(size, self.width):
            self._size += 1
            self._places.release()


def _going_on(request: Request, paused: list[Reply]) -> Request:
    """The request, with the parts of its paused turn at the end."""
    so_far = Message("assistant", "").carrying(raw=[block for part in paused for block in part.raw])
    shared = len(request.messages) - 1 if request.shared is None else request.shared
    return replace(request, messages=(*request.messages, so_far), shared=shared)


def _joined(paused: list[Reply], last: Reply) -> Reply:
    """One reply for a turn that came in parts. What the earlier ones said is not its answer."""
    parts = [*paused, last]
    earlier = [text for part in paused for text in (part.reasoning, part.text)]
    return replace(
        totalled(last, parts),
        reasoning="\n\n".join(filter(None, [*earlier, last.reasoning])),
        raw=last.raw and [block for part in parts for block in part.raw],
    )


def usable(reply: Reply, max_tokens: int | None = None) -> Reply:
    """The reply, fit to store. Raises CallError if the token limit left nothing of it."""
    if reply.finish == "truncated" and not (reply.output.strip() or reply.tool_calls):
        limit = f" ({tokens})" if (tokens := max_tokens or reply.output_tokens) else ""
        raise CallError(
            f"the reply reached the token limit{limit} before any text, as happens when reasoning "
            "uses it all. Raise `max_tokens`.",
            reply,
        )
    if reply.text.isascii() and reply.reasoning.isascii():
        return reply
    return replace(reply, text=encodable(reply.text), reasoning=encodable(reply.reasoning))
