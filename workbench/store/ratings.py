"""People's ratings. A changed rating is a new row, and each rater's newest counts."""

from __future__ import annotations

import json
import time
from collections.abc import Iterable

from workbench.core.rating import Rating
from workbench.store.database import Database


class Ratings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, suite: str, ratings: Iterable[Rating]) -> None:
        """Commit all of them, or none."""
        with self._database.transaction():
            for item, rater, verdict, scores, note, picked in ratings:
                self._database.write(
                    "INSERT INTO ratings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (
                        suite,
                        time.time(),
                        item,
                        rater,
                        verdict,
                        json.dumps(scores),
                        note,
                        json.dumps(picked),
                    ),
                )

    def of_suite(self, suite: str) -> list[Rating]:
        rows = self._database.read(
            "SELECT item, rater, verdict, scores, note, picked, max(id) AS newest FROM ratings "
            "WHERE suite = ? GROUP BY item, rater ORDER BY newest",
            (suite,),
        )
        return [
            Rating(item, rater, verdict, json.loads(scores), note, tuple(json.loads(picked)))
            for item, rater, verdict, scores, note, picked, _ in rows
        ]
