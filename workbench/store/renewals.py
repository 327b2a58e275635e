"""The samples that a fresh run set out to renew. They let it resume, and keep old replies out."""

import json
import time
from collections.abc import Mapping
from typing import NamedTuple

from workbench.store.database import Database
from workbench.store.replies import Slot

HOURS = 12  # less than a day, so that each night's report samples afresh

_RENEWED = (
    "EXISTS (SELECT 1 FROM replies WHERE key = renewals.key AND series = '' "
    "AND sample = renewals.sample AND created >= since)"
)


class Renewal(NamedTuple):
    since: float  # replies from before this time are stale
    unfinished: bool


class Renewals:
    """`owner` names the work that is now renewing samples, and `began` is its start."""

    def __init__(self, database: Database, owner: str, began: float) -> None:
        self._database, self._owner, self._began = database, owner, began

    def current(self) -> dict[Slot, Renewal]:
        rows = self._database.read(
            "SELECT key, sample, since, owner FROM renewals WHERE since > ?", (_expiry(),)
        )
        return {
            Slot(key, "", n): Renewal(since, owner is not None) for key, n, since, owner in rows
        }

    def take_on(self, slots: Mapping[Slot, float]) -> None:
        rows = json.dumps([(slot.key, slot.sample, since) for slot, since in slots.items()])
        with self._database.transaction():
            self._database.write("DELETE FROM renewals WHERE since <= ?", (_expiry(),))
            self._database.write(
                "REPLACE INTO renewals SELECT json_extract(value, '$[0]'), "
                "json_extract(value, '$[1]'), json_extract(value, '$[2]'), ? FROM json_each(?)",
                (self._owner, rows),
            )

    def finish(self) -> None:
        """The next fresh run starts anew. A sample that met an error stays stale."""
        with self._database.transaction():
            self._forget_if_untouched()
            self._database.write(
                f"DELETE FROM renewals WHERE owner = ? AND {_RENEWED}", (self._owner,)
            )
            self._database.write("UPDATE renewals SET owner = NULL WHERE owner = ?", (self._owner,))

    def leave_unfinished(self) -> None:
        with self._database.transaction():
            self._forget_if_untouched()
            self._database.write("UPDATE renewals SET owner = '' WHERE owner = ?", (self._owner,))

    def _forget_if_untouched(self) -> None:
        """A run that got no reply at all leaves no mix of old and new behind."""
        self._database.write(
            "DELETE FROM renewals WHERE owner = ?1 AND since = ?2 AND NOT EXISTS "
            f"(SELECT 1 FROM renewals WHERE since = ?2 AND {_RENEWED})",
            (self._owner, self._began),
        )


def _expiry() -> float:
    return time.time() - HOURS * 3600
