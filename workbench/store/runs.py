"""Past runs. A run's cases and cells are kept as compressed JSON, once for each content."""

import hashlib
import json
import time
import zlib
from collections.abc import Mapping, Sequence, Set
from functools import partial
from typing import Any, NamedTuple

from workbench.core.case import Case
from workbench.core.cell import Cell, Mark
from workbench.core.failures import TIMED_OUT, Failure
from workbench.core.gc_pause import gc_paused
from workbench.core.recorded import recorded_reply
from workbench.core.values import Json, as_text
from workbench.store.database import Database
from workbench.store.replies import Replies
from workbench.store.transcripts import keep_files, packed, read_file, unpacked

_FAILURE_AT, _TRANSCRIPT_AT = 12, 13  # in a cell's row, which may end before either


class RunRecord(NamedTuple):
    """`about` is JSON data: the variants with their prompts and totals, the commit, and so on."""

    id: str
    created: float
    about: Json


class Runs:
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
        """`other_replies` are those that it used besides its cells', such as its judges'."""
        used = sorted(other_replies | {cell.reply_id for cell in cells if cell.reply_id})
        position = {case.id: index for index, case in enumerate(cases)}
        case_rows = [
            (c.id, dict(c.fields), c.tags, c.priority, c.split, c.threshold) for c in cases
        ]
        cell_rows = [
            (
                *(cell.variant, position[cell.case.id], cell.repeat, cell.status),
                *(cell.reply_id, cell.reply and cell.reply.cost),
                *(cell.reply.text if cell.reply and cell.reply_id is None else None, cell.cached),
                *(cell.score, cell.reason, cell.answer, cell.marks, cell.failure),
                *_rest_of(cell),
            )
            for cell in cells
        ]
        with self._database.transaction():
            blobs = self._put(case_rows), self._put(cell_rows), self._put(used)
            self._database.write(
                "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?)",
                (run_id, suite, time.time(), json.dumps(about, default=as_text), *blobs),
            )
            keep_files(self._database, run_id, cells)

    def amend(self, run_id: str, about: Json, more_replies: Set[int]) -> None:
        """Note later work on a run's cells, and the replies that it used."""
        with self._database.transaction():
            [(key,)] = self._database.read("SELECT replies FROM runs WHERE id = ?", (run_id,))
            used = self._put(sorted(more_replies | set(self._get(key))))
            self._database.write(
                "UPDATE runs SET about = ?, replies = ? WHERE id = ?",
                (json.dumps(about, default=as_text), used, run_id),
            )

    def of_suite(self, suite: str) -> list[RunRecord]:
        """Oldest first."""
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
        cases = [
            Case(
                case_id,
                fields,
                (graders or {}).get(case_id, ()),
                tuple(tags),
                priority,
                split,
                threshold=threshold,
            )
            for case_id, fields, tags, priority, split, threshold in case_rows
        ]
        replies = Replies(self._database).with_ids({row[4]: row[5] for row in cell_rows if row[4]})
        read, cells = partial(read_file, self._database.path.parent), []
        for row in cell_rows:
            variant, index, repeat, status, reply_id, _, text, *grading, marks, kind = _whole(row)
            transcript, printed = [*row[_TRANSCRIPT_AT:], None, None][:2]
            talk = unpacked(transcript, read) if transcript else None
            reply = replies.get(reply_id) if text is None else recorded_reply(cases[index], text)
            answered = repeat, status, talk.reply if talk else reply, reply_id
            graded: Any = *grading, tuple([Mark(*m) for m in marks]), kind and Failure(*kind), talk
            cell = Cell(variant, cases[index], *answered, *graded)
            cells.append(cell.with_printed(*printed) if printed else cell)
        return cases, cells

    def replies_in_use(self) -> set[int]:
        hashes = self._database.read("SELECT DISTINCT replies FROM runs")
        return {reply_id for (key,) in hashes for reply_id in self._get(key)}

    def _put(self, value: object) -> str:
        content = json.dumps(
            value, default=as_text, separators=(",", ":"), check_circular=False
        ).encode()
        key = hashlib.sha256(content).hexdigest()
        if not self._database.read("SELECT 1 FROM blobs WHERE hash = ?", (key,)):
            self._database.write(
                "INSERT INTO blobs VALUES (?, ?)", (key, zlib.compress(content, 1))
            )
        return key

    def _get(self, key: str) -> Any:
        [(content,)] = self._database.read("SELECT content FROM blobs WHERE hash = ?", (key,))
        return json.loads(zlib.decompress(content))


def _rest_of(cell: Cell) -> list[object]:
    """The end of a cell's row: its transcript and what it printed, as far as it has them."""
    transcript = cell.transcript and packed(cell.transcript)
    if cell.printed:
        return [transcript, cell.printed]
    return [transcript] if transcript else []


def _whole(row: list[Any]) -> list[Any]:
    """Before format 3, a row ends with its marks, and only its reason shows a timeout."""
    if row[_FAILURE_AT:]:
        return row[:_TRANSCRIPT_AT]
    return [*row, TIMED_OUT if row[3] == "error" and row[9].startswith("timed out") else None]
