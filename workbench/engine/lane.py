"""Calls to one model: how many at once, and when to try again."""

from __future__ import annotations

import random
import time
from dataclasses import replace

import anyio
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, stop_after_attempt

from workbench.core.errors import Halted
from workbench.core.model import Reply, Request
from workbench.core.values import encodable
from workbench.engine.halt import Halt
from workbench.engine.progress import Progress
from workbench.engine.settings import Settings
from workbench.providers.base import CallError, Provider, TransientError, Unreachable

FIRST_WAIT = 0.5  # seconds; it doubles with each retry
LONGEST_WAIT = 60.0


class Lane:
    def __init__(
        self, provider: Provider, settings: Settings, halt: Halt, progress: Progress
    ) -> None:
        self.provider = provider
        self.width = 1 if provider.serial else settings.concurrency
        self._settings, self._halt, self._progress = settings, halt, progress
        self._places = anyio.Semaphore(self.width, fast_acquire=True)
        self._opening = anyio.Lock()
        self._open = False
        self._answered = False
        self._dead: Unreachable | None = None

    async def call(self, request: Request, judging: bool) -> Reply:
        """A usable reply. Raises CallError once the retries are spent, or Halted."""
        async with self._places:
            if not self._open:
                await self._prepare()
            if self._halt.reason is not None:
                raise Halted
            if self._dead is not None:
                raise CallError(str(self._dead))
            self._progress.calls += 1
            self._progress.judge_calls += judging
            retrying = AsyncRetrying(
                retry=retry_if_exception_type(TransientError),
                stop=stop_after_attempt(self._settings.retries + 1),
                wait=self._pause,
                sleep=self._sleep,
                before_sleep=self._announce,
                reraise=True,
            )
            try:
                return await retrying(self._attempt, request)
            except Unreachable as error:
                if not self._answered:  # nothing is there, so the other calls need not wait too
                    self._dead = error
                raise

    async def close(self) -> None:
        if self._open:
            self._open = False
            await self.provider.close()

    async def _prepare(self) -> None:
        async with self._opening:
            if not self._open:
                with self._halt.waiting():
                    await self.provider.open()
                    self._open = True

    async def _attempt(self, request: Request) -> Reply:
        started = time.perf_counter()
        try:
            with self._halt.working(self._settings.timeout):
                reply = await self.provider.complete(request)
        except TimeoutError:
            kind = TransientError if self.provider.remote else CallError
            raise kind(f"timed out: no reply within {self._settings.timeout:g} s") from None
        self._answered = True
        if reply.finish == "truncated" and not (reply.text.strip() or reply.tool_calls):
            limit = request.params.get("max_tokens", reply.output_tokens)
            raise CallError(
                f"the reply reached the token limit{f' ({limit})' if limit else ''} before any "
                "text, as happens when reasoning uses it all. Raise `max_tokens`.",
                reply,
            )
        took = (time.perf_counter() - started) * 1000
        latency = took if reply.latency_ms is None else reply.latency_ms
        return replace(reply, text=encodable(reply.text), latency_ms=latency)

    def _pause(self, state: RetryCallState) -> float:
        asked = _failure(state).wait
        if asked is None:
            asked = FIRST_WAIT * 2 ** min(state.attempt_number - 1, 10) * random.uniform(0.5, 1)
        return min(asked, LONGEST_WAIT)

    def _announce(self, state: RetryCallState) -> None:
        self._progress.wait(str(_failure(state)), state.upcoming_sleep)

    async def _sleep(self, seconds: float) -> None:
        with self._halt.waiting():
            await anyio.sleep(seconds)


def _failure(state: RetryCallState) -> TransientError:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, TransientError)
    return error
