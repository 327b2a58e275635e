"""Opens the store's file, and brings its format up to date."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from workbench.core.errors import StoreError
from workbench.store.migrations import STEPS

FILE_NAME = "store.sqlite"
_APPLICATION_ID = int.from_bytes(b"PrWb")
_BUSY_SECONDS = 30


class Database:
    """A connection that threads may share. Other processes may have the same file open."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self._lock = threading.RLock()
        with self._explained():
            if not folder.is_dir():
                folder.mkdir(parents=True, exist_ok=True)
                (folder / ".gitignore").write_text("*\n")
            self._connection = sqlite3.connect(
                self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            try:
                self._prepare()
                self._opened_as = self.read("PRAGMA data_version")
            except BaseException:
                self._connection.close()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def read(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        with self._lock, self._explained():
            return self._connection.execute(query, values).fetchall()

    def write(self, statement: str, values: Sequence[object] = ()) -> int:
        """Run a statement, commit unless in a transaction, and return the new row's id."""
        with self._lock, self._explained():
            return self._connection.execute(statement, values).lastrowid or 0

    @property
    def is_shared(self) -> bool:
        """Whether another connection has written to it since this one was opened."""
        return bool(self.read("PRAGMA data_version") != self._opened_as)

    def check_writable(self) -> None:
        """Raise StoreError now, rather than after a reply is paid for."""
        self.write(f"PRAGMA application_id = {_APPLICATION_ID}")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock, self._explained(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    def _prepare(self) -> None:
        outdated = self._version() < len(STEPS)
        self._use_wal()
        self._connection.execute("PRAGMA synchronous = NORMAL")
        if outdated:
            with self.transaction():
                for step in STEPS[self._version() :]:
                    for statement in step:
                        self._connection.execute(statement)
                self._connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                self._connection.execute(f"PRAGMA user_version = {len(STEPS)}")

    def _use_wal(self) -> None:
        deadline = time.monotonic() + _BUSY_SECONDS
        while True:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:  # SQLite does not wait for this one lock
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    def _version(self) -> int:
        [(version, application, tables)] = self.read(
            "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_user_version, pragma_application_id"
        )
        if tables and application != _APPLICATION_ID:
            raise StoreError(f"{self.path} is another program's database. Choose another --store.")
        if version > len(STEPS):
            raise StoreError(
                f"{self.path} has format {version}, and this release reads up to {len(STEPS)}. "
                "Upgrade Prompt Workbench, or choose another --store."
            )
        return int(version)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError) as error:
            raise StoreError(
                f"the store {self.path} cannot be used: {error}. "
                "Make its folder writable, free some disk space, or choose another --store."
            ) from error
        except sqlite3.DatabaseError as error:
            raise StoreError(
                f"the store {self.path} is damaged: {error}. It was left as it is. "
                "Restore a copy, move it aside, or choose another --store."
            ) from error
