"""Taking turns with other runs on the same store, so that only one pays for a call."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import anyio

from workbench.backends.base import Backend
from workbench.backends.errors import CallError
from workbench.engine.client import JobControls
from workbench.store import Batches, CacheKey, Claim, Database
from workbench.util.values import digest

_PAUSE = 0.02  # seconds between looks at another's claim


class Sharing:
    """Shares the calls to one model or app with the other runs on a store."""

    def __init__(self, backend: Backend[Any], database: Database, controls: JobControls) -> None:
        key = digest(backend.address)
        settings = controls.settings
        self.batches = Batches(database, key)
        self._all = Claim.on_all(database.path.parent, key)
        self._cancellation = controls.cancellation
        self._progress = controls.progress
        self._fresh = settings.fresh
        self._patience = settings.timeout * (settings.retries + 1)
        self._open_marks: set[str] = set()  # of the batches, when they were last looked at
        self._batched: set[CacheKey] = set()  # the calls in those

    @asynccontextmanager
    async def turn(self, cache_key: CacheKey | None = None) -> AsyncIterator[None]:
        """Inside this block no other run makes this call or, with no key, any call."""
        claim = self._all if cache_key is None else self._all.on(cache_key)
        if not claim.take():
            await self._wait_for(claim)
        try:
            yield
        finally:
            claim.release()

    def is_batched(self, cache_key: CacheKey) -> bool:
        """Whether its reply is on the way in a batch, and will do."""
        marks = self.batches.marks()
        if marks != self._open_marks:
            self._open_marks = marks
            self._batched = {key for batch in self.batches.open() for key in batch.items}
        return cache_key in self._batched and not self._fresh

    async def _wait_for(self, claim: Claim) -> None:
        give_up = time.monotonic() + self._patience
        self._progress.behind_others += 1
        try:
            while not claim.take():
                if time.monotonic() > give_up:
                    raise CallError(
                        f"another run on this store has held this call for {self._patience:g} s. "
                        "Let that finish, or end it"
                    )
                with self._cancellation.waiting():
                    await anyio.sleep(_PAUSE)
        finally:
            self._progress.behind_others -= 1
