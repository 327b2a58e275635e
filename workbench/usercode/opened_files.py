"""Which files the user's code reads, as Python's audit hook tells."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

Listener = Callable[[Path, bool], None]  # takes a file, and whether it is opened for writing

FILE_EVENTS = ("open", "sqlite3.connect")

_WRITING_FLAGS = os.O_WRONLY | os.O_APPEND | os.O_TRUNC
_LISTENERS: ContextVar[tuple[Listener, ...]] = ContextVar("listeners", default=())


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Tell the listener of each file that this thread or task opens."""
    _add_hook()
    token = _LISTENERS.set((*_LISTENERS.get(), listener))
    try:
        yield
    finally:
        _LISTENERS.reset(token)


@contextmanager
def not_listening() -> Iterator[None]:
    """Tell no listener of the files that this block opens, since they are not the user's."""
    token = _LISTENERS.set(())
    try:
        yield
    finally:
        _LISTENERS.reset(token)


@cache
def _add_hook() -> None:
    """Add the audit hook. This is done only once, since Python cannot remove it again."""
    sys.addaudithook(_on_audit_event)


def _on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in FILE_EVENTS:
        return
    listeners = _LISTENERS.get()
    if not listeners:
        return
    with suppress(OSError, ValueError, RuntimeError):
        if file := path_opened(event, arguments):
            for listener in listeners:
                listener(file, is_for_writing(event, arguments))


class FilesRead:
    """The user's files that some work has read, apart from installed packages."""

    def __init__(self) -> None:
        self.paths: set[Path] = set()

    def note(self, file: Path, for_writing: bool) -> None:
        if not (for_writing or "site-packages" in file.parts):
            self.paths.add(file)


class OpenedFiles:
    """The files that graders open while they grade, each with the cases that it was opened for."""

    def __init__(self) -> None:
        self._cases: dict[Path, set[str]] = {}
        # The time of each file's last change, as it was first read. None once it is written.
        self._change_times: dict[Path, int | None] = {}

    def note(self, case_id: str, file: Path, for_writing: bool) -> None:
        self._cases.setdefault(file, set()).add(case_id)
        if for_writing:
            self._change_times[file] = None
        elif file not in self._change_times:
            self._change_times[file] = _changed_at(file)

    def only_read(self) -> dict[Path, set[str]]:
        """The files with their cases, without any that graders write, such as a log or a cache."""
        return {file: ids for file, ids in self._cases.items() if self._is_unchanged(file)}

    def _is_unchanged(self, file: Path) -> bool:
        change_time = self._change_times[file]
        return change_time is not None and change_time == _changed_at(file)


def _changed_at(file: Path) -> int | None:
    try:
        return file.stat().st_mtime_ns
    except OSError:
        return None


def path_opened(event: str, arguments: tuple[Any, ...]) -> Path | None:
    """The file of an `open` or a `sqlite3.connect` event, if it is named by a path."""
    if not isinstance(arguments[0], str | bytes | os.PathLike):
        return None
    name = os.fsdecode(arguments[0])
    if event == "sqlite3.connect":
        name = name.removeprefix("file:").partition("?")[0]
    return Path(name).resolve()


def is_for_writing(event: str, arguments: tuple[Any, ...]) -> bool:
    if event != "open":
        return False
    flags = arguments[2]  # after the path and the mode
    return bool(flags & _WRITING_FLAGS)
