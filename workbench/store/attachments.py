"""The attachments of stored runs. The store keeps each once, by its hash."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from workbench.core.cell import Cell, attachments_of
from workbench.store.database import Database


def keep_files(database: Database, run_id: str, cells: Iterable[Cell]) -> None:
    for file in {file.key: file for file in attachments_of(cells)}.values():
        database.write("INSERT INTO run_files VALUES (?, ?)", (run_id, file.key))
        if file.load and not database.read("SELECT 1 FROM files WHERE hash = ?", (file.key,)):
            with suppress(OSError):  # it has gone since it was sent, and only its thumbnail is lost
                database.write("INSERT INTO files VALUES (?, ?)", (file.key, file.load()))


def read_file(folder: Path, key: str) -> bytes:
    with Database(folder) as database:
        for (content,) in database.read("SELECT content FROM files WHERE hash = ?", (key,)):
            return bytes(content)
    raise FileNotFoundError("the store does not have this attachment")
