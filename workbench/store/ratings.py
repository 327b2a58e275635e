"""People's annotations. A changed one is a new row, and each rater's newest counts."""

import json
import time
from collections.abc import Iterable, Sequence
from typing import Any

from workbench.core.annotation import Annotation, item_id, judges_on, newest
from workbench.store.database import Database
from workbench.store.runs import Runs

_COLUMNS = "item, rater, verdict, scores, note, picked, judges, criteria, mode"


class Ratings:
    """The store's table of ratings."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, suite: str, ratings: Iterable[Annotation]) -> None:
        """Commit all of the ratings, or none."""
        with self._database.transaction():
            for rating in ratings:
                self._database.write(
                    f"INSERT INTO ratings (suite, created, {_COLUMNS}) "
                    "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (suite, time.time(), *_encode(rating)),
                )

    def of_suite(self, suite: str) -> list[Annotation]:
        """Each rater's newest rating of each item."""
        self._fill_in_judges(suite)
        query = f"SELECT {_COLUMNS} FROM ratings WHERE suite = ? ORDER BY id"
        return newest(_decode(row) for row in self._database.read(query, (suite,)))

    def _fill_in_judges(self, suite: str) -> None:
        """Format 1 kept no judges with a rating. They are those of the last run before it."""
        query = "SELECT id, item, created FROM ratings WHERE suite = ? AND judges IS NULL"
        lacking = self._database.read(query, (suite,))
        if not lacking:
            return
        runs = Runs(self._database)
        judges: dict[int, tuple[str, ...]] = {}  # by the rating's row
        for run in reversed(runs.of_suite(suite)):
            rated_since = {
                row: item for row, item, at in lacking if at >= run.created and row not in judges
            }
            if not rated_since:
                continue
            _, cells = runs.contents(run.id)
            by_item = {item_id(cell): cell for cell in cells}
            for row, item in rated_since.items():
                if item in by_item:
                    judges[row] = judges_on(by_item[item])
        with self._database.transaction():
            for row, _, _ in lacking:
                values = json.dumps(judges.get(row)), row
                self._database.write("UPDATE ratings SET judges = ? WHERE id = ?", values)


def _encode(rating: Annotation) -> tuple[object, ...]:
    return (
        rating.item,
        rating.rater,
        rating.verdict,
        json.dumps(rating.scores),
        rating.note,
        json.dumps(rating.picked),
        json.dumps(rating.judges),
        json.dumps(rating.criteria),
        rating.mode,
    )


def _decode(row: Sequence[Any]) -> Annotation:
    item, rater, verdict, scores, note, picked, judges, criteria, mode = row
    return Annotation(
        item=item,
        rater=rater,
        verdict=verdict,
        scores=json.loads(scores),
        note=note,
        picked=_as_tuple(picked) or (),
        judges=_as_tuple(judges),
        criteria=json.loads(criteria or "{}"),
        mode=mode,
    )


def _as_tuple(text: str) -> tuple[str, ...] | None:
    values = json.loads(text)
    return None if values is None else tuple(values)
