"""Asks the service about a batch, even one whose id was lost on the way back."""

import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

import anyio

from workbench.backends.errors import CallError, NotFound
from workbench.engine.model_client import ModelClient
from workbench.providers.batches import BatchApi, Outcomes
from workbench.store import Batches, CacheKey, OpenBatch
from workbench.util.values import digest

T = TypeVar("T")

_CLOCK_SLACK = 300  # seconds by which the service's clock may be behind ours
_TIDYING = 10.0  # seconds


def item_id(cache_key: CacheKey) -> str:
    return digest(cache_key)


class BatchLookup:
    """Asks one service about its batches, with retries."""

    def __init__(self, api: BatchApi, client: ModelClient, batches: Batches) -> None:
        self._api = api
        self._client = client
        self._batches = batches
        self._foreign: set[tuple[str, str]] = set()  # marks, each with an id that is not its own

    async def look_at(self, batch: OpenBatch) -> tuple[OpenBatch, Outcomes | None]:
        """The batch with its id, and its outcomes once it has ended.

        Raises NotFound while the service should still have it, as under another project's key.
        """
        if time.time() - batch.created > self._api.kept_days * 86400:
            with suppress(NotFound):
                return await self._look_at(batch)
            return batch, Outcomes({}, {}, "is no longer kept by the service")
        return await self._look_at(batch)

    async def candidates(self, batch: OpenBatch) -> list[str]:
        """The ids at the service that may be this batch's."""
        found = await self._api.find(batch.mark, len(batch.items), batch.created - _CLOCK_SLACK)
        taken = self._batches.ids()
        return [
            each for each in found if each not in taken and (batch.mark, each) not in self._foreign
        ]

    async def ask(self, question: Callable[[], Awaitable[T]]) -> T:
        async def once() -> T:
            with self._api.provider.failures():
                return await question()

        return await self._client.retrying(lambda: self._client.in_time(once()))

    async def tidy(self, files: Sequence[str]) -> None:
        """Delete files at the service. One that stays there expires by itself."""
        with anyio.move_on_after(_TIDYING):
            for file in files:
                with suppress(CallError), self._api.provider.failures():
                    await self._api.delete(file)

    async def _look_at(self, batch: OpenBatch) -> tuple[OpenBatch, Outcomes | None]:
        if batch.id is not None:
            return batch, await self.ask(partial(self._api.outcomes, batch.id))
        own = {item_id(cache_key) for cache_key in batch.items}
        waiting = False
        for candidate in await self.ask(partial(self.candidates, batch)):
            outcomes = await self.ask(partial(self._api.outcomes, candidate))
            # With no mark, only the ids of its results tell it from another of the same size.
            ids = set()
            if outcomes is not None:
                ids = {*outcomes.answers, *outcomes.errors}
            if self._api.keeps_marks or (ids and ids <= own):
                batch = batch._replace(id=candidate)
                self._batches.put(batch)
                return batch, outcomes
            if outcomes is None:
                waiting = True
            else:
                self._foreign.add((batch.mark, candidate))
        if waiting:
            return batch, None
        return batch, Outcomes({}, {}, "never arrived", never_ran=True)
