"""The time limit of an app that calls its model through `ask`."""

import math
from collections.abc import Awaitable, Callable

import anyio

from workbench.core.model import Reply, Request


class AppClock:
    """Counts the app's own time and its model's, and not the time that our queues hold its calls.

    Its `scope` is cancelled when the time is up.
    """

    def __init__(self, limit: float, ask: Callable[[Request], Awaitable[Reply]]) -> None:
        self._ask = ask
        self._deadline = anyio.current_time() + limit
        self.scope = anyio.CancelScope(deadline=self._deadline)
        self._waiting = 0  # calls
        self._paused_at = 0.0
        self._slowest = 0.0  # of the model's answers during this pause, in seconds

    async def ask(self, request: Request) -> Reply:
        """The model's reply. The clock stops meanwhile, since that call has its own limit."""
        if not self._waiting:
            self._paused_at = anyio.current_time()
            self._slowest = 0.0
            self.scope.deadline = math.inf
        self._waiting += 1
        try:
            reply = await self._ask(request)
            self._slowest = max(self._slowest, (reply.latency_ms or 0) / 1000)
            return reply
        finally:
            self._waiting -= 1
            if not self._waiting:
                held = anyio.current_time() - self._paused_at - self._slowest
                self._deadline += max(held, 0)
                self.scope.deadline = self._deadline
