"""Past runs. A run's cases and cells are kept as compressed JSON, once for each content."""

import hashlib
import json
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

from pydantic_core import PydanticSerializationError, to_json

from workbench.core.case import Case
from workbench.core.cell import Cell
from workbench.store.attachments import keep_files, read_file
from workbench.store.codecs import earlier
from workbench.store.codecs.cells import (
    decode_case,
    decode_cell,
    encode_case,
    encode_cell,
    has_only_plain_values,
    replies_of,
)
from workbench.store.codecs.traces import Stored
from workbench.store.database import Database
from workbench.store.replies import Replies
from workbench.util.gc_pause import gc_paused
from workbench.util.values import Json, as_text

_CELLS_AT_ONCE = 1000  # that are held as JSON data, which takes more memory than the cells do
_MOST_IN_MEMORY = 2**24  # bytes of JSON; more waits in a file until its hash is known


class RunRecord(NamedTuple):
    """A past run, without its cells.

    `about` is JSON data: the variants with their prompts and totals, the commit, and so on.
    """

    id: str
    created: float
    about: Json


class Runs:
    """The store's past runs."""

    def __init__(self, database: Database) -> None:
        self._database = database

    @gc_paused()
    def add(
        self,
        run_id: str,
        suite: str,
        about: Json,
        cases: Sequence[Case],
        cells: Sequence[Cell],
        other_replies: Set[int],
    ) -> None:
        """Keep a run. `other_replies` are those besides its cells', such as its judges'."""
        used = set(other_replies)

        def cell_rows() -> Iterator[bytes]:
            for start in range(0, len(cells), _CELLS_AT_ONCE):
                part = cells[start : start + _CELLS_AT_ONCE]
                rows = [encode_cell(cell, by_id=True) for cell in part]
                used.update(replies_of(rows))
                yield _cells_as_json(rows)

        with self._database.transaction():
            cases_key = self._put([_as_json([encode_case(case) for case in cases])])
            cells_key = self._put(cell_rows())
            blobs = cases_key, cells_key, self._put([_as_json(sorted(used))])
            self._database.write(
                "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?)",
                (run_id, suite, time.time(), json.dumps(about, default=as_text), *blobs),
            )
            keep_files(self._database, run_id, cells)

    def amend(self, run_id: str, about: Json, more_replies: Set[int]) -> None:
        """Note later work on a run's cells, and the replies that it used."""
        with self._database.transaction():
            [(key,)] = self._database.read("SELECT replies FROM runs WHERE id = ?", (run_id,))
            used = self._put([_as_json(sorted(more_replies | set(self._get(key))))])
            self._database.write(
                "UPDATE runs SET about = ?, replies = ? WHERE id = ?",
                (json.dumps(about, default=as_text), used, run_id),
            )

    def of_suite(self, suite: str) -> list[RunRecord]:
        """The runs under a suite's name, oldest first."""
        query = "SELECT id, created, about FROM runs WHERE suite = ? ORDER BY rowid"
        rows = self._database.read(query, (suite,))
        return [RunRecord(run_id, created, json.loads(about)) for run_id, created, about in rows]

    @gc_paused()
    def contents(
        self, run_id: str, graders: Mapping[str, Any] | None = None
    ) -> tuple[list[Case], list[Cell]]:
        """A run's cases and its cells. No case has graders, but those given by its id."""
        [hashes] = self._database.read("SELECT cases, cells FROM runs WHERE id = ?", (run_id,))
        case_rows, cell_rows = map(self._get, hashes)
        if case_rows and isinstance(case_rows[0], list):
            case_rows = [earlier.case(row) for row in case_rows]
        graders = graders or {}
        cases = [decode_case(row, graders=graders.get(row["id"], ())) for row in case_rows]
        if cell_rows and isinstance(cell_rows[0], list):
            cell_rows = [earlier.stored_cell(row, cases) for row in cell_rows]
        stored = Stored(
            replies=Replies(self._database).with_ids(replies_of(cell_rows)),
            read_file=partial(read_file, self._database.path.parent),
            has_ids=True,
        )
        by_id = {case.id: case for case in cases}
        return cases, [decode_cell(row, by_id, stored) for row in cell_rows]

    def replies_in_use(self) -> set[int]:
        hashes = self._database.read("SELECT DISTINCT replies FROM runs")
        return {reply_id for (key,) in hashes for reply_id in self._get(key)}

    def _put(self, parts: Iterable[bytes]) -> str:
        """Keep the items of several JSON lists as one, and give its hash."""
        folder = self._database.path.parent
        with SpooledTemporaryFile(_MOST_IN_MEMORY, dir=str(folder)) as content:
            content.write(b"[")
            for index, part in enumerate(parts):
                if index:
                    content.write(b",")
                content.write(part[1:-1])
            content.write(b"]")
            content.seek(0)
            key = hashlib.file_digest(content, "sha256").hexdigest()
            if not self._database.read("SELECT 1 FROM blobs WHERE hash = ?", (key,)):
                self._database.write("INSERT INTO blobs VALUES (?, ?)", (key, _compressed(content)))
        return key

    def _get(self, key: str) -> Any:
        [(content,)] = self._database.read("SELECT content FROM blobs WHERE hash = ?", (key,))
        return json.loads(zlib.decompress(content))


def _as_json(data: object) -> bytes:
    return json.dumps(data, default=as_text, separators=(",", ":"), check_circular=False).encode()


def _cells_as_json(rows: list[Json]) -> bytes:
    """Write cells as JSON. Pydantic takes a quarter of the time, but spells odd values its way."""
    if all(map(has_only_plain_values, rows)):
        with suppress(PydanticSerializationError):  # for half a surrogate pair
            return to_json(rows, fallback=as_text)
    return _as_json(rows)


def _compressed(file: IO[bytes]) -> bytes:
    file.seek(0)
    compressor = zlib.compressobj(level=1)
    pieces = []
    while piece := file.read(2**20):
        pieces.append(compressor.compress(piece))
    return b"".join([*pieces, compressor.flush()])
