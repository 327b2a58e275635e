"""Stopping early, so that no call starts and the ones under way can land."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import anyio

from workbench.backends.errors import OutOfCredit, Refused
from workbench.core.errors import Cancelled, Place, StoreError
from workbench.engine.cluster import ClusterLost

_GRACE = 2.0  # seconds for calls under way, once their replies could not be kept


class Cancellation:
    """Whether a job is stopping, and why. Use it from the event loop's thread.

    `error` is to be raised once the work has stopped.
    """

    def __init__(self) -> None:
        self.reason: str | None = None
        self.error: Exception | None = None
        self.by_user = False  # any thread may set it, to be heard while the loop is busy
        self._deadline = math.inf
        self._scopes: dict[anyio.CancelScope, bool] = {}  # each with whether it gets the grace

    def trigger(self, reason: str, grace: float = math.inf, error: Exception | None = None) -> None:
        """Stop the job. Work under way has `grace` seconds to finish."""
        if self.reason is None:
            self.reason = reason
            self.error = error
        now = anyio.current_time()
        self._deadline = min(self._deadline, now + grace)
        for scope, graceful in self._scopes.items():
            scope.deadline = min(scope.deadline, self._deadline if graceful else now)

    @contextmanager
    def on_trouble(self, place: Place) -> Iterator[None]:
        """Turn a failure after which no other call can work into a stop of the job."""
        try:
            yield
        except Refused as refusal:
            self.trigger(str(refusal), error=place.error(str(refusal)))
            raise Cancelled from None
        except (OutOfCredit, ClusterLost, StoreError) as trouble:
            grace = math.inf if isinstance(trouble, OutOfCredit) else _GRACE
            self.trigger(str(trouble).removesuffix("."), grace)
            raise Cancelled from None

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Work that costs nothing to drop. It raises Cancelled as soon as the run stops."""
        if self.reason is not None:
            raise Cancelled
        with self._watch(math.inf, graceful=False):
            yield

    @contextmanager
    def working(self, timeout: float = math.inf) -> Iterator[None]:
        """Work that may go on through the grace period. Raises Cancelled or TimeoutError."""
        with self._watch(min(anyio.current_time() + timeout, self._deadline), graceful=True):
            yield

    @contextmanager
    def _watch(self, deadline: float, *, graceful: bool) -> Iterator[None]:
        with anyio.CancelScope(deadline=deadline) as scope:
            self._scopes[scope] = graceful
            try:
                yield
            finally:
                del self._scopes[scope]
        if not scope.cancelled_caught:
            return
        if graceful and anyio.current_time() < self._deadline:
            raise TimeoutError
        raise Cancelled
