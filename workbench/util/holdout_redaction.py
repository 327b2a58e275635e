"""Keeps a holdout case out of error messages, in which services and code quote their input."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_IS_SEALED = ContextVar("sealed", default=False)
_WITHHELD = "on a holdout case, whose details only --show-holdout shows"


@contextmanager
def sealing(is_sealed: bool) -> Iterator[None]:
    """For the work on one case, in this task and in those that it starts."""
    token = _IS_SEALED.set(is_sealed)
    try:
        yield
    finally:
        _IS_SEALED.reset(token)


def is_sealed() -> bool:
    return _IS_SEALED.get()


def sealed(message: str, what: str = "an error") -> str:
    """The message or, under a seal, only `what` happened and any HTTP status."""
    if not _IS_SEALED.get() or message.endswith(_WITHHELD):
        return message
    status = re.search(r"\bHTTP \d{3}\b", message)
    return f"{what}{f' ({status[0]})' if status else ''} {_WITHHELD}"


def without_quotes(message: str) -> str:
    """
    >>> without_quotes("'x y' is not one number.")
    "'…' is not one number."
    """
    return re.sub(r"""(?<!\w)(['"]).*\1(?!\w)""", "'…'", message, flags=re.DOTALL)
