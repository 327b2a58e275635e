"""Taking turns with other runs on the same store, so that only one pays for a call."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio

from workbench.core.values import digest
from workbench.engine.halt import Halt
from workbench.engine.progress import Progress
from workbench.engine.settings import Settings
from workbench.providers.base import CallError, Provider
from workbench.store import Batches, Claim, Database, Slot

_PAUSE = 0.02  # seconds between looks at another's claim


class Sharing:
    """Of one model's calls."""

    def __init__(
        self,
        provider: Provider,
        database: Database,
        settings: Settings,
        halt: Halt,
        progress: Progress,
    ) -> None:
        key = digest([provider.model.provider, provider.model.name, provider.endpoint])
        self.batches, self._all = Batches(database, key), Claim.on_all(database.path.parent, key)
        self._halt, self._progress, self._fresh = halt, progress, settings.fresh
        self._patience = settings.timeout * (settings.retries + 1)
        self._batched: tuple[set[str], set[Slot]] = set(), set()  # open marks, and their slots

    @asynccontextmanager
    async def turn(self, slot: Slot | None = None) -> AsyncIterator[None]:
        """Inside, nobody else asks for this slot or, with none, for any."""
        claim = self._all if slot is None else self._all.on(slot)
        if not claim.take():
            await self._wait_for(claim)
        try:
            yield
        finally:
            claim.release()

    def is_batched(self, slot: Slot) -> bool:
        """Whether its reply is on the way in a batch, and will do."""
        if (marks := self.batches.marks()) != self._batched[0]:
            self._batched = marks, {each for batch in self.batches.open() for each in batch.items}
        return slot in self._batched[1] and not self._fresh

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
                with self._halt.waiting():
                    await anyio.sleep(_PAUSE)
        finally:
            self._progress.behind_others -= 1
