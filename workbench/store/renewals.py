"""The samples that a fresh run set out to renew. They let it resume, and keep old replies out."""

import json
import time
from collections.abc import Mapping
from typing import NamedTuple

from workbench.store.database import Database
from workbench.store.replies import CacheKey

HOURS = 12  # for which a fresh run resumes: less than a day, so that each night samples afresh

_RENEWED = (
    "EXISTS (SELECT 1 FROM replies WHERE key = renewals.key AND series = '' "
    "AND sample = renewals.sample AND created >= since)"
)


class Renewal(NamedTuple):
    """A sample that a fresh run set out to take again."""

    since: float  # replies from before this time are stale
    unfinished: bool  # another fresh run would continue the one that began then


class Renewals:
    """The store's table of renewals. `owner` names the work that renews now, since `began`.

    A renewal is kept until its key has a newer reply, however long that takes.
    """

    def __init__(self, database: Database, owner: str, began: float) -> None:
        self._database = database
        self._owner = owner
        self._began = began

    def current(self) -> dict[CacheKey, Renewal]:
        rows = self._database.read("SELECT key, sample, since, owner FROM renewals")
        resumes_from = time.time() - HOURS * 3600
        return {
            CacheKey(key, "", sample): Renewal(since, owner is not None and since > resumes_from)
            for key, sample, since, owner in rows
        }

    def take_on(self, cache_keys: Mapping[CacheKey, float]) -> None:
        self._write("REPLACE", cache_keys, self._owner)

    def finish(self) -> None:
        """The next fresh run starts anew. A sample that met an error stays stale."""
        with self._database.transaction():
            self._database.write(
                f"DELETE FROM renewals WHERE owner = ? AND {_RENEWED}", (self._owner,)
            )
            self._database.write("UPDATE renewals SET owner = NULL WHERE owner = ?", (self._owner,))

    def leave_unfinished(self) -> None:
        self._database.write("UPDATE renewals SET owner = '' WHERE owner = ?", (self._owner,))

    def undo_if_untouched(self, earlier: Mapping[CacheKey, Renewal]) -> None:
        """A run that got no reply leaves no mix of old and new, so the `earlier` renewals stand."""
        with self._database.transaction():
            newest = self._database.read("SELECT created FROM replies ORDER BY id DESC LIMIT 1")
            if newest and newest[0][0] >= self._began:
                return
            self._database.write(
                "DELETE FROM renewals WHERE owner = ? AND since = ?", (self._owner, self._began)
            )
            since = {
                cache_key: each.since
                for cache_key, each in earlier.items()
                if each.since < self._began
            }
            self._write("INSERT OR IGNORE", since, None)

    def _write(self, verb: str, cache_keys: Mapping[CacheKey, float], owner: str | None) -> None:
        rows = json.dumps(
            [
                (cache_key.request_hash, cache_key.sample, since)
                for cache_key, since in cache_keys.items()
            ]
        )
        self._database.write(
            f"{verb} INTO renewals SELECT json_extract(value, '$[0]'), "
            "json_extract(value, '$[1]'), json_extract(value, '$[2]'), ? FROM json_each(?)",
            (owner, rows),
        )
