"""The cap on a run's spending, which counts the calls under way."""

from __future__ import annotations

import math
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import NoReturn

import anyio

from workbench.core.errors import Halted
from workbench.core.model import Model
from workbench.core.wording import dollars
from workbench.engine.halt import Halt


class Budget:
    """Calls run together only while the worst that they could all cost fits under the cap.

    Past that they go one at a time, so the cap is overshot by one call at most.
    """

    def __init__(self, cap: float, halt: Halt) -> None:
        self._cap, self._halt = cap, halt
        self._spent = self._held = 0.0
        self._under_way = 0
        self._dearest: dict[Model, float] = {}
        self._changed = anyio.Event()

    @asynccontextmanager
    async def holding(
        self, model: Model, worst: float
    ) -> AsyncIterator[Callable[[float | None], None]]:
        """Wait for room, or raise Halted. It gives a function to report the call's cost with."""
        while self._under_way and self._spent + self._held + self._hold(model, worst) > self._cap:
            with self._halt.waiting():
                await self._changed.wait()
        if (
            self._spent >= self._cap
            or round(self._spent + self._dearest.get(model, 0) - self._cap, 12) > 0
        ):
            self.stop()
        hold = min(self._hold(model, worst), 2 * self._cap)

        def charge(cost: float | None) -> None:
            cost = worst if cost is None else cost
            self._spent += cost
            self._dearest[model] = max(self._dearest.get(model, 0), cost)

        self._held, self._under_way = self._held + hold, self._under_way + 1
        try:
            yield charge
        finally:
            self._held, self._under_way = self._held - hold, self._under_way - 1
            self._changed.set()
            self._changed = anyio.Event()

    def reserve(self, worst: float) -> bool:
        """Set aside the most that one request of a batch can cost, if that fits under the cap."""
        fits = self._spent + self._held + worst <= self._cap
        self._spent += worst * fits
        return fits

    def settle(self, reserved: float, cost: float) -> None:
        self._spent += cost - reserved

    def stop(self) -> NoReturn:
        self._halt.trigger(f"it reached the cost cap of {dollars(self._cap)}", math.inf)
        raise Halted

    def _hold(self, model: Model, worst: float) -> float:
        """A model's first call goes alone, since only its reply shows how it is billed."""
        return max(worst, self._dearest.get(model, math.inf))
