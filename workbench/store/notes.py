"""What people wrote on cells. A note is about one answer, and shows while the cell has that."""

import time
from collections.abc import Sequence
from dataclasses import replace

from workbench.core.cell import Cell, Note
from workbench.store.database import Database
from workbench.util.secrets import Secrets
from workbench.util.values import digest, encodable


class Notes:
    def __init__(self, database: Database, suite: str) -> None:
        self._database, self._suite = database, suite

    def write(self, cell: Cell, note: Note) -> None:
        """An empty note removes the one that is there."""
        key = self._suite, cell.variant, cell.case.id, _answer_of(cell)
        texts = [encodable(Secrets().out_of(text.strip())) for text in (note.text, note.label)]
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
        """By variant and case, and then by answer, oldest first."""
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
            own = notes.get((cell.variant, cell.case.id))
            return replace(cell, note=own.get(_answer_of(cell)) if own else None)

        return tuple(
            noted(c) if c.note or (notes and (c.variant, c.case.id) in notes) else c for c in cells
        )


def _answer_of(cell: Cell) -> str:
    return digest(cell.reply and cell.reply.shown)[:16]
