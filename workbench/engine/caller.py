"""The one way to a reply: from the store if it is there, and else by a call."""

from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import anyio

from workbench.backends.app import AnyRequest, AppRequest, Callee, NotStored, callee_of
from workbench.backends.base import Backend
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.model import Model, Request
from workbench.core.reply import Reply, Sample
from workbench.engine.cancellation import Cancellation
from workbench.engine.changing_prompts import ChangingPrompts
from workbench.engine.clients import Clients
from workbench.engine.freshness import Freshness
from workbench.store import CacheKey, Database, Replies

JUDGE_SERIES = "judge"
_IN_A_BATCH = "another run has sent some of these calls in a batch. Pass --batch to wait for it"
Vetting = Callable[[Reply], None]  # raises CallError for a reply that must not be stored


class Caller:
    """Gets a job's replies, and stores each new one as it arrives.

    `token` names the run. A reply that no later run may reuse is stored in a series of that name.
    """

    def __init__(
        self,
        database: Database,
        clients: Clients,
        freshness: Freshness,
        cancellation: Cancellation,
        token: str,
    ) -> None:
        self.cache_only = False  # if set, `ask` gives only what is stored
        self.used: set[int] = set()  # the ids of the replies that it gave
        self._database = database
        self._replies = Replies(database)
        self.changing_prompts = ChangingPrompts(self._replies)
        self._clients = clients
        self._freshness = freshness
        self._cancellation = cancellation
        self._token = token
        self._under_way: dict[CacheKey, anyio.Event] = {}
        self._can_store = False

    def cache_key(self, request: AnyRequest, sample: int = 0, series: str = "") -> CacheKey:
        backend = self._clients.of_callee(callee_of(request)).backend
        return CacheKey(backend.request_hash(request), self.series_for(backend, series), sample)

    def series_for(self, backend: Backend[Any], series: str) -> str:
        """The series in which a backend's replies are stored, where this one is asked for."""
        return series if backend.reusable else self._token + series

    async def ask(
        self, request: AnyRequest, sample: int = 0, series: str = "", vet: Vetting | None = None
    ) -> Sample:
        """A stored reply, or else a new one. Of several tasks that ask at once, one calls."""
        cache_key = self.cache_key(request, sample, series)
        while (answered := self._under_way.get(cache_key)) is not None:
            await answered.wait()
        found = self._stored(request, cache_key)
        if found is None:
            self._check_can_call(request)
            self._under_way[cache_key] = anyio.Event()
            try:
                found = await self.call(request, cache_key, vet)
            finally:
                self._under_way.pop(cache_key).set()
        return self.use(found, callee_of(request))

    def follow_ups(
        self, series: str, sample: int, not_before: float
    ) -> Callable[[AnyRequest], Awaitable[Sample]]:
        """Asks for one cell's calls after its first. The same request again is a new sample."""
        times: Counter[str] = Counter()

        async def ask(request: AnyRequest) -> Sample:
            request = replace(request, not_before=max(not_before, request.not_before))
            if self._is_deterministic(request):
                return await self.ask(request, 0, "+1")
            request_hash = self.cache_key(request).request_hash
            times[request_hash] += 1
            return await self.ask(request, sample, f"{series}+{times[request_hash]}")

        return ask

    def use(self, sample: Sample, callee: Callee) -> Sample:
        """The sample at today's price, noted so that pruning keeps it with this work's run."""
        self.used.add(sample.id or 0)
        if not isinstance(callee, Model):
            return sample
        self._freshness.served.note(callee, sample)
        if callee.price is None:
            return sample
        reply = callee.priced(sample.reply)
        return Sample(reply, sample.id, sample.cached, sample.created, sample.app_details)

    def check_access(self, callee: Callee) -> None:
        """Raise if the model or app cannot be called, or its reply could not be stored."""
        self._clients.check_access(callee)
        if not self._can_store:
            self._database.check_writable()
            self._can_store = True

    async def call(
        self, request: AnyRequest, cache_key: CacheKey, vet: Vetting | None = None
    ) -> Sample:
        """Make the call and store its reply, unless another run does that first.

        Raises CallError, or Cancelled if the run stops.
        """
        if cache_key.series.startswith(self._token):  # which no other run can want
            return await self._call_and_store(request, cache_key, vet)
        callee = callee_of(request)
        sharing = self._clients.sharing(callee)
        with self._cancellation.on_trouble(callee.place):
            async with sharing.turn(cache_key):
                if self._database.is_shared:
                    if (found := self._stored(request, cache_key)) is not None:
                        return found
                    if sharing.is_batched(cache_key):
                        self._cancellation.trigger(_IN_A_BATCH)
                        raise Cancelled
                return await self._call_and_store(request, cache_key, vet)

    def _check_can_call(self, request: AnyRequest) -> None:
        """Raise Cancelled if the call is not to be made. Bad input stops the whole run."""
        if self.cache_only:
            raise Cancelled
        if isinstance(request, AppRequest) and request.only_stored:
            raise NotStored
        try:
            self.check_access(callee_of(request))
            self._clients.check_files(request)
        except WorkbenchError as error:
            self._cancellation.trigger(str(error), error=error)
            raise Cancelled from None

    def _is_deterministic(self, request: AnyRequest) -> bool:
        if not isinstance(request, Request):
            return False
        return self._clients.of(request.model).provider.deterministic(request.params)

    def _stored(self, request: AnyRequest, cache_key: CacheKey) -> Sample | None:
        bypassed = [cache_key] if isinstance(request, AppRequest) and request.bypass_cache else []
        return self._freshness.stored([cache_key], bypassed, request.not_before).get(cache_key)

    async def _call_and_store(
        self, request: AnyRequest, cache_key: CacheKey, vet: Vetting | None
    ) -> Sample:
        place = callee_of(request).place
        with self._cancellation.on_trouble(place):
            answer = await self._answer(request, cache_key)
        if vet is not None:
            vet(answer.reply)
        with suppress(Cancelled), self._cancellation.on_trouble(place):
            row_id = self._replies.add(cache_key, answer.reply, answer.app_details)
            return Sample(answer.reply, row_id, app_details=answer.app_details)
        return answer  # the store cannot take it, but this run's results still have it

    async def _answer(self, request: AnyRequest, cache_key: CacheKey) -> Sample:
        if isinstance(request, Request):
            is_judging = cache_key.series.endswith(JUDGE_SERIES)
            return Sample(await self._clients.of(request.model).call(request, is_judging))
        series = cache_key.series.removeprefix(self._token)
        new_ask = partial(self.follow_ups, series, cache_key.sample, request.not_before)
        answer = await self._clients.of_app(request.app).call(request, new_ask)
        self.changing_prompts.look_at(request, answer)
        return answer
