"""How fast calls to one model may start: by the limits that the user states, and by its 429s."""

import math
import time
from collections import deque

import anyio

from workbench.core.model import Limits

_SPANS = (1.0, 5.0)  # seconds over which the accepted calls are counted
_HEADROOM = 1.02
_DOUBLING = 2.0  # seconds with no 429 after which twice the rate is tried
_CATCH_UP = 0.01  # seconds that a late timer may make up for


class RateLimiter:
    """Spaces out the calls to one service.

    A 429 sets the rate to that at which calls were just accepted, which is the service's limit.
    It then rises with the cube of the time since, so it stays near a limit that holds and soon
    leaves one that has gone.
    """

    def __init__(self) -> None:
        self._per_request = self._per_token = 0.0  # seconds, by the stated limits
        self._accepted: deque[float] = deque()  # when each recent call started
        self._first = self._refused = self._next = 0.0
        self._rate = math.inf
        self._turns = anyio.Lock(fast_acquire=True)

    @property
    def is_set(self) -> bool:
        return bool(self._rate < math.inf or self._per_request or self._per_token)

    def obey(self, limits: Limits) -> None:
        if not (limits.requests_per_minute or limits.tokens_per_minute):
            return
        self._per_request = max(self._per_request, 60 / (limits.requests_per_minute or math.inf))
        self._per_token = max(self._per_token, 60 / (limits.tokens_per_minute or math.inf))

    async def wait(self, tokens: float) -> None:
        """Wait for the turn of a call that is expected to take so many tokens."""
        async with self._turns:
            while (left := self._next - time.monotonic()) > 0:  # noqa: ASYNC110
                await anyio.sleep(min(left, 0.25))  # `correct` may bring the turn forward
            now = time.monotonic()
            rate = self._rate * (_HEADROOM + ((now - self._refused) / _DOUBLING) ** 3)
            gap = max(1 / rate, self._per_request, tokens * self._per_token)
            self._next = max(self._next, now - _CATCH_UP) + gap

    def correct(self, expected: float, used: float) -> None:
        """Settle the difference, once a reply has shown how many tokens its call took."""
        then, now = (
            max(self._per_request, tokens * self._per_token) for tokens in (expected, used)
        )
        self._next += now - then

    def started(self) -> None:
        now = time.monotonic()
        self._first = self._first or now
        self._accepted.append(now)
        while self._accepted[0] < now - _SPANS[-1]:
            self._accepted.popleft()

    def refused(self, for_all: bool = True) -> None:
        """Note a 429, which sets the rate unless it is about that one request."""
        if self._accepted:
            self._accepted.pop()
        if not for_all:
            return
        self._refused = now = time.monotonic()
        rate = max(
            sum(start >= now - span for start in self._accepted)
            / min(span, now - self._first + 1e-3)
            for span in _SPANS
        )
        self._rate = rate or self._rate
