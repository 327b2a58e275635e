"""Batches that were sent. One is open until its results are collected."""

import json
from typing import Any, NamedTuple

from workbench.store.database import Database
from workbench.store.replies import CacheKey


class OpenBatch(NamedTuple):
    """A batch whose results have not been collected.

    `mark` is our own id for it, and `id` the service's. `items` has each request's key, with the
    `schema` that reading its answer takes.
    """

    mark: str
    created: float
    id: str | None
    items: dict[CacheKey, Any]


class Batches:
    """The store's batches of one model."""

    def __init__(self, database: Database, model: str) -> None:
        self._database = database
        self._model = model

    def put(self, batch: OpenBatch) -> None:
        items = json.dumps(list(batch.items.items()))
        self._database.write(
            "REPLACE INTO batches VALUES (?, ?, ?, ?, ?)",
            (batch.mark, self._model, batch.created, batch.id, items),
        )

    def open(self) -> list[OpenBatch]:
        rows = self._database.read(
            "SELECT mark, created, id, items FROM batches "
            "WHERE model = ? AND items IS NOT NULL ORDER BY created",
            (self._model,),
        )
        return [
            OpenBatch(
                mark=mark,
                created=created,
                id=known_as,
                items={CacheKey(*key): schema for key, schema in json.loads(items)},
            )
            for mark, created, known_as, items in rows
        ]

    def marks(self) -> set[str]:
        """The marks of the open batches."""
        query = "SELECT mark FROM batches WHERE model = ? AND items IS NOT NULL"
        return {mark for (mark,) in self._database.read(query, (self._model,))}

    def ids(self) -> set[str]:
        """Every batch's id, whatever its model."""
        return {known_as for (known_as,) in self._database.read("SELECT id FROM batches")}

    def remove(self, batch: OpenBatch) -> None:
        self._database.write("DELETE FROM batches WHERE mark = ?", (batch.mark,))

    def close(self, batch: OpenBatch) -> None:
        """Its id stays, so that it is never taken for a later batch whose id was lost."""
        self._database.write("UPDATE batches SET items = NULL WHERE mark = ?", (batch.mark,))
