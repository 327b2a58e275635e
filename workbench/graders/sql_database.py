"""A private copy of a user's SQLite file, and queries on it that can only read."""

import hashlib
import shutil
import sqlite3
import sys
import tempfile
import threading
import time
import weakref
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from workbench.core.errors import InputError
from workbench.usercode.opened_files import not_listening

Row = tuple[object, ...]

_MAGIC = b"SQLite format 3\0"
_HEADER_BYTES = 100
_JOURNALS = ("-wal", "-journal")  # the endings of the files that hold a part of a database's state
_COPY_TRIES = 3
_MOST_VALUE_BYTES = 10_000_000
_MOST_RESULT_BYTES = 100_000_000
_STEPS_BETWEEN_CHECKS = 10_000
# These only describe the database. Full-text tables use the last two themselves.
_READING_PRAGMAS = {
    *("table_info", "table_xinfo", "table_list", "index_list", "index_info", "foreign_key_list"),
    *("data_version", "page_size"),
}


class QueryFailed(Exception):
    """A query gave no rows to compare. The message is the database's, or names a limit."""


class QueryLimits(NamedTuple):
    """The most that one query may take."""

    seconds: float  # of processor time, so that a busy machine fails no query
    rows: int


class QueryResult(NamedTuple):
    """The rows of a query, and how many columns it has even if there are none."""

    columns: int
    rows: list[Row]


class DatabaseCopy:
    """A copy of a SQLite file, in a temporary folder that lasts as long as this object.

    SQLite never opens the original, since even a reader makes files beside one in WAL mode.
    """

    def __init__(self, original: Path) -> None:
        folder = tempfile.mkdtemp(prefix="workbench-sql-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self._file = Path(folder, "copy.sqlite")
        self._checked: set[tuple[str, QueryLimits]] = set()

        shutil.copyfile(original, self._file)
        for ending in _JOURNALS:
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{original}{ending}", f"{self._file}{ending}")
        with closing(sqlite3.connect(self._file)) as connection:
            connection.execute("SELECT count(*) FROM sqlite_master").fetchall()
            connection.execute("PRAGMA journal_mode = DELETE").fetchall()  # takes in the WAL
        with self._file.open("rb") as pages:
            pages.seek(_HEADER_BYTES)  # which hold counters, and the version of SQLite
            self.content_hash = hashlib.file_digest(pages, "sha256").hexdigest()[:12]

    def check(self, query: str, limits: QueryLimits) -> None:
        """Raise QueryFailed unless the query runs. One that has run is not run again."""
        if (query, limits) not in self._checked:
            self.run(query, limits, threading.Event())
            self._checked.add((query, limits))

    def run(self, query: str, limits: QueryLimits, stop: threading.Event) -> QueryResult:
        """Run a query on a connection of its own, until `stop` is set. Raises QueryFailed."""
        deadline = time.thread_time() + limits.seconds

        def must_stop() -> bool:
            return stop.is_set() or time.thread_time() > deadline

        with closing(self._connect()) as connection:
            connection.set_progress_handler(must_stop, _STEPS_BETWEEN_CHECKS)
            try:
                return _fetch(connection.execute(query), limits.rows)
            except (sqlite3.Error, ValueError, MemoryError) as error:
                if time.thread_time() > deadline:
                    why = f"{error}: it ran past the `timeout` of {limits.seconds:g} s"
                    raise QueryFailed(why) from None
                if str(error) == "interrupted" and not stop.is_set():
                    raise KeyboardInterrupt from None  # SQLite swallows one that meets `must_stop`
                raise QueryFailed(str(error) or "out of memory") from None

    def _connect(self) -> sqlite3.Connection:
        address = f"{self._file.as_uri()}?mode=ro&immutable=1"
        with not_listening():
            connection = sqlite3.connect(address, uri=True, isolation_level=None)
        connection.text_factory = lambda text: text.decode(errors="surrogateescape")
        connection.execute("PRAGMA query_only = ON")
        connection.execute("PRAGMA temp_store = FILE")  # so that a large sort fills no memory
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MOST_VALUE_BYTES)
        connection.set_authorizer(_authorize)
        return connection


def _authorize(action: int, name: str | None, *_: str | None) -> int:
    """Refuse what a read-only connection could still do: open other files, and change settings."""
    if action == sqlite3.SQLITE_ATTACH:  # which VACUUM does too
        return sqlite3.SQLITE_DENY
    if action == sqlite3.SQLITE_PRAGMA and str(name).lower() not in _READING_PRAGMAS:
        return sqlite3.SQLITE_DENY
    return sqlite3.SQLITE_OK


def _fetch(cursor: sqlite3.Cursor, most_rows: int) -> QueryResult:
    if cursor.description is None:
        raise QueryFailed("it is not a query that gives rows")
    rows: list[Row] = []
    size = 0
    for row in cursor:
        rows.append(row)
        size += sum(map(sys.getsizeof, row))
        if len(rows) > most_rows:
            raise QueryFailed(f"it gives more rows than the `max_rows` of {most_rows:,}")
        if size > _MOST_RESULT_BYTES:
            raise QueryFailed(f"its rows take over {_MOST_RESULT_BYTES // 10**6} MB")
    return QueryResult(len(cursor.description), rows)


_copies: dict[Path, tuple[object, DatabaseCopy]] = {}  # each with the stamp of its original


def copy_of(path: Path) -> DatabaseCopy:
    """Give a copy of the database as it is now. Raises InputError if it cannot be read."""
    original = path.resolve()
    if not original.is_file():
        raise InputError(f"the database {path} does not exist. Paths are relative to the suite.")
    try:
        for _ in range(_COPY_TRIES):
            stamp = _stamp_of(original)
            if original in _copies and _copies[original][0] == stamp:
                return _copies[original][1]
            with not_listening():
                copy = DatabaseCopy(original)
            if _stamp_of(original) == stamp:
                _copies[original] = (stamp, copy)
                return copy
    except (OSError, sqlite3.Error) as error:
        raise InputError(f"the database {path} cannot be read: {error}.") from None
    raise InputError(f"the database {path} keeps changing. Name a copy that nothing writes to.")


def _stamp_of(database: Path) -> object:
    """Give a value that changes with the database. Raises InputError if the file is none."""
    with database.open("rb") as file:
        header = file.read(_HEADER_BYTES)
    if header.startswith(b"version https://git-lfs"):
        raise InputError(f"{database} is only a Git LFS pointer. Run `git lfs pull`.")
    if not header.startswith(_MAGIC):
        raise InputError(
            f"{database} is not a SQLite database. "
            "To make one from a script, run `sqlite3 NAME.db < SCRIPT.sql`."
        )
    stamp: list[object] = [header]
    for ending in ("", *_JOURNALS):
        with suppress(FileNotFoundError):
            status = Path(f"{database}{ending}").stat()
            stamp.append((ending, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return stamp
