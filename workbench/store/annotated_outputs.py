"""Which case and answer each annotated item is, so that a note outlasts an edit of its case.

An item's id covers the case's expected value too, and cannot be taken apart.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from workbench.store.database import Database


class Output(NamedTuple):
    """An answer to a case, whatever that case expects."""

    case_id: str
    answer: str  # a hash


class EarlierNote(NamedTuple):
    """A note from format 4 or 5, which kept neither its item nor its writer."""

    row: int
    variant: str
    case_id: str
    answer: str  # a hash of the output alone
    text: str
    label: str
    item: str | None  # known once its answer has been seen again


class AnnotatedOutputs:
    """What the store knows of the outputs that one suite's annotations are about."""

    def __init__(self, database: Database, suite: str) -> None:
        self._database = database
        self._suite = suite

    def by_item(self) -> dict[str, Output]:
        query = "SELECT item, case_id, answer FROM annotated_outputs WHERE suite = ?"
        rows = self._database.read(query, (self._suite,))
        return {item: Output(case_id, answer) for item, case_id, answer in rows}

    def add(self, outputs: Mapping[str, Output]) -> None:
        statement = "INSERT OR IGNORE INTO annotated_outputs VALUES (?, ?, ?, ?)"
        with self._database.transaction():
            for item, output in outputs.items():
                self._database.write(statement, (self._suite, item, *output))

    def earlier_notes(self) -> list[EarlierNote]:
        """The notes that no annotation has taken up yet, oldest first."""
        query = (
            "SELECT rowid, variant, case_id, answer, text, label, item FROM earlier_notes "
            "WHERE suite = ? ORDER BY created"
        )
        return [EarlierNote(*row) for row in self._database.read(query, (self._suite,))]

    def place(self, note: EarlierNote, item: str) -> None:
        self._database.write("UPDATE earlier_notes SET item = ? WHERE rowid = ?", (item, note.row))

    def drop_earlier_notes(self, items: Collection[str]) -> None:
        statement = "DELETE FROM earlier_notes WHERE suite = ? AND item = ?"
        for item in items:
            self._database.write(statement, (self._suite, item))
