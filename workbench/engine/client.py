"""Calls to one model or one app: how many at once, how fast, and when to try again."""

import math
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import anyio

from workbench.backends.base import Backend, RequestT
from workbench.backends.errors import (
    CallError,
    OutOfCredit,
    Paused,
    Refused,
    Throttled,
    TransientError,
    Unreachable,
)
from workbench.core.errors import Cancelled
from workbench.core.reply import Reply, Sample
from workbench.engine.cancellation import Cancellation
from workbench.engine.cluster import ClusterLost
from workbench.engine.progress import Progress
from workbench.engine.rate_limiter import RateLimiter
from workbench.engine.settings import Settings
from workbench.engine.spending import Spending
from workbench.usercode.calling import located
from workbench.util.holdout_redaction import sealed
from workbench.util.secrets import Secrets
from workbench.util.values import encodable

T = TypeVar("T")

FIRST_BACKOFF = 0.5  # seconds; it doubles with each retry
LONGEST_BACKOFF = 60.0
LONGEST_WAIT = 120.0  # that a service may ask for
_STAGGER = 0.002  # seconds between the first calls
_MOST_UNCOUNTED_429S = 12  # 429s of one request
_TROUBLES = (
    (Refused, "refused the key, or was not found"),
    (OutOfCredit, "has reached a billing limit"),
    (Unreachable, "could not be reached"),
)


@dataclass(frozen=True)
class JobControls:
    """What all the calls of a job share."""

    settings: Settings
    cancellation: Cancellation
    progress: Progress
    spending: Spending


