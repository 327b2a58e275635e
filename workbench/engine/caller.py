"""The one way to a model's reply: from the store if it is there, and else by a call."""

from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import anyio

from workbench.core.errors import Halted, WorkbenchError
from workbench.core.model import Model, Reply, Request
from workbench.core.values import digest
from workbench.engine.freshness import Freshness
from workbench.engine.halt import Halt
from workbench.engine.lanes import Lanes
from workbench.engine.spending import priced
from workbench.store import Database, Replies, Sample, Slot

JUDGE_SERIES = "judge"
_IN_A_BATCH = "another run has sent some of these calls in a batch. Pass --batch to wait for it"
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
        params = sorted(provider.sent_params(request.params).items())
        messages = [turn.as_json(to_hash=True) for turn in request.messages]
        parts = [model.provider, model.name, provider.endpoint, messages, params, *model.headers]
        key = digest([*parts, provider.routing] if provider.routing else parts)
        return Slot(
            key,
            series if provider.reusable and model.reusable else f"{self._token}{series}",
            sample,
        )

    async def ask(
        self, request: Request, sample: int = 0, series: str = "", vet: Vetting | None = None
    ) -> Sample:
        """A stored reply, or else a new one. Of several tasks that ask at once, one calls."""
        slot = self.slot(request, sample, series)
        while (answered := self._asking.get(slot)) is not None:
            await answered.wait()
        if (found := self._stored(request, slot)) is None:
            if self.frugal:
                raise Halted
            try:
                self.check_access(request.model)
                self._lanes.check_files(request)
            except WorkbenchError as error:
                self._halt.trigger(str(error), error=error)
                raise Halted from None
            self._asking[slot] = anyio.Event()
            try:
                found = await self.call(request, slot, vet)
            finally:
                self._asking.pop(slot).set()
        return found._replace(reply=self.use(found, request.model))

    def follow_ups(
        self, series: str, sample: int, not_before: float
    ) -> Callable[[Request], Awaitable[Sample]]:
        """Asks for one cell's calls after its opening. The same request again is a new sample."""
        times: Counter[str] = Counter()

        async def ask(request: Request) -> Sample:
            request = replace(request, not_before=not_before)
            provider = self._lanes.of(request.model).provider
            if provider.deterministic(request.params):
                return await self.ask(request, 0, "+1")
            times[key := self.slot(request).key] += 1
            return await self.ask(request, sample, f"{series}+{times[key]}")

        return ask

    def use(self, sample: Sample, model: Model | None) -> Reply:
        """Its reply at today's price, noted so that pruning keeps it with this work's run."""
        self.used.add(sample.id or 0)
        if model is None:
            return sample.reply
        self._freshness.served.note(model, sample)
        return priced(sample.reply, model)

    def check_access(self, model: Model) -> None:
        """Raise if the model cannot be called, or its reply could not be stored."""
        self._lanes.check_access(model)
        if not self._can_store:
            self._database.check_writable()
            self._can_store = True

    async def call(self, request: Request, slot: Slot, vet: Vetting | None = None) -> Sample:
        """Call the model and store its reply, unless another run does that first.

        Raises CallError, or Halted if the run stops.
        """
        if slot.series.startswith(self._token):  # which no other run can want
            return await self._pay_for(request, slot, vet)
        sharing = self._lanes.sharing(request.model)
        with self._halt.on_trouble(request.model.place):
            async with sharing.turn(slot):
                if self._database.is_shared:
                    if (found := self._stored(request, slot)) is not None:
                        return found
                    if sharing.is_batched(slot):
                        self._halt.trigger(_IN_A_BATCH)
                        raise Halted
                return await self._pay_for(request, slot, vet)

    def _stored(self, request: Request, slot: Slot) -> Sample | None:
        afresh = [slot] if request.afresh else []
        return self._freshness.stored([slot], afresh, request.not_before).get(slot)

    async def _pay_for(self, request: Request, slot: Slot, vet: Vetting | None) -> Sample:
        model = request.model
        if request.asked is not None:
            series = slot.series.removeprefix(self._token)
            own = self.follow_ups(series, slot.sample, request.not_before)
            request = replace(request, ask=partial(_reply_of, own))
        with self._halt.on_trouble(model.place):
            reply = await self._lanes.of(model).call(request, slot.series.endswith(JUDGE_SERIES))
        if vet is not None:
            vet(reply)
        with suppress(Halted), self._halt.on_trouble(model.place):
            return Sample(reply, self._replies.add(slot, reply))
        return Sample(reply)  # the store cannot take it, but this run's results still have it


async def _reply_of(ask: Callable[[Request], Awaitable[Sample]], request: Request) -> Reply:
    return (await ask(request)).reply
