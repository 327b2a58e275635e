"""Which stored replies are new enough to use."""

import time
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress

from workbench.core.errors import StoreError
from workbench.core.values import digest
from workbench.engine.served import ServedModels
from workbench.engine.settings import Sitting
from workbench.store import Database, Renewals, Replies, Sample, Slot
from workbench.store.renewals import HOURS


def later_calls_of(cell: object, repeat: int) -> Slot:
    """A slot that stands for all the calls that follow a cell's first, which cannot be foreseen.

    No reply is ever stored in it, so its renewal stays. A conversation that a fresh run has begun
    is then never finished with turns from before that run.
    """
    return Slot(digest(["later calls", cell]), "", repeat)


class Freshness:
    """A fresh run takes up where an unfinished one stopped. Other runs finish it, too."""

    def __init__(self, database: Database, fresh: bool, sitting: Sitting) -> None:
        self._replies = Replies(database)
        self._renewals = Renewals(database, sitting.token, sitting.began)
        self._fresh, self._sitting = fresh, sitting
        self._known = self._renewals.current()
        self._began = sitting.began if fresh else 0.0  # or that of the run which this resumes
        self._owns, self.started = False, time.time()
        self.served = ServedModels()

    def stored(
        self, slots: Collection[Slot], afresh: Collection[Slot] = (), not_before: float = 0.0
    ) -> dict[Slot, Sample]:
        """For the slots in `afresh`, only what this job has got."""
        groups: dict[float, list[Slot]] = defaultdict(list)
        for slot in slots:
            groups[self.started if slot in afresh else self._since(slot)].append(slot)
        found: dict[Slot, Sample] = {}
        for since, group in groups.items():
            newest = self._replies.newest(group, max(since, not_before))
            found |= {slot: newest[slot] for slot in group if slot in newest}
            self._began = min(self._began, since)
        if self.served.notes:
            return {slot: each for slot, each in found.items() if not self.served.is_stale(each)}
        return found

    def start_of(self, later_calls: Slot) -> float:
        """The time before which a cell's later calls are stale. See `later_calls_of`."""
        since = self._since(later_calls)
        self._began = min(self._began, since)
        return since

    def take_on(self, slots: Collection[Slot]) -> None:
        """Note, before any call, the first samples that this work is to renew."""
        own = {
            slot: self._since(slot)
            for slot in (slots if self._fresh or self._known else ())
            if not slot.series and (self._fresh or slot in self._known)
        }
        if own:
            self._renewals.take_on(own)
            self._owns = True

    def end(self, finished: bool) -> None:
        if not self._owns:
            return
        with suppress(StoreError):  # which the run has met and reported already
            self._renewals.undo_if_untouched(self._known)
            if not finished:
                self._renewals.leave_unfinished()
            elif not self._sitting.goes_on:
                self._renewals.finish()

    @property
    def notes(self) -> list[str]:
        if not self._fresh or self._began == self._sitting.began:
            return self.served.notes
        began = time.strftime("%H:%M UTC", time.gmtime(self._began))
        return [
            f"This continues the fresh run that began at {began} and was stopped. "
            f"An unfinished run resumes for {HOURS} hours.",
            *self.served.notes,
        ]

    def _since(self, slot: Slot) -> float:
        if slot.series:
            return self._began
        renewal = self._known.get(slot)
        if not self._fresh:
            return renewal.since if renewal else 0.0
        resumes = renewal and renewal.unfinished and self._sitting.resumes
        return renewal.since if renewal and resumes else self._sitting.began
