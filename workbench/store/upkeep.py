"""Measuring the store, and pruning it."""

import json

from workbench.store.coverages import Coverages
from workbench.store.database import Database
from workbench.store.runs import Runs

_COUNTED = {
    "replies": "replies",
    "runs": "runs",
    "ratings": "ratings",
    "open_batches": "batches WHERE items IS NOT NULL",
}


def counts(database: Database) -> dict[str, int]:
    return {
        name: database.read(f"SELECT count(*) FROM {rows}")[0][0] for name, rows in _COUNTED.items()
    }


def prune(database: Database, before: float) -> None:
    """Delete older runs, except each suite's latest, and then whatever nothing refers to."""
    with database.transaction():
        database.write(
            "DELETE FROM runs WHERE created < ? "
            "AND rowid NOT IN (SELECT max(rowid) FROM runs GROUP BY suite, "
            "json_extract(about, '$.suite.file'))",
            (before,),
        )
        database.write(
            "DELETE FROM blobs WHERE hash NOT IN "
            "(SELECT cases FROM runs UNION SELECT cells FROM runs UNION SELECT replies FROM runs)"
        )
        database.write(
            "DELETE FROM replies WHERE created < ? AND id NOT IN (SELECT value FROM json_each(?))",
            (before, json.dumps(list(Runs(database).replies_in_use()))),
        )
        database.write(  # a renewal makes earlier replies stale, and those have gone
            "DELETE FROM renewals WHERE NOT EXISTS (SELECT 1 FROM replies) "
            "OR since <= (SELECT min(created) FROM replies)"
        )
        database.write("DELETE FROM run_files WHERE run NOT IN (SELECT id FROM runs)")
        database.write("DELETE FROM files WHERE hash NOT IN (SELECT hash FROM run_files)")
        database.write("DELETE FROM batches WHERE created < ? AND items IS NULL", (before,))
        Coverages(database).prune(before)
    database.write("VACUUM")
    database.read("PRAGMA wal_checkpoint(TRUNCATE)")
