"""The one way to a model's reply: from the store if it is there, and else by a call."""

from __future__ import annotations

import math
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

import anyio

from workbench.core.errors import Halted, Place, StoreError, WorkbenchError, ungrouped
from workbench.core.model import Model, Reply, Request
from workbench.core.values import digest
from workbench.engine.cluster import MOST_TASKS, Cluster, ClusterLost, OnCluster
from workbench.engine.freshness import Freshness
from workbench.engine.halt import Halt
from workbench.engine.lane import Lane
from workbench.engine.progress import Progress
from workbench.engine.settings import Settings, Sitting
from workbench.engine.spending import Cap, Spending, priced
from workbench.providers import provider_for
from workbench.providers.base import OutOfCredit, Refused
from workbench.store import Database, Replies, Sample, Slot

T = TypeVar("T")

_GRACE = 2.0  # seconds for calls under way, once their replies could not be kept
_USUAL_WIDTH = 16
JUDGE_SERIES = "judge"

Check = Callable[[Reply], None]  # raises CallError for a reply that must not be stored


class Caller:
    """`width` is how many tasks it takes to keep a model or the graders busy."""

    def __init__(self, database: Database, settings: Settings, sitting: Sitting) -> None:
        self.database = database
        self.settings = settings
        self.progress = Progress()
        self.halt = Halt()
        self.frugal = False  # if set, `ask` gives only what is stored
        self.asked: set[int] = set()  # the ids of the replies that `ask` gave
        caps = [] if settings.max_cost is None else [Cap(settings.max_cost)]
        caps += [Cap(sitting.cap, sitting.spent)] if sitting.cap is not None else []
        cap = min(caps, key=lambda each: each.left, default=None)
        self.spending = Spending(cap, self.halt, self.progress)
        self.cluster = None if settings.dask is None else Cluster(settings.dask)
        self.width = settings.concurrency or (MOST_TASKS if self.cluster else _USUAL_WIDTH)
        self.freshness = Freshness(database, settings.fresh, sitting)
        self._sitting = sitting
        self._replies = Replies(database)
        self._lanes: dict[tuple[Model, bool], Lane] = {}
        self._asking: dict[Slot, anyio.Event] = {}
        self._can_store = False

    async def drive(self, work: Callable[[], Awaitable[T]]) -> T:
        """Do work that makes calls, then close the connections."""
        finished = False
        try:
            with ungrouped():
                result = await work()
            finished = self.halt.reason is None
        finally:
            self.freshness.end(finished)
            with anyio.CancelScope(shield=True):
                for lane in self._lanes.values():
                    await lane.close()
                if self.cluster is not None:
                    await self.cluster.close()
        if self.halt.error is not None:
            raise self.halt.error
        return result

    def stop(self, reason: str, grace: float) -> None:
        """The user's stop. Calls under way have `grace` seconds to be answered and stored."""
        self.halt.by_user = self.progress.stopping = True
        self.halt.trigger(reason, grace)

    def lane(self, model: Model, here: bool = False) -> Lane:
        """`here` keeps its calls off any cluster."""
        key = model, here and self.cluster is not None
        if (lane := self._lanes.get(key)) is None:
            provider = provider_for(model)
            if self.cluster and not here and not (self.settings.batch and provider.batches):
                provider = OnCluster(provider, self.cluster, self.settings.timeout)
            lane = Lane(provider, self.settings, self.halt, self.progress, self.spending)
            self._lanes[key] = lane
        if any(model.limits):
            lane.pace.obey(model.limits)
        return lane

    def slot(self, request: Request, sample: int = 0, series: str = "") -> Slot:
        model, provider = request.model, self.lane(request.model).provider
        params = sorted(request.params.items())
        key = digest([model.provider, model.name, provider.endpoint, request.messages, params])
        return Slot(key, series if provider.reusable else f"{self._sitting.token}{series}", sample)

    def stored(self, slots: Collection[Slot]) -> dict[Slot, Sample]:
        return self.freshness.stored(slots)

    async def ask(
        self, request: Request, sample: int = 0, series: str = "", check: Check | None = None
    ) -> Sample:
        """A stored reply, or else a new one. Of several tasks that ask at once, one calls."""
        slot = self.slot(request, sample, series)
        while (answered := self._asking.get(slot)) is not None:
            await answered.wait()
        found = self.stored([slot]).get(slot)
        if found is None:
            if self.frugal:
                raise Halted
            self._check_access(request.model)
            self._asking[slot] = anyio.Event()
            try:
                found = await self.call(request, slot, check)
            finally:
                self._asking.pop(slot).set()
        self.asked.add(found.id or 0)
        return found._replace(reply=priced(found.reply, request.model))

    def check_access(self, model: Model) -> None:
        """Raise if a call would lack its key, the price that a cap needs, or room in the store."""
        provider = self.lane(model).provider
        provider.check_access()
        if self.spending.cap is not None and provider.quote(1, 1) is None:
            raise model.place.error(
                f"a cost cap needs the price of {model}, which is not known. Give it in dollars "
                f'per million tokens: {{id: "{model}", price: {{input: 2.5, output: 15}}}}.'
            )
        if not self._can_store:
            self.database.check_writable()
            self._can_store = True

    def _check_access(self, model: Model) -> None:
        try:
            self.check_access(model)
        except WorkbenchError as error:
            self.halt.trigger(str(error), error=error)
            raise Halted from None

    @contextmanager
    def ending_the_run(self, place: Place) -> Iterator[None]:
        """Turn a failure after which no other call can work into a halt."""
        try:
            yield
        except Refused as refusal:
            self.halt.trigger(str(refusal), error=place.error(str(refusal)))
            raise Halted from None
        except (OutOfCredit, ClusterLost, StoreError) as trouble:
            grace = math.inf if isinstance(trouble, OutOfCredit) else _GRACE
            self.halt.trigger(str(trouble).removesuffix("."), grace)
            raise Halted from None

    async def call(self, request: Request, slot: Slot, check: Check | None = None) -> Sample:
        """Call the model and store its reply. Raises CallError, or Halted if the run stops."""
        model = request.model
        with self.ending_the_run(model.place):
            reply = await self.lane(model).call(request, slot.series.endswith(JUDGE_SERIES))
        if check is not None:
            check(reply)
        with suppress(Halted), self.ending_the_run(model.place):
            return Sample(reply, self._replies.add(slot, reply))
        return Sample(reply)  # the store cannot take it, but this run's results still have it
