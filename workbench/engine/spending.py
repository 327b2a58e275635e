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
from workbench.core.prices import BATCH_SHARE, tokens_in
from workbench.engine.halt import Halt
from workbench.engine.progress import Progress
from workbench.providers.base import CallError, Provider


class Cap(NamedTuple):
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

    def __init__(self, cap: Cap | None, halt: Halt, progress: Progress) -> None:
        self.cap, self._halt, self._progress = cap, halt, progress
        self.most_calls = math.inf  # tries, of any model
        self._left = cap.left if cap else math.inf
        self._held = 0.0  # for the calls under way
        self._under_way = 0
        self._has_overdraft = False
        self._dearest: dict[Model, float] = {}
        self._unlimited: set[Model] = set()  # whose replies have shown that no limit holds
        self._slowed: dict[Model, None] = {}  # whose calls went one at a time
        self._changed = anyio.Event()

    @property
    def notes(self) -> list[str]:
        return [
            f"Under the cost cap, calls to {model.name or model} went one at a time, since a "
            "single one could pass it. Where the service keeps to `max_tokens`, setting that lets "
            "them run together."
            for model in list(self._slowed)
        ]

    def most_cost(self, provider: Provider, request: Request, batched: bool = False) -> float:
        """The most that one try can cost, by its request and by the model's replies so far."""
        most = provider.most_cost(request, batched) or 0
        if request.model in self._unlimited and (most or provider.bills_itself):
            return math.inf
        return most

    @asynccontextmanager
    async def room_for(self, provider: Provider, request: Request) -> AsyncIterator[None]:
        """Wait until one try of this request may start, or raise Halted."""
        most = 0 if self.cap is None or provider.relays else self.most_cost(provider, request)
        if self.cap is None or provider.relays or not (most or provider.bills_itself):
            yield
            return
        model = request.model
        while True:
            # A model's first call goes alone, since only its reply shows how it is billed.
            likely = self._dearest.get(model, math.inf)
            worst = math.inf if model in self._unlimited else max(most, likely)
            fits = self._fits(worst)
            if fits or self._may_overdraw(likely, worst):
                break
            if likely < math.inf and worst > self.cap.dollars:
                self._slowed[model] = None
            await self._wait_for_change()
        if round(self._left, 12) <= 0 or round(self._dearest.get(model, 0) - self._left, 12) > 0:
            self.stop()
        hold = worst if fits else min(likely, 2 * self.cap.dollars)
        self._held += hold
        self._under_way += 1
        self._has_overdraft |= not fits
        try:
            yield
        finally:
            self._held -= hold
            self._under_way -= 1
            self._has_overdraft &= fits
            self._tell_of_change()

    async def pay_for(
        self,
        attempt: Coroutine[None, None, Reply],
        provider: Provider,
        request: Request,
        judging: bool,
    ) -> Reply:
        """Make one try, and count what it cost, or may have cost."""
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
                self._count_reply(provider, request, paid, judging)
            elif unanswered:
                self._count_lost_call(provider, request, judging)

    def _count_reply(
        self, provider: Provider, request: Request, paid: Reply, judging: bool
    ) -> None:
        model = request.model
        cost = priced(paid, model).cost
        self._progress.pay(cost, judging)
        if self.cap is None:
            return
        if cost is None and provider.states_cost and provider.quote(1, 1) is None:
            self._halt.trigger(f"{model} did not say what a call cost. Give it a `price`")
        if cost is None:  # the server did not count its tokens
            by_length = provider.quote(request.tokens(), tokens_in([paid.text, paid.reasoning]))
            cost = max(provider.assumed_cost(request) or 0, by_length or 0)
        self._left -= cost
        self._dearest[model] = max(self._dearest.get(model, 0), cost)
        if provider.shows_no_limit(request, paid):
            self._unlimited.add(model)

    def _count_lost_call(self, provider: Provider, request: Request, judging: bool) -> None:
        """The cap counts it at the most that it could have cost, and the total at a long reply."""
        assumed = provider.assumed_cost(request)
        dearest = self._dearest.get(request.model, 0)
        most = self.most_cost(provider, request)
        is_guess = most > (assumed or 0)
        if is_guess and assumed is not None:
            assumed = max(assumed, dearest)
        self._progress.perhaps_pay(assumed, judging, is_guess)
        if self.cap is None:
            return
        self._left -= most
        if is_guess and self._left <= 0:
            self._halt.trigger(
                f"a call to {request.model} got no answer, and may have used up the cost cap of "
                f"{dollars(self.cap.dollars)}. `max_tokens` limits what such a call can cost"
            )

    def _may_overdraw(self, likely: float, worst: float) -> bool:
        """A call that would fit once others have ended waits for that."""
        if self._has_overdraft:
            return False
        return not self._under_way or (worst > self._left and self._fits(likely))

    def _fits(self, cost: float) -> bool:
        return cost < math.inf and round(self._held + cost - self._left, 12) <= 0

    def reserve(self, provider: Provider, request: Request) -> Reserved | None:
        """Set aside the most that one request of a batch can cost, if that fits under the cap."""
        most = self.most_cost(provider, request, batched=True)
        if not self._fits(most):
            return None
        self._left -= most
        return Reserved(most)

    async def overdraw(self, provider: Provider, request: Request) -> Reserved:
        """Let a request that does not fit go in a batch of its own, or raise Halted."""
        while self._has_overdraft:
            await self._wait_for_change()
        likely = provider.assumed_cost(request, batched=True) or 0
        if not self._fits(likely):
            self.stop()
        self._left -= likely
        self._has_overdraft = True
        self._slowed[request.model] = None
        return Reserved(likely, is_overdraft=True)

    def settle(self, reserved: Reserved, cost: float) -> None:
        self._left += reserved.dollars - cost
        if reserved.is_overdraft:
            self._has_overdraft = False
        self._tell_of_change()

    async def _wait_for_change(self) -> None:
        with self._halt.waiting():
            await self._changed.wait()

    def _tell_of_change(self) -> None:
        self._changed.set()
        self._changed = anyio.Event()

    def stop(self) -> NoReturn:
        assert self.cap is not None
        self._halt.trigger(f"it reached the cost cap of {dollars(self.cap.dollars)}")
        raise Halted


def priced(reply: Reply, model: Model) -> Reply:
    """The reply at the suite's own price, if it states one. So a new price needs no new call.

    A cost that the service itself stated stays as it is.
    """
    if reply.cost_is_billed:
        return reply
    if model.price is None or reply.input_tokens is None or reply.output_tokens is None:
        return reply
    cost = model.price.cost(reply.input_tokens, reply.cached_tokens or 0, reply.output_tokens)
    return replace(reply, cost=cost * BATCH_SHARE if reply.batched else cost)
