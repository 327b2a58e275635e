"""Calls to one model: how many at once, and when to try again."""

from __future__ import annotations

import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TypeVar

import anyio

from workbench.core.errors import Halted
from workbench.core.functions import located
from workbench.core.model import Reply, Request
from workbench.core.prices import tokens_in
from workbench.core.values import encodable
from workbench.engine.cluster import ClusterLost
from workbench.engine.halt import Halt
from workbench.engine.pace import Pace
from workbench.engine.progress import Progress
from workbench.engine.settings import Settings
from workbench.providers.base import CallError, Provider, Throttled, TransientError, Unreachable

T = TypeVar("T")

FIRST_WAIT = 0.5  # seconds; it doubles with each retry
LONGEST_WAIT = 60.0
_FIRST_OUTPUT = 256  # tokens that a reply is expected to take, until one has come


class Lane:
    """`width` is the most calls that it will ever have under way."""

    def __init__(
        self, provider: Provider, settings: Settings, halt: Halt, progress: Progress
    ) -> None:
        self.provider, self.pace = provider, Pace()
        self.width = (
            1 if provider.most_at_once == 1 else settings.concurrency or provider.most_at_once
        )
        self._settings, self._halt, self._progress = settings, halt, progress
        self._places, self._size = anyio.Semaphore(1, fast_acquire=True), 1
        self._opening = anyio.Lock()
        self._open = False
        self._answers = 0
        self._unseen_tokens: float = _FIRST_OUTPUT  # what the last call took beyond its prompt
        self._dead: Unreachable | None = None

    async def open(self) -> None:
        async with self._opening:
            if not self._open:
                with self._halt.waiting():
                    await self.provider.open()
                    self._open = True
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
            if self._halt.reason is not None:
                raise Halted
            if self._dead is not None:
                raise CallError(str(self._dead))
            self._progress.calls += 1
            self._progress.judge_calls += judging
            try:
                return await self.retrying(lambda: self._paced(request))
            except Unreachable as error:
                if not self._answers:  # nothing is there, so the other calls need not wait too
                    self._dead = error
                raise

    async def retrying(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """The one retry loop. A 429 uses up no try while other calls get through."""
        failures, answers = 0, self._answers
        while True:
            try:
                return await attempt()
            except TransientError as error:
                is_free = isinstance(error, Throttled) and self._answers > answers
                failures, answers = failures + (not is_free), self._answers
                if failures > self._settings.retries:
                    raise
                growing = FIRST_WAIT * 2 ** min(max(failures - 1, 0), 10) * random.uniform(0.5, 1)
                pause = min(growing if error.wait is None else error.wait, LONGEST_WAIT)
                self._progress.wait(str(error), pause)
            await self._sleep(pause)

    async def in_time(self, work: Awaitable[T]) -> T:
        """One try, under the time limit."""
        try:
            with self._halt.working(self._settings.timeout):
                return await work
        except TimeoutError:
            kind = TransientError if self.provider.remote else CallError
            raise kind(f"timed out: no reply within {self._settings.timeout:g} s") from None

    async def _sleep(self, seconds: float) -> None:
        with self._halt.waiting():
            await anyio.sleep(seconds)

    async def _paced(self, request: Request) -> Reply:
        if not self.pace.is_set:
            return await self._attempt(request)
        prompt, unseen = tokens_in(request.texts()), self._unseen_tokens
        with self._halt.waiting():
            await self.pace.wait(prompt + unseen)
        reply = await self._attempt(request)
        used = (reply.input_tokens or prompt) + (reply.output_tokens or tokens_in([reply.text]))
        self.pace.correct(prompt + unseen, used)
        self._unseen_tokens = max(used - prompt, 0)
        return reply

    async def _attempt(self, request: Request) -> Reply:
        self.pace.started()
        started = time.perf_counter()
        try:
            reply = await self.in_time(self.provider.complete(request))
        except Throttled:
            self.pace.refused()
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
        return usable(replace(reply, latency_ms=latency), request.params.get("max_tokens"))

    def _widen(self, size: int) -> None:
        while self._size < min(size, self.width):
            self._size += 1
            self._places.release()


def usable(reply: Reply, max_tokens: int | None = None) -> Reply:
    """The reply, fit to store. Raises CallError if the token limit left nothing of it."""
    if reply.finish == "truncated" and not (reply.output.strip() or reply.tool_calls):
        limit = f" ({tokens})" if (tokens := max_tokens or reply.output_tokens) else ""
        raise CallError(
            f"the reply reached the token limit{limit} before any text, as happens when reasoning "
            "uses it all. Raise `max_tokens`.",
            reply,
        )
    return reply if reply.text.isascii() else replace(reply, text=encodable(reply.text))
