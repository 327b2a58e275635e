"""What people wrote on cells. A note is about one answer, and shows while the cell has that."""

import time
from collections.abc import Sequence
from dataclasses import replace

from workbench.core.cell import Cell, Note
from workbench.store.database import Database
from workbench.util.secrets import Secrets
from workbench.util.values import digest, encodable


class Notes:
    """The store's notes on one suite."""

    def __init__(self, database: Database, suite: str) -> None:
        self._database = database
        self._suite = suite

    def write(self, cell: Cell, note: Note) -> None:
        """Keep a note on a cell's answer. An empty note removes the one that is there."""
        key = self._suite, cell.variant, cell.case.id, _answer_of(cell)
        texts = [
            encodable(Secrets().out_of_output(text.strip())) for text in (note.text, note.label)
        ]
        if any(texts):
            statement = "INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?, ?, ?, ?)"
            self._database.write(statement, (*key, time.time(), *texts))
        else:
            statement = "DELETE FROM notes WHERE (suite, variant, case_id, answer) = (?, ?, ?, ?)"
            self._database.write(statement, key)

    def move(self, variant: str, to: str) -> None:
        statement = "UPDATE OR REPLACE notes SET variant = ? WHERE suite = ? AND variant = ?"
        self._database.write(statement, (to, self._suite, variant))

    def of_suite(self) -> dict[tuple[str, str], dict[str, Note]]:
        """The notes by variant and case, and then by answer, oldest first."""
        query = "SELECT variant, case_id, answer, text, label FROM notes WHERE suite = ?"
        found: dict[tuple[str, str], dict[str, Note]] = {}
        for name, case_id, answer, *note in self._database.read(
            f"{query} ORDER BY created", (self._suite,)
        ):
            found.setdefault((name, case_id), {})[answer] = Note(*note)
        return found

    def onto(self, cells: Sequence[Cell]) -> tuple[Cell, ...]:
        """The cells, each with its note and no other."""
        notes = self.of_suite()

        def noted(cell: Cell) -> Cell:
            by_answer = notes.get((cell.variant, cell.case.id))
            if by_answer:
                return replace(cell, note=by_answer.get(_answer_of(cell)))
            return replace(cell, note=None) if cell.note else cell

        return tuple(map(noted, cells))


def _answer_of(cell: Cell) -> str:
    return digest(cell.reply and cell.reply.shown)[:16]
