"""Every request passes through here: it waits for room under the cap, and is counted and priced."""

import math
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import NamedTuple, NoReturn

import anyio

from workbench.core.errors import Halted
from workbench.core.formatting import dollars
from workbench.core.model import Model, Reply, Request
from workbench.core.prices import BATCH_SHARE
from workbench.engine.halt import Halt
from workbench.engine.progress import Progress
from workbench.providers.base import CallError, Provider


class Cap(NamedTuple):
    dollars: float
    spent: float = 0.0  # by earlier work that shares it

    @property
    def left(self) -> float:
        return self.dollars - self.spent


class Spending:
    """Calls run together only while the most that they could all cost fits under the cap.

    Past that they go one at a time, so the cap is overshot by one call at most.
    """

    def __init__(self, cap: Cap | None, halt: Halt, progress: Progress) -> None:
        self.cap, self._halt, self._progress = cap, halt, progress
        self._left = cap.left if cap else math.inf
        self.most_calls = math.inf  # tries, of any model
        self._held = 0.0
        self._under_way = 0
        self._dearest: dict[Model, float] = {}
        self._changed = anyio.Event()

    @asynccontextmanager
    async def room_for(self, provider: Provider, request: Request) -> AsyncIterator[None]:
        """Wait until one try of this request fits, or raise Halted."""
        most = (self.cap and provider.most_cost(request)) or 0
        if self.cap is None or provider.relays or not (most or provider.bills_itself):
            yield
            return
        model = request.model
        while self._under_way and self._held + self._hold(model, most) > self._left:
            with self._halt.waiting():
                await self._changed.wait()
        if round(self._left, 12) <= 0 or round(self._dearest.get(model, 0) - self._left, 12) > 0:
            self.stop()
        hold = min(self._hold(model, most), 2 * self.cap.dollars)
        self._held, self._under_way = self._held + hold, self._under_way + 1
        try:
            yield
        finally:
            self._held, self._under_way = self._held - hold, self._under_way - 1
            self._changed.set()
            self._changed = anyio.Event()

    async def pay_for(
        self,
        attempt: Coroutine[None, None, Reply],
        provider: Provider,
        request: Request,
        judging: bool,
    ) -> Reply:
        """Make one try. If it gets no answer, it counts at the most that it could have cost."""
        if provider.relays:
            return await attempt
        if self._progress.calls >= self.most_calls:
            attempt.close()
            self._halt.trigger(f"it reached the limit of {self.most_calls:,} calls")
            raise Halted
        progress, paid, unanswered = self._progress, None, not provider.bills_itself
        progress.calls += 1
        progress.judge_calls += judging
        try:
            with progress.awaiting(request.model):
                paid = await attempt
            return paid
        except CallError as error:
            paid, unanswered = error.paid, unanswered and error.possibly_billed
            raise
        finally:
            if paid is not None:
                cost = priced(paid, request.model).cost
                progress.pay(cost, judging)
                if self.cap is not None:
                    cost = provider.most_cost(request) or 0 if cost is None else cost
                    self._left -= cost
                    self._dearest[request.model] = max(self._dearest.get(request.model, 0), cost)
            elif unanswered:
                most = provider.most_cost(request)
                progress.perhaps_pay(most, judging)
                self._left -= most or 0

    def reserve(self, most: float) -> bool:
        """Set aside the most that one request of a batch can cost, if that fits under the cap."""
        fits = round(self._held + most - self._left, 12) <= 0
        self._left -= most * fits
        return fits

    def settle(self, reserved: float, cost: float) -> None:
        self._left += reserved - cost

    def stop(self) -> NoReturn:
        assert self.cap is not None
        self._halt.trigger(f"it reached the cost cap of {dollars(self.cap.dollars)}")
        raise Halted

    def _hold(self, model: Model, most: float) -> float:
        """A model's first call goes alone, since only its reply shows how it is billed."""
        return max(most, self._dearest.get(model, math.inf))


def priced(reply: Reply, model: Model) -> Reply:
    """The reply at the suite's own price, if it states one. So a new price needs no new call."""
    if model.price is None or reply.input_tokens is None or reply.output_tokens is None:
        return reply
    cost = model.price.cost(reply.input_tokens, reply.cached_tokens or 0, reply.output_tokens)
    return replace(reply, cost=cost * BATCH_SHARE if reply.batched else cost)
