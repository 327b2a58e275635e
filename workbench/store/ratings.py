"""People's ratings. A changed rating is a new row, and each rater's newest counts."""

import json
import time
from collections.abc import Iterable

from workbench.core.rating import Rating, item_id, judges_on, newest
from workbench.store.database import Database
from workbench.store.runs import Runs


class Ratings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, suite: str, ratings: Iterable[Rating]) -> None:
        """Commit all of them, or none."""
        with self._database.transaction():
            for item, rater, verdict, scores, note, picked, judges, criteria in ratings:
                said = verdict, json.dumps(scores), note, json.dumps(picked), json.dumps(judges)
                self._database.write(
                    "INSERT INTO ratings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (suite, time.time(), item, rater, *said, json.dumps(criteria)),
                )

    def of_suite(self, suite: str) -> list[Rating]:
        self._find_judges(suite)
        query = "SELECT item, rater, verdict, scores, note, picked, judges, criteria FROM ratings"
        rows = self._database.read(f"{query} WHERE suite = ? ORDER BY id", (suite,))
        return newest(
            Rating(
                item,
                rater,
                verdict,
                json.loads(scores),
                note,
                _list(picked) or (),
                _list(on),
                json.loads(own or "{}"),
            )
            for item, rater, verdict, scores, note, picked, on, own in rows
        )

    def _find_judges(self, suite: str) -> None:
        """Format 1 kept no judges with a rating. They are those of the last run before it."""
        query = "SELECT id, item, created FROM ratings WHERE suite = ? AND judges IS NULL"
        if not (left := self._database.read(query, (suite,))):
            return
        runs = Runs(self._database)
        found: dict[int, tuple[str, ...]] = {}
        for run in reversed(runs.of_suite(suite)):
            later = [
                (row, item) for row, item, at in left if at >= run.created and row not in found
            ]
            cells = {item_id(cell): cell for cell in runs.contents(run.id)[1]} if later else {}
            found |= {row: judges_on(cells[item]) for row, item in later if item in cells}
        with self._database.transaction():
            for row, *_ in left:
                values = json.dumps(found.get(row)), row
                self._database.write("UPDATE ratings SET judges = ? WHERE id = ?", values)


def _list(text: str) -> tuple[str, ...] | None:
    values = json.loads(text)
    return None if values is None else tuple(values)
