"""The one way to a model's reply: from the store if it is there, and else by a call."""

from collections.abc import Callable
from contextlib import suppress

import anyio

from workbench.core.cell import Cell
from workbench.core.errors import Halted, WorkbenchError
from workbench.core.model import Model, Reply, Request
from workbench.core.values import digest
from workbench.engine.freshness import Freshness
from workbench.engine.halt import Halt
from workbench.engine.lanes import Lanes
from workbench.engine.spending import priced
from workbench.store import Database, Replies, Sample, Slot
from workbench.targets.base import Target

JUDGE_SERIES = "judge"
Vetting = Callable[[Reply], None]  # raises CallError for a reply that must not be stored


class Caller:
    """`token` names the sitting, within which replies that are not reusable are still reused."""

    def __init__(
        self, database: Database, lanes: Lanes, freshness: Freshness, halt: Halt, token: str
    ) -> None:
        self.frugal = False  # if set, `ask` gives only what is stored
        self.used: set[int] = set()  # the ids of the replies that it gave
        self._database, self._replies = database, Replies(database)
        self._lanes, self._freshness, self._halt, self._token = lanes, freshness, halt, token
        self._asking: dict[Slot, anyio.Event] = {}
        self._can_store = False

    def slot(self, request: Request, sample: int = 0, series: str = "") -> Slot:
        model, provider = request.model, self._lanes.of(request.model).provider
        params = sorted(request.params.items())
        key = digest([model.provider, model.name, provider.endpoint, request.messages, params])
        return Slot(key, series if provider.reusable else f"{self._token}{series}", sample)

    async def ask(
        self, request: Request, sample: int = 0, series: str = "", vet: Vetting | None = None
    ) -> Sample:
        """A stored reply, or else a new one. Of several tasks that ask at once, one calls."""
        slot = self.slot(request, sample, series)
        while (answered := self._asking.get(slot)) is not None:
            await answered.wait()
        found = self._freshness.stored([slot]).get(slot)
        if found is None:
            if self.frugal:
                raise Halted
            try:
                self.check_access(request.model)
            except WorkbenchError as error:
                self._halt.trigger(str(error), error=error)
                raise Halted from None
            self._asking[slot] = anyio.Event()
            try:
                found = await self.call(request, slot, vet)
            finally:
                self._asking.pop(slot).set()
        return found._replace(reply=self.use(found, request.model))

    def use(self, sample: Sample, model: Model | None) -> Reply:
        """Its reply at today's price, noted so that pruning keeps it with this work's run."""
        self.used.add(sample.id or 0)
        return priced(sample.reply, model) if model else sample.reply

    def check_access(self, model: Model) -> None:
        """Raise if the model cannot be called, or its reply could not be stored."""
        self._lanes.check_access(model)
        if not self._can_store:
            self._database.check_writable()
            self._can_store = True

    async def call(self, request: Request, slot: Slot, vet: Vetting | None = None) -> Sample:
        """Call the model and store its reply. Raises CallError, or Halted if the run stops."""
        model = request.model
        with self._halt.on_trouble(model.place):
            reply = await self._lanes.of(model).call(request, slot.series.endswith(JUDGE_SERIES))
        if vet is not None:
            vet(reply)
        with suppress(Halted), self._halt.on_trouble(model.place):
            return Sample(reply, self._replies.add(slot, reply))
        return Sample(reply)  # the store cannot take it, but this run's results still have it


class CellCalls:
    """A target's calls for one cell. `first` is the opening's reply, if that is at hand."""

    def __init__(
        self, caller: Caller, target: Target, cell: Cell, series: str, first: Sample | None
    ) -> None:
        self._caller, self._target, self._cell, self._series = caller, target, cell, series
        self.last = first

    async def opening(self) -> Reply:
        if self.last is None:
            request = self._target.opening(self._cell.case)
            assert request is not None
            return await self.ask(request)
        return self._caller.use(self.last, self._target.variant.model)

    async def ask(self, request: Request) -> Reply:
        self.last = await self._caller.ask(request, self._cell.repeat, self._series)
        return self.last.reply
