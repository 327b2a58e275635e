"""Every request passes through here: it waits for room under the cap, and is counted and priced."""

import math
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable
from contextlib import asynccontextmanager
from typing import NamedTuple, NoReturn

import anyio

from workbench.backends.base import Backend, RequestT
from workbench.backends.errors import CallError
from workbench.core.errors import Cancelled
from workbench.core.reply import Reply, Sample
from workbench.engine.cancellation import Cancellation
from workbench.engine.progress import Progress
from workbench.util.formatting import dollars


class Cap(NamedTuple):
    """The most that some work may spend."""

    dollars: float
    spent: float = 0.0  # by earlier work that shares it

    @property
    def left(self) -> float:
        return self.dollars - self.spent


class Reserved(NamedTuple):
    """What is set aside for one request of a batch."""

    dollars: float
    is_overdraft: bool = False


class Spending:
    """Keeps the bill within the cap, or at most one call past it.

    Calls run together while the most that they could all cost fits under the cap. Beside them, one
    call that does not fit may run as an overdraft, if a call like the dearest so far would fit.
    """

    def __init__(self, cap: Cap | None, cancellation: Cancellation, progress: Progress) -> None:
        self.cap = cap
        self.most_calls = math.inf  # tries, of any model
        self._cancellation = cancellation
        self._progress = progress
        self._left = cap.left if cap else math.inf
        self._held = 0.0  # for the calls under way
        self._under_way = 0
        self._has_overdraft = False
        self._dearest: dict[Hashable, float] = {}  # of each model's or app's calls so far
        self._unlimited: set[Hashable] = set()  # whose replies have shown that no limit holds
        self._notes: dict[Hashable, str] = {}  # on how the cap holds for each
        self._exempt: set[Hashable] = set()
        self._changed = anyio.Event()

    @property
    def notes(self) -> list[str]:
        return list(self._notes.values())

    @property
    def charged(self) -> float:
        """What this work has used of the cap, with its guesses at costs that nobody reported."""
        return self.cap.left - self._left if self.cap else 0.0

    def most_cost(
        self, backend: Backend[RequestT], request: RequestT, batched: bool = False
    ) -> float:
        """The most that one try can cost, by its request and by the replies so far."""
        most = backend.most_cost(request, batched) or 0
        if backend.callee in self._unlimited and (most or backend.reports_own_cost):
            return math.inf
        return most

    @asynccontextmanager
    async def room_for(self, backend: Backend[RequestT], request: RequestT) -> AsyncIterator[None]:
        """Wait until one try of this request may start, or raise Cancelled."""
        most = 0 if self.cap is None else self.most_cost(backend, request)
        if self.cap is None or not (most or backend.reports_own_cost):
            yield
            return
        callee = backend.callee
        while True:
            if callee in self._exempt:
                yield
                return
            # The first call goes alone, since only its reply shows how calls are billed.
            likely = self._dearest.get(callee, math.inf)
            worst = math.inf if callee in self._unlimited else max(most, likely)
            fits = self._fits(worst)
            if fits or self._may_overdraw(likely, worst):
                break
            if likely < math.inf and worst > self.cap.dollars:
                self._note_one_at_a_time(backend, request)
            await self._wait_for_change()
        if round(self._left, 12) <= 0 or round(self._dearest.get(callee, 0) - self._left, 12) > 0:
            self.stop()
        hold = worst if fits else min(likely, 2 * self.cap.dollars)
        self._held += hold
        self._under_way += 1
        if not fits:
            self._has_overdraft = True
        try:
            yield
        finally:
            self._held -= hold
            self._under_way -= 1
            if not fits:
                self._has_overdraft = False
            self._tell_of_change()

    async def pay_for(
        self,
        attempt: Callable[[], Awaitable[Sample]],
        backend: Backend[RequestT],
        request: RequestT,
        *,
        judging: bool,
    ) -> Sample:
        """Make one try, and count what it cost, or may have cost."""
        self.count_call(judging)
        paid = None
        may_be_billed = True
        try:
            with self._progress.awaiting(backend.label):
                answer = await attempt()
            paid = answer.reply
            return answer
        except CallError as error:
            paid = error.paid
            may_be_billed = error.possibly_billed
            raise
        finally:
            if paid is not None:
                self.pay(backend, request, paid, judging=judging)
            elif may_be_billed:
                self._count_lost_call(backend, request, judging)

    def count_call(self, judging: bool) -> None:
        """Count a try that is about to start, or raise Cancelled if there have been enough."""
        if self._progress.calls >= self.most_calls:
            self._cancellation.trigger(f"it reached the limit of {self.most_calls:,} calls")
            raise Cancelled
        self._progress.calls += 1
        self._progress.judge_calls += judging

    def pay(
        self, backend: Backend[RequestT], request: RequestT, paid: Reply, *, judging: bool
    ) -> None:
        """Count what a reply cost."""
        self._progress.pay(backend.cost_of(paid), judging)
        self._charge_to_cap(backend, request, paid)

    def exempt(self, callee: Hashable) -> None:
        """Let an app's calls start at once from now on, since its models' calls wait for room."""
        self._exempt.add(callee)
        self._notes.pop(callee, None)
        self._tell_of_change()

    def note(self, callee: Hashable, note: str) -> None:
        """Keep a note on how the cap holds for a model or an app."""
        self._notes[callee] = note

    def reserve(self, backend: Backend[RequestT], request: RequestT) -> Reserved | None:
        """Set aside the most that one request of a batch can cost, if that fits under the cap."""
        most = self.most_cost(backend, request, batched=True)
        if not self._fits(most):
            return None
        self._left -= most
        return Reserved(most)

    async def overdraw(self, backend: Backend[RequestT], request: RequestT) -> Reserved:
        """Let a request that does not fit go in a batch of its own, or raise Cancelled."""
        while self._has_overdraft:
            await self._wait_for_change()
        likely = backend.assumed_cost(request, batched=True) or 0
        if not self._fits(likely):
            self.stop()
        self._left -= likely
        self._has_overdraft = True
        self._note_one_at_a_time(backend, request)
        return Reserved(likely, is_overdraft=True)

    def settle(self, reserved: Reserved, cost: float) -> None:
        """Put what a request of a batch really cost in the place of what was set aside."""
        self._left += reserved.dollars - cost
        if reserved.is_overdraft:
            self._has_overdraft = False
        self._tell_of_change()

    def stop(self) -> NoReturn:
        assert self.cap is not None
        self._cancellation.trigger(f"it reached the cost cap of {dollars(self.cap.dollars)}")
        raise Cancelled

    def _charge_to_cap(self, backend: Backend[RequestT], request: RequestT, paid: Reply) -> None:
        if self.cap is None:
            return
        callee = backend.callee
        cost = backend.cost_of(paid)
        if cost is None:
            cost = backend.guessed_cost(request, paid)
        if cost is None:
            self._cancellation.trigger(f"{callee} did not say what a call cost. Give it a `price`")
            return
        self._left -= cost
        self._dearest[callee] = max(self._dearest.get(callee, 0), cost)
        if backend.may_exceed_most_cost(request, paid):
            self._unlimited.add(callee)

    def _count_lost_call(
        self, backend: Backend[RequestT], request: RequestT, judging: bool
    ) -> None:
        """The cap counts it at the most that it could have cost, and the total at a long reply."""
        assumed = backend.assumed_cost(request)
        most = self.most_cost(backend, request)
        is_guess = most > (assumed or 0)
        if is_guess and assumed is not None:
            assumed = max(assumed, self._dearest.get(backend.callee, 0))
        self._progress.perhaps_pay(assumed, judging, is_guess)
        if self.cap is None:
            return
        self._left -= most
        if is_guess and self._left <= 0:
            self._cancellation.trigger(
                f"a call to {backend.callee} got no answer, and may have used up the cost cap of "
                f"{dollars(self.cap.dollars)}. {backend.why_unlimited(request)}".removesuffix(".")
            )

    def _note_one_at_a_time(self, backend: Backend[RequestT], request: RequestT) -> None:
        if backend.callee not in self._notes:
            self._notes[backend.callee] = (
                f"Calls to {backend.label} went one at a time, since a single one could exceed the "
                f"cost cap. {backend.why_unlimited(request)}"
            )

    def _may_overdraw(self, likely: float, worst: float) -> bool:
        """A call that would fit once others have ended waits for that."""
        if self._has_overdraft:
            return False
        return not self._under_way or (worst > self._left and self._fits(likely))

    def _fits(self, cost: float) -> bool:
        return cost < math.inf and round(self._held + cost - self._left, 12) <= 0

    async def _wait_for_change(self) -> None:
        with self._cancellation.waiting():
            await self._changed.wait()

    def _tell_of_change(self) -> None:
        self._changed.set()
        self._changed = anyio.Event()
