"""Errors meant for the user, and the places in their files that those errors point to."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from workbench.util.secrets import Secrets


class WorkbenchError(Exception):
    """The base class of the errors that Prompt Workbench raises for you to read.

    Example:
        try:
            wb.run("no-such-suite")
        except wb.WorkbenchError as error:
            print(error)
    """


class InputError(WorkbenchError, ValueError):
    """Something that you gave cannot be used, such as a suite, an option or an API key.

    The message says where the problem is and how to fix it. It is also a `ValueError`. A command
    exits with code 2 for it.

    Example:
        try:
            wb.run("my-suite", variants="v9")
        except wb.InputError as error:
            print(error)
    """


class IncompleteError(WorkbenchError):
    """Errors, an interrupt or the cost cap left the work without a result.

    `wb.run` does not raise it, and gives a run whose `complete` is False. Work that needs a whole
    result, such as `wb.accept_baseline`, raises it.

    Example:
        try:
            wb.accept_baseline("my-suite", max_cost=5)
        except wb.IncompleteError as error:
            print("No baseline was written:", error)
    """


class StoreError(WorkbenchError):
    """The store cannot be read or written, as when it is damaged or its folder is read-only.

    Example:
        try:
            wb.run("my-suite")
        except wb.StoreError:
            wb.run("my-suite", store="another-store")
    """


class CannotGrade(Exception):
    """Raise this in a grader that can neither pass nor fail an answer.

    The cell becomes an error, with your message as its reason. It is not counted as a fail.

    Example:
        from workbench.plugin import CannotGrade, Grader

        class SameLength(Grader):
            def grade(self, attempt, value):
                if attempt.case.expected is None:
                    raise CannotGrade("the case has no expected answer")
                return wb.Grade(len(attempt.answer) == len(attempt.case.expected))
    """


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
