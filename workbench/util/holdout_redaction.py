"""Keeps a holdout case out of error messages, in which services and code quote their input."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_IS_REDACTING = ContextVar("is redacting", default=False)
_WITHHELD = "on a holdout case, whose details only --show-holdout shows"
_HTTP_STATUS = r"\bHTTP \d{3}\b"
_FIRST_QUOTE_TO_LAST = r"""(?<!\w)(['"]).*\1(?!\w)"""  # an apostrophe in a word is no quote


@contextmanager
def sealing(is_sealed: bool) -> Iterator[None]:
    """Turn holdout redaction on or off for the work on one case.

    It applies in this task, and in those that it starts.
    """
    token = _IS_REDACTING.set(is_sealed)
    try:
        yield
    finally:
        _IS_REDACTING.reset(token)


def is_redacting() -> bool:
    """Whether the work under way is on a holdout case, whose details must not be shown."""
    return _IS_REDACTING.get()


def sealed(message: str, what: str = "an error") -> str:
    """The message or, under holdout redaction, only `what` happened and any HTTP status."""
    if not _IS_REDACTING.get() or message.endswith(_WITHHELD):
        return message
    if status := re.search(_HTTP_STATUS, message):
        return f"{what} ({status[0]}) {_WITHHELD}"
    return f"{what} {_WITHHELD}"


def without_quotes(message: str) -> str:
    """The message with an ellipsis in place of whatever it quotes.

    >>> without_quotes("'x y' is not one number.")
    "'…' is not one number."
    """
    return re.sub(_FIRST_QUOTE_TO_LAST, "'…'", message, flags=re.DOTALL)
