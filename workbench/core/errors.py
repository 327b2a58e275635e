"""Errors meant for the user, and the places in their files that those errors point to."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from workbench.util.secrets import Secrets


class WorkbenchError(Exception):
    """A problem whose message is written for the user."""


class InputError(WorkbenchError, ValueError):
    """Bad input: the message names the file, the place and the fix."""


class IncompleteError(WorkbenchError):
    """Errors or a stop left the work without a result."""


class StoreError(WorkbenchError):
    """The store cannot be read or written."""


class CannotGrade(Exception):
    """A grader has no verdict on this reply. The cell is an error, not a failure."""


class NotAsItWas(Exception):
    """Code from a git commit did not run as it would have there, so its answer does not count."""


class Cancelled(Exception):
    """The run is stopping, so this piece of work stays undone."""


class Place(NamedTuple):
    """Where a value came from.

    >>> str(Place("suite.yaml", 7, "variants.v1"))
    'suite.yaml, line 7, variants.v1'
    """

    file: str = ""
    line: int | None = None
    path: str = ""

    def __str__(self) -> str:
        parts = (self.file, f"line {self.line}" if self.line else "", self.path)
        return ", ".join(part for part in parts if part)

    def at(self, container: object, key: str | int) -> Place:
        """The place of `container[key]`, where this is the place of `container`."""
        line = getattr(container, "lines", {}).get(key, self.line)
        path = f"{self.path}[{key}]" if isinstance(key, int) else f"{self.path}.{key}".lstrip(".")
        return Place(self.file, line, path)

    def error(self, message: str) -> InputError:
        where = str(self)
        return InputError(f"{where}: {message}" if where else message)


def suggest(word: object, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them.

    >>> suggest("gradres", ["cases", "graders"])
    "Did you mean 'graders'?"
    """
    names = {name.casefold(): name for name in known}
    if nearest := difflib.get_close_matches(str(word).casefold(), names, n=1):
        return f"Did you mean {names[nearest[0]]!r}?"
    if not names:
        return "There are none to choose from."
    listed = list(names.values())
    return f"Choose from: {', '.join(listed[:25])}{', ...' if len(listed) > 25 else ''}."


def describe(error: BaseException) -> str:
    """An exception from someone else's code, as one line."""
    return Secrets().out_of(f"{type(error).__name__}: {error}".removesuffix(": "))


@contextmanager
def ungrouped() -> Iterator[None]:
    """Raise the first error from a task group as itself."""
    try:
        yield
    except ExceptionGroup as group:
        error: Exception = group
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        raise error from error.__cause__
