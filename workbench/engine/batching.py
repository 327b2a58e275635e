"""Sends calls through a service's batch API, and collects them, in this run or a later one."""

import json
import time
import uuid
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NoReturn

import anyio

from workbench.backends.errors import CallError, NotFound, OutOfCredit, Refused, TransientError
from workbench.backends.scrubbing import scrubbed
from workbench.core.errors import Cancelled
from workbench.core.model import Request
from workbench.core.reply import Reply, Sample
from workbench.engine.batch_lookup import BatchLookup, item_id
from workbench.engine.client import usable
from workbench.engine.job import Job
from workbench.engine.spending import Reserved
from workbench.providers.batches import BatchApi, Outcomes
from workbench.store import CacheKey, OpenBatch, Replies
from workbench.util.formatting import counted
from workbench.util.secrets import Secrets
from workbench.util.values import Json, shorten

_FIRST_LOOK = 0.1  # seconds between looks at a batch
_LONGEST_LOOK = 60.0
PATIENCE = 900.0  # seconds of a service's trouble to sit out while waiting, for each retry allowed
_MOST_TOO_LARGE = 3  # single requests in a row that the queue refuses


class Batching:
    """Gets one model's replies through batches.

    A batch is in the store before it is sent, so no crash can lead to paying for it twice. It is
    known there by its `mark`, an id of our own, since the service's id may be lost on the way.
    """

    def __init__(
        self,
        job: Job,
        api: BatchApi,
        *,
        request_of: Callable[[CacheKey], Request],
        arrived: Callable[[CacheKey, Sample | CallError], Awaitable[None]],
    ) -> None:
        self._job = job
        self._api = api
        self._request_of = request_of
        self._arrived = arrived
        self._model = model = api.provider.model
        self._client = job.clients.of(model, here=True)
        self._sharing = job.clients.sharing(model)
        self._batches = self._sharing.batches
        self._lookup = BatchLookup(api, self._client, self._batches)
        self._wanted: dict[CacheKey, None] = {}
        self._reserved: dict[CacheKey, Reserved] = {}
        self._own: set[str] = set()  # the marks of the batches that this run sent
        self._unsettled: set[str] = set()  # those of them that it has not collected
        self._met: set[str] = set()  # the marks of other runs' batches that it knows of
        self._room: int | None = None  # requests to queue at once, if the queue has been full
        self._too_large = 0  # single requests in a row that the queue has refused

    async def fill(self, cache_keys: list[CacheKey]) -> list[CacheKey]:
        """Get what batches can give, and return the keys left to call. Raises Cancelled."""
        self._wanted = dict.fromkeys(cache_keys)
        settings = self._job.settings
        if not (settings.batch or self._others()):
            return cache_keys
        self._api.provider.check_access()  # which, on Dask, only the workers have needed so far
        try:
            with self._job.cancellation.on_trouble(self._model.place):
                await self._client.open()
                await self._api.provider.load_sdk()
                async with self._sharing.turn():  # so that none is only half sent
                    earlier = self._newly_met()
                if settings.batch:
                    await self._send_and_wait(earlier)
                else:
                    await self._collect_only(earlier)
        except CallError as error:
            self._stop(f"the batch API failed ({error}). Run again to collect what was sent")
        return list(self._wanted)

    async def _collect_only(self, earlier: list[OpenBatch]) -> None:
        """Without --batch, take the batches that have ended, and never pay again for the others."""
        under_way = await self._collect(earlier)
        if under_way and not self._job.settings.fresh:
            self._stop(
                f"some of these calls are in {_name(under_way[0])}, which is under "
                "way. Pass --batch to wait for it, or --fresh to pay for them again"
            )

    async def _send_and_wait(self, earlier: list[OpenBatch]) -> None:
        under_way = await self._collect_patiently(earlier)
        while self._wanted:
            async with self._sharing.turn():
                under_way += self._newly_met()
                stored = self._stored()
                in_batches = {key for batch in under_way for key in batch.items}
                unsent = [key for key in self._wanted if not (key in stored or key in in_batches)]
                unsent = unsent[: self._room]
                for items in self._parts(await self._affordable(unsent, bool(under_way))):
                    under_way += await self._send(items)
            for cache_key, sample in stored.items():
                await self._deliver(cache_key, sample)
            pause = _FIRST_LOOK
            while under_way:
                self._job.progress.step = self._waiting_for(under_way)
                await self._sleep(pause)
                under_way = await self._collect_patiently(under_way)
                pause = min(pause * 1.3, _LONGEST_LOOK)

    def _waiting_for(self, under_way: list[OpenBatch]) -> str:
        if any(reserved.is_overdraft for reserved in self._reserved.values()):
            return "Waiting for a batch of one call (set `max_tokens` to fit more under the cap):"
        return f"Waiting for {counted(len(under_way), 'batch job')}:"

    def _others(self) -> list[OpenBatch]:
        """The open batches that hold calls which this run wants."""
        wanted = self._wanted.keys()
        return [batch for batch in self._batches.open() if not wanted.isdisjoint(batch.items)]

    def _newly_met(self) -> list[OpenBatch]:
        """Those of them that other runs sent, and that this one has not seen before."""
        found = [batch for batch in self._others() if batch.mark not in self._met | self._own]
        self._met |= {batch.mark for batch in found}
        return found

    def _stored(self) -> dict[CacheKey, Sample]:
        """What other runs have got meanwhile."""
        if not self._job.database.is_shared:
            return {}
        return self._job.freshness.stored(self._wanted)

    async def _affordable(self, cache_keys: list[CacheKey], can_wait: bool) -> dict[CacheKey, Json]:
        """The items to send now. Under a cap, as many as fit if each costs the most that it can."""
        spending = self._job.spending
        items: dict[CacheKey, Json] = {}
        for cache_key in cache_keys:
            request = self._request_of(cache_key)
            try:
                item = self._api.item(item_id(cache_key), request)
            except CallError as error:
                await self._deliver(cache_key, error)
                continue
            if spending.cap is not None:
                reserved = spending.reserve(self._api.provider, request)
                if reserved is None and (items or can_wait):
                    break
                if reserved is None:
                    reserved = await spending.overdraw(self._api.provider, request)
                self._reserved[cache_key] = reserved
            items[cache_key] = item
        return items

    def _parts(self, items: dict[CacheKey, Json]) -> Iterator[dict[CacheKey, Json]]:
        """The items, split into batches that the service will take."""
        part: dict[CacheKey, Json] = {}
        size = 0
        for cache_key, item in items.items():
            own = len(json.dumps(item)) + 1
            if part and (len(part) == self._api.most_requests or size + own > self._api.most_bytes):
                yield part
                part = {}
                size = 0
            part[cache_key] = item
            size = size + own
        if part:
            yield part

    async def _send(self, items: dict[CacheKey, Json]) -> list[OpenBatch]:
        if self._job.cancellation.reason is not None:
            raise Cancelled
        schemas = {
            cache_key: self._request_of(cache_key).params.get("schema") for cache_key in items
        }
        batch = OpenBatch(mark=uuid.uuid4().hex, created=time.time(), id=None, items=schemas)
        tried = False

        async def create() -> str | None:
            nonlocal tried
            if tried and await self._lookup.candidates(batch):
                return None
            tried = True
            return await self._api.create(list(items.values()), batch.mark)

        self._batches.put(batch)
        try:
            batch = batch._replace(id=await self._lookup.ask(create))
        except TransientError:
            raise  # it may have started all the same, so the next run looks for it
        except CallError as error:
            self._batches.remove(batch)
            await self._lookup.tidy(self._api.uploaded(batch.mark))
            if isinstance(error, NotFound):
                raise Refused(
                    f"{self._model} has no batch API at this address. Run without --batch."
                ) from None
            if isinstance(error, Refused | OutOfCredit):
                raise
            for cache_key in items:
                await self._deliver(cache_key, CallError(f"its batch was refused: {error}"))
            return []
        self._batches.put(batch)
        self._own.add(batch.mark)
        self._unsettled.add(batch.mark)
        self._job.progress.calls += len(items)
        return [batch]

    async def _collect_patiently(self, batches: list[OpenBatch]) -> list[OpenBatch]:
        """As `_collect`, but it sits out an outage of the service."""
        give_up = time.monotonic() + PATIENCE * self._job.settings.retries
        pause = _FIRST_LOOK
        while True:
            try:
                return await self._collect(batches)
            except TransientError as error:
                if time.monotonic() >= give_up:
                    raise
                pause = min(2 * pause, _LONGEST_LOOK)
                self._job.progress.wait(str(error), pause)
            await self._sleep(pause)

    async def _collect(self, batches: list[OpenBatch]) -> list[OpenBatch]:
        """Store the batches that have ended, and return the others."""
        under_way = []
        for batch in batches:
            if await self._is_collected(batch):
                continue
            try:
                batch, outcomes = await self._lookup.look_at(batch)
            except NotFound:
                if await self._is_collected(batch):
                    continue
                if self._job.settings.fresh and batch.mark not in self._own:
                    continue
                self._stop(
                    f"the service does not know {_name(batch)}, which holds some of these calls. "
                    "Use a key of the project that sent it, or --fresh to pay for them again"
                )
            if outcomes is None:
                under_way.append(batch)
            else:
                await self._take(batch, outcomes)
                await self._lookup.tidy(outcomes.files)
        return under_way

    async def _is_collected(self, batch: OpenBatch) -> bool:
        """Whether another run has collected a batch. If so, its replies come from the store."""
        if batch.mark in self._batches.marks():
            return False
        stored = self._stored()
        is_own = batch.mark in self._unsettled
        self._unsettled.discard(batch.mark)
        for cache_key in [cache_key for cache_key in batch.items if cache_key in self._wanted]:
            if cache_key in stored and is_own:
                self._pay(cache_key, stored[cache_key].reply)
                await self._deliver(cache_key, replace(stored[cache_key], cached=False))
            elif cache_key in stored or is_own:
                await self._deliver(
                    cache_key, stored.get(cache_key) or CallError(f"no result from {batch.id}")
                )
        return True

    async def _take(self, batch: OpenBatch, outcomes: Outcomes) -> None:
        """Store a batch that has ended, and deliver its results.

        What an earlier run's batch lacks is no error of this run's, which asks for it again.
        """
        store = partial(self._store, secrets=Secrets())
        is_own = batch.mark in self._own
        with self._job.database.transaction():
            is_open = batch.mark in self._batches.marks()
            results = {}
            if is_open:
                results = {key: store(key, batch, outcomes) for key in batch.items}
            self._batches.close(batch)
        if not is_open:
            await self._is_collected(batch)
            return
        self._unsettled.discard(batch.mark)
        if outcomes.never_ran and is_own:
            self._job.progress.calls -= len(batch.items)
        if outcomes.queue_full and len(results) == 1:
            self._too_large += 1
        else:
            self._too_large = 0
        if outcomes.queue_full:
            self._room = max(len(results) // 2, 1)
        asks_again = not is_own or (outcomes.never_ran and not self._too_large)
        self._release(batch.items)
        for cache_key, result in results.items():
            if cache_key in self._wanted and (isinstance(result, Sample) or not asks_again):
                await self._deliver(cache_key, result)
        if self._too_large >= _MOST_TOO_LARGE:
            self._stop(f"the service's batch queue is full: the last batch {outcomes.ending}")

    def _store(
        self, cache_key: CacheKey, batch: OpenBatch, outcomes: Outcomes, *, secrets: Secrets
    ) -> Sample | CallError:
        provider = self._api.provider
        name = item_id(cache_key)
        if name not in outcomes.answers:
            why = outcomes.errors.get(name) or f"the batch {outcomes.ending}"
            return CallError(shorten(provider.scrub(f"no result from {batch.id}: {why}"), 400))
        try:
            reply = usable(
                provider.checked(outcomes.answers[name], batch.items[cache_key], batched=True)
            )
        except CallError as error:
            if error.paid is not None:
                self._pay(cache_key, error.paid)
            return error
        self._pay(cache_key, reply)
        texts_sent: Callable[[], list[str]] = list  # another run's request is not known
        if cache_key in self._wanted:
            texts_sent = self._request_of(cache_key).texts
        reply = scrubbed(reply, texts_sent, secrets)
        return Sample(reply, Replies(self._job.database).add(cache_key, reply))

    def _pay(self, cache_key: CacheKey, reply: Reply) -> None:
        cost = self._model.priced(reply).cost
        self._job.progress.pay(cost, judging=False)
        if (reserved := self._reserved.pop(cache_key, None)) is not None:
            self._job.spending.settle(reserved, reserved.dollars if cost is None else cost)

    def _release(self, cache_keys: Iterable[CacheKey]) -> None:
        for cache_key in cache_keys:
            if (reserved := self._reserved.pop(cache_key, None)) is not None:
                self._job.spending.settle(reserved, 0)

    async def _deliver(self, cache_key: CacheKey, result: Sample | CallError) -> None:
        del self._wanted[cache_key]
        self._release([cache_key])
        await self._arrived(cache_key, result)

    async def _sleep(self, seconds: float) -> None:
        with self._job.cancellation.waiting():
            await anyio.sleep(seconds)

    def _stop(self, reason: str) -> NoReturn:
        self._job.cancellation.trigger(reason)
        raise Cancelled


def _name(batch: OpenBatch) -> str:
    return f"the batch {batch.id}" if batch.id else "a batch"
