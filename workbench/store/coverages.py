"""The finished coverage of each prompt version."""

import json
import time
from dataclasses import asdict

from workbench.core.coverage import CoverageRecord, CoveredLine
from workbench.store.database import Database
from workbench.store.migrations import COVERAGES_TABLE


class Coverages:
    """Coverage by suite, prompt version and `basis`, which is a hash of all else that it rests on.

    A store of format 6 may lack the table until the first one is saved.
    """

    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, record: CoverageRecord, *, suite: str, version: str, basis: str) -> None:
        self._database.write(COVERAGES_TABLE)
        self._database.write(
            "INSERT OR REPLACE INTO coverages VALUES (?, ?, ?, ?, ?)",
            (suite, version, basis, time.time(), json.dumps(asdict(record))),
        )

    def has_any(self, *, suite: str, version: str) -> bool:
        query = "SELECT 1 FROM coverages WHERE suite = ? AND version = ?"
        return self._has_table() and bool(self._database.read(query, (suite, version)))

    def find(self, *, suite: str, version: str, basis: str) -> CoverageRecord | None:
        if not self._has_table():
            return None
        rows = self._database.read(
            "SELECT content FROM coverages WHERE suite = ? AND version = ? AND basis = ?",
            (suite, version, basis),
        )
        if not rows:
            return None
        content = json.loads(rows[0][0])
        lines = [CoveredLine(**line) for line in content["lines"]]
        return CoverageRecord(lines, content["has_every_case"])

    def prune(self, before: float) -> None:
        """Delete the older ones, except each suite's latest."""
        if self._has_table():
            self._database.write(
                "DELETE FROM coverages WHERE created < ? "
                "AND rowid NOT IN (SELECT max(rowid) FROM coverages GROUP BY suite)",
                (before,),
            )

    def _has_table(self) -> bool:
        return bool(self._database.read("SELECT 1 FROM sqlite_master WHERE name = 'coverages'"))