class Client(Generic[RequestT]):
    """Makes a job's calls to one backend. `width` is the most that it will have under way."""

    def __init__(self, backend: Backend[RequestT], controls: JobControls) -> None:
        self.backend = backend
        self.rate_limiter = RateLimiter()
        self.width = controls.settings.concurrency or backend.most_at_once
        if backend.most_at_once == 1:
            self.width = 1
        self._settings = controls.settings
        self._cancellation = controls.cancellation
        self._progress = controls.progress
        self._spending = controls.spending
        self._secrets = Secrets()
        self._places = anyio.Semaphore(1, fast_acquire=True)
        self._place_count = 1
        self._open_lock = anyio.Lock()
        self._opened_at: float | None = None
        self._started = 0  # calls that were staggered
        self._answers = 0
        self._unreachable: Unreachable | None = None

    async def open(self) -> None:
        async with self._open_lock:
            if self._opened_at is not None:
                return
            with self._cancellation.waiting(), self._progress.awaiting(self.backend.label):
                await self.backend.open()
                self._opened_at = time.monotonic()
            self._widen(self._settings.concurrency or self.backend.at_once)

    async def close(self) -> None:
        if self._opened_at is not None:
            self._opened_at = None
            await self.backend.close()

    def warn_before_calls(self) -> None:
        """Say what the user should know before its first call."""

    async def retrying(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """The one retry loop. A few 429s use up no try while other calls get through."""
        failures = 0
        free_left = _MOST_UNCOUNTED_429S
        answers_before = self._answers
        while True:
            try:
                return await self._redacted(attempt())
            except TransientError as error:
                if isinstance(error, Throttled) and self._answers > answers_before and free_left:
                    free_left -= 1
                else:
                    failures += 1
                answers_before = self._answers
                if failures > self._settings.retries:
                    raise
                pause = min(error.wait or _backoff(failures), LONGEST_WAIT)
                self._progress.wait(str(error), pause)
            await self._sleep(pause)

    async def in_time(self, work: Awaitable[T]) -> T:
        """One try, under the time limit."""
        limit = self._settings.timeout
        try:
            with self._cancellation.working(
                math.inf if self.backend.applies_own_timeout else limit
            ):
                return await work
        except TimeoutError:
            raise self.backend.timed_out(limit) from None

    @asynccontextmanager
    async def _under_way(self, request: RequestT) -> AsyncIterator[None]:
        """Hold one of the places for calls at once.

        A call keeps its place while it waits to retry, so a service in trouble gets fewer.
        """
        async with self._places:
            if self._opened_at is None:
                await self.open()
            await self.backend.prepare(request)
            if self.backend.remote and self._started < self.width:
                await self._stagger()
            if self._cancellation.reason is not None:
                raise Cancelled
            if self._unreachable is not None:
                raise CallError(str(self._unreachable))
            try:
                yield
            except Unreachable as error:
                if not self._answers:  # nothing is there, so the other calls need not wait too
                    self._unreachable = error
                raise

    async def _wait_for_rate(self, tokens: float) -> None:
        if self.rate_limiter.is_set:
            with self._cancellation.waiting():
                await self.rate_limiter.wait(tokens)
        if self._cancellation.reason is not None:
            raise Cancelled

    async def _timed(
        self, attempt: Callable[[], Awaitable[Sample]], refused_at: list[int], limit: int | None
    ) -> Sample:
        """Make one try, and learn from how it went. `limit` is the request's, in tokens.

        `refused_at` has the count of other answers at each of this request's 429s.
        """
        self.rate_limiter.started()
        started = time.perf_counter()
        try:
            sample = await attempt()
        except Throttled:
            # A request that is refused again while others get through is itself the cause.
            refused_at.append(self._answers)
            self.rate_limiter.refused(for_all=refused_at[0] == self._answers)
            raise
        except Paused as pause:
            pause.paid = replace(pause.paid, latency_ms=(time.perf_counter() - started) * 1000)
            raise
        except (CallError, ClusterLost, Cancelled):
            raise
        except Exception as error:  # a backend's own fault costs one cell, and not the run
            raise CallError(f"{self.backend.callee} raised {located(error)}") from error
        took = time.perf_counter() - started
        self._answers += 1
        if took < self._settings.timeout / 10:  # else calls may be queueing at the server
            self._widen(min(self._place_count + 1, self.backend.most_at_once))
        reply = sample.reply
        if reply.latency_ms is None:
            reply = replace(reply, latency_ms=took * 1000)
        return Sample(usable(reply, limit), app_details=sample.app_details)

    async def _stagger(self) -> None:
        """Calls that start together end together, and then wait for each other in every round."""
        start = (self._opened_at or 0) + self._started * _STAGGER
        self._started += 1
        if (early := start - time.monotonic()) > 0:
            await anyio.sleep(early)

    async def _redacted(self, attempt: Awaitable[T]) -> T:
        """On a holdout case an error's text is withheld, since it may quote the case."""
        try:
            return await attempt
        except CallError as error:
            what = next((words for kind, words in _TROUBLES if isinstance(error, kind)), "failed")
            message = sealed(str(error), f"{self.backend.callee} {what}")
            if message != str(error):
                error.args = (message,)
                error.__cause__ = None
                error.__suppress_context__ = True
            raise

    async def _sleep(self, seconds: float) -> None:
        with self._cancellation.waiting():
            await anyio.sleep(seconds)

    def _widen(self, size: int) -> None:
        while self._place_count < min(size, self.width):
            self._place_count += 1
            self._places.release()


def _backoff(failures: int) -> float:
    doublings = min(max(failures - 1, 0), 10)
    return min(FIRST_BACKOFF * 2.0**doublings * random.uniform(0.5, 1), LONGEST_BACKOFF)


def usable(reply: Reply, max_tokens: int | None = None) -> Reply:
    """The reply, fit to store. Raises CallError if the token limit left nothing of it."""
    if reply.finish == "truncated" and not (reply.output.strip() or reply.tool_calls):
        tokens = max_tokens or reply.output_tokens
        limit = f" ({tokens})" if tokens else ""
        raise CallError(
            f"the reply reached the token limit{limit} before any text, as happens when reasoning "
            "uses it all. Raise `max_tokens`.",
            reply,
        )
    if reply.text.isascii() and reply.reasoning.isascii():
        return reply
    return replace(reply, text=encodable(reply.text), reasoning=encodable(reply.reasoning))
