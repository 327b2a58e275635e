"""Sends calls through a service's batch API, and collects them, in this run or a later one."""

from __future__ import annotations

import json
import math
import time
import uuid
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

import anyio

from workbench.core.errors import Halted
from workbench.core.model import Reply, Request
from workbench.core.prices import BATCH_SHARE
from workbench.core.values import digest, shorten
from workbench.core.wording import counted
from workbench.engine.caller import Caller, priced
from workbench.engine.lane import usable
from workbench.providers.base import CallError, NotFound, OutOfCredit, Refused, TransientError
from workbench.providers.batches import BatchApi, Outcomes
from workbench.providers.http import Json
from workbench.store import Batches, OpenBatch, Replies, Sample, Slot

T = TypeVar("T")

_FIRST_LOOK, _LONGEST_LOOK = 0.1, 60.0  # seconds between looks at a batch
_CLOCK_SLACK = 300  # seconds by which the service's clock may be behind ours


class Batching:
    """A batch is in the store before it is sent, so no crash can lead to paying for it twice."""

    def __init__(
        self,
        caller: Caller,
        api: BatchApi,
        request_of: Callable[[Slot], Request],
        arrived: Callable[[Slot, Sample | CallError], Awaitable[None]],
    ) -> None:
        self._caller, self._api, self._request_of, self._arrived = caller, api, request_of, arrived
        self._model = model = api.provider.model
        self._lane = caller.lane(model)
        key = digest([model.provider, model.name, api.provider.endpoint])
        self._batches = Batches(caller.database, key)
        self._wanted: dict[Slot, None] = {}
        self._reserved: dict[Slot, float] = {}

    async def fill(self, slots: list[Slot]) -> list[Slot]:
        """Get what batches can give, and return the slots that are left to call. Raises Halted."""
        earlier = [sent for sent in self._batches.open() if not sent.items.keys().isdisjoint(slots)]
        if not ((batch := self._caller.settings.batch) or earlier):
            return slots
        self._wanted = dict.fromkeys(slots)
        try:
            with self._caller.ending_the_run(self._model.place):
                await self._lane.open()
                under_way = await self._collect(await self._identified(earlier), resumed=True)
                if batch:
                    await self._send_and_wait(under_way)
                elif under_way and not self._caller.settings.fresh:
                    self._stop(
                        f"some of these calls are in the batch {under_way[0].id}, which is under "
                        "way. Pass --batch to wait for it, or --fresh to pay for them again"
                    )
        except CallError as error:
            self._stop(f"the batch API failed ({error}). Run again to collect what was sent")
        return list(self._wanted)

    async def _send_and_wait(self, under_way: list[OpenBatch]) -> None:
        while self._wanted:
            sent = {slot for batch in under_way for slot in batch.items}
            unsent = [slot for slot in self._wanted if slot not in sent]
            for items in self._parts(await self._affordable(unsent, bool(under_way))):
                under_way += await self._send(items)
            pause = _FIRST_LOOK
            while under_way:
                self._caller.progress.step = f"Waiting for {counted(len(under_way), 'batch job')}:"
                with self._caller.halt.waiting():
                    await anyio.sleep(pause)
                under_way, pause = await self._collect(under_way), min(pause * 1.3, _LONGEST_LOOK)

    async def _affordable(self, slots: list[Slot], can_wait: bool) -> dict[Slot, Json]:
        """The items to send now. Under a cap, as many as fit if each costs the most that it can."""
        budget = self._caller.budget
        items: dict[Slot, Json] = {}
        for slot in slots:
            request = self._request_of(slot)
            try:
                item = self._api.item(_item_id(slot), request)
            except CallError as error:
                await self._deliver(slot, error)
                continue
            if budget is not None:
                if not budget.reserve(worst := self._caller.worst_cost(request) * BATCH_SHARE):
                    if items or can_wait:
                        break
                    budget.stop()
                self._reserved[slot] = worst
            items[slot] = item
        return items

    def _parts(self, items: dict[Slot, Json]) -> Iterator[dict[Slot, Json]]:
        part: dict[Slot, Json] = {}
        size = 0
        for slot, item in items.items():
            own = len(json.dumps(item)) + 1
            if part and (len(part) == self._api.most_requests or size + own > self._api.most_bytes):
                yield part
                part, size = {}, 0
            part[slot], size = item, size + own
        yield from filter(None, [part])

    async def _send(self, items: dict[Slot, Json]) -> list[OpenBatch]:
        if self._caller.halt.reason is not None:
            raise Halted
        schemas = {slot: self._request_of(slot).params.get("schema") for slot in items}
        batch, tried = OpenBatch(uuid.uuid4().hex, time.time(), None, schemas), False

        async def create() -> str:
            nonlocal tried
            if tried and (found := await self._find(batch)):
                return found
            tried = True
            return await self._api.create(list(items.values()), batch.mark)

        self._batches.put(batch)
        try:
            batch = batch._replace(id=await self._ask(create))
        except TransientError:
            raise  # it may have started all the same, so the next run looks for it
        except CallError as error:
            self._batches.remove(batch)
            if isinstance(error, NotFound):
                raise Refused(
                    f"{self._model} has no batch API there. Run without --batch."
                ) from None
            if isinstance(error, Refused | OutOfCredit):
                raise
            for slot in items:
                await self._deliver(slot, CallError(f"its batch was refused: {error}"))
            return []
        self._batches.put(batch)
        self._caller.progress.calls += len(items)
        return [batch]

    async def _identified(self, batches: list[OpenBatch]) -> list[OpenBatch]:
        """The batches with their ids, less those that never reached the service."""
        known = []
        for batch in batches:
            if batch.id is None:
                batch = batch._replace(id=await self._ask(partial(self._find, batch)))
                (self._batches.put if batch.id else self._batches.remove)(batch)
            if batch.id:
                known.append(batch)
        return known

    async def _find(self, batch: OpenBatch) -> str | None:
        found = await self._api.find(batch.mark, len(batch.items), batch.created - _CLOCK_SLACK)
        return next((each for each in found if each not in self._batches.ids()), None)

    async def _collect(self, batches: list[OpenBatch], resumed: bool = False) -> list[OpenBatch]:
        """Store the batches that have ended, and return the others.

        What a `resumed` batch lacks is no error of this run's, which asks for it again.
        """
        under_way = []
        for batch in batches:
            outcomes: Outcomes | None = Outcomes({}, {}, "is no longer kept by the service")
            with suppress(NotFound):
                outcomes = await self._ask(partial(self._api.outcomes, batch.id or ""))
            if outcomes is None:
                under_way.append(batch)
                continue
            with self._caller.database.transaction():
                results = {slot: self._store(slot, batch, outcomes) for slot in batch.items}
                self._batches.close(batch)
            for slot, result in results.items():
                if slot in self._wanted and (isinstance(result, Sample) or not resumed):
                    await self._deliver(slot, result)
        return under_way

    def _store(self, slot: Slot, batch: OpenBatch, outcomes: Outcomes) -> Sample | CallError:
        provider, item_id = self._api.provider, _item_id(slot)
        if item_id not in outcomes.answers:
            why = outcomes.errors.get(item_id) or f"the batch {outcomes.ending}"
            return CallError(shorten(provider.scrub(f"no result from {batch.id}: {why}"), 400))
        try:
            reply = _discounted(
                usable(provider.checked(outcomes.answers[item_id], batch.items[slot]))
            )
        except CallError as error:
            if error.paid is not None:
                self._pay(slot, _discounted(error.paid))
            return error
        self._pay(slot, reply)
        return Sample(reply, Replies(self._caller.database).add(slot, reply))

    def _pay(self, slot: Slot, reply: Reply) -> None:
        cost = priced(reply, self._model).cost
        self._caller.progress.pay(cost, judging=False)
        if self._caller.budget is not None and slot in self._reserved:
            worst = self._reserved.pop(slot)
            self._caller.budget.settle(worst, worst if cost is None else cost)

    async def _deliver(self, slot: Slot, result: Sample | CallError) -> None:
        del self._wanted[slot]
        if self._caller.budget is not None:
            self._caller.budget.settle(self._reserved.pop(slot, 0), 0)
        await self._arrived(slot, result)

    async def _ask(self, question: Callable[[], Awaitable[T]]) -> T:
        async def once() -> T:
            with self._api.provider.failures():
                return await question()

        return await self._lane.retrying(lambda: self._lane.in_time(once()))

    def _stop(self, reason: str) -> None:
        self._caller.halt.trigger(reason, math.inf)
        raise Halted


def _item_id(slot: Slot) -> str:
    return digest(slot)


def _discounted(reply: Reply) -> Reply:
    return replace(reply, batched=True, cost=reply.cost and reply.cost * BATCH_SHARE)
