"""Which stored replies are new enough to use."""

import time
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress

from workbench.core.errors import StoreError
from workbench.core.reply import Sample
from workbench.engine.run_scope import RunScope
from workbench.engine.served import ServedModels
from workbench.store import CacheKey, Database, Renewals, Replies
from workbench.store.renewals import HOURS
from workbench.util.values import digest


def later_calls_of(cell: object, repeat: int) -> CacheKey:
    """A key that stands for all the calls that follow a cell's first, which cannot be foreseen.

    No reply is ever stored under it, so its renewal stays. A conversation that a fresh run began
    is then never finished with turns from before that run.
    """
    return CacheKey(digest(["later calls", cell]), "", repeat)


class Freshness:
    """Finds the stored replies that a job may use.

    With --fresh, those are only the ones since its run began. The store notes each sample that
    such a run sets out to renew. So if it is stopped, the next fresh run takes up from there, and
    any other run makes the calls that it left.
    """

    def __init__(self, database: Database, fresh: bool, run_scope: RunScope) -> None:
        self._replies = Replies(database)
        self._renewals = Renewals(database, run_scope.token, run_scope.began)
        self._fresh = fresh
        self._run_scope = run_scope
        self._known = self._renewals.current()
        self._began = run_scope.began if fresh else 0.0  # or that of the run which this resumes
        self._owns = False
        self.started = time.time()
        self.served = ServedModels()

    def stored(
        self,
        cache_keys: Collection[CacheKey],
        bypass_cache: Collection[CacheKey] = (),
        not_before: float = 0.0,
    ) -> dict[CacheKey, Sample]:
        """The usable replies under these keys. For those in `bypass_cache`, only this job's."""
        found: dict[CacheKey, Sample] = {}
        for since, group in self._by_oldest_time(cache_keys, bypass_cache).items():
            newest = self._replies.newest(group, max(since, not_before))
            for cache_key in group:
                if sample := newest.get(cache_key):
                    found[cache_key] = sample
            self._began = min(self._began, since)
        if self.served.notes:
            return {
                cache_key: each
                for cache_key, each in found.items()
                if not self.served.is_stale(each)
            }
        return found

    def start_of(self, later_calls: CacheKey) -> float:
        """The time before which a cell's later calls are stale. See `later_calls_of`."""
        since = self._since(later_calls)
        self._began = min(self._began, since)
        return since

    @property
    def may_renew(self) -> bool:
        """Whether the run is fresh, or an earlier fresh run has left samples to renew."""
        return self._fresh or bool(self._known)

    def take_on(self, cache_keys: Collection[CacheKey]) -> None:
        """Note, before any call, the first samples that this work is to renew."""
        if not self.may_renew:
            return
        to_renew = {
            cache_key: self._since(cache_key)
            for cache_key in cache_keys
            if not cache_key.series and (self._fresh or cache_key in self._known)
        }
        if to_renew:
            self._renewals.take_on(to_renew)
            self._owns = True

    def end(self, finished: bool) -> None:
        """Note in the store how far the renewal has come."""
        if not self._owns:
            return
        with suppress(StoreError):  # which the run has met and reported already
            self._renewals.undo_if_untouched(self._known)
            if not finished:
                self._renewals.leave_unfinished()
            elif not self._run_scope.goes_on:
                self._renewals.finish()

    @property
    def notes(self) -> list[str]:
        if not self._fresh or self._began == self._run_scope.began:
            return self.served.notes
        began = time.strftime("%H:%M UTC", time.gmtime(self._began))
        return [
            f"This continues the fresh run that began at {began} and was stopped. "
            f"An unfinished run resumes for {HOURS} hours.",
            *self.served.notes,
        ]

    def _by_oldest_time(
        self, cache_keys: Collection[CacheKey], bypass_cache: Collection[CacheKey]
    ) -> Mapping[float, Collection[CacheKey]]:
        """Group keys by the time before which their replies are stale."""
        if not (self.may_renew or bypass_cache):
            return {0.0: cache_keys}
        groups: dict[float, list[CacheKey]] = defaultdict(list)
        for cache_key in cache_keys:
            since = self.started if cache_key in bypass_cache else self._since(cache_key)
            groups[since].append(cache_key)
        return groups

    def _since(self, cache_key: CacheKey) -> float:
        """The time before which a reply under this key is stale."""
        if cache_key.series:
            return self._began
        renewal = self._known.get(cache_key)
        if not self._fresh:
            return renewal.since if renewal else 0.0
        if renewal and renewal.unfinished and self._run_scope.resumes:
            return renewal.since
        return self._run_scope.began
