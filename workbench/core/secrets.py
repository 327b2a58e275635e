"""Keeps keys out of whatever is stored or shown."""

import os
import re
from typing import TypeVar

T = TypeVar("T")

HIDDEN = "[key]"
KEYS_NAME = re.compile(r"(?:KEY|TOKEN|SECRET|PASSWORD)(?![A-Z])", re.IGNORECASE)
_VENDORS_FORM = re.compile(r"\bsk-[\w-]{20,}")
_NO_SECRET = re.compile(r".{0,7}|[A-Za-z]{0,19}|[\d.]*|[/~].*|.*\s.*", re.DOTALL)
_READ: set[str] = set()


def is_a_key(value: str) -> None:
    """Note a value that a suite has read as a key."""
    _READ.add(value)


class Secrets:
    """The keys known now. A short value or a plain word is taken for a dummy."""

    def __init__(self) -> None:
        names = (name for name in os.environ if KEYS_NAME.search(name))
        values = {os.environ.get(name, "").strip() for name in names} | _READ
        self.keys = sorted((v for v in values if not _NO_SECRET.fullmatch(v)), key=len)[::-1]

    def out_of(self, text: str) -> str:
        """For a message, in which whatever looks like a key goes too."""
        return _VENDORS_FORM.sub(HIDDEN, without_keys(text, self.keys))


def without_keys(value: T, keys: list[str]) -> T:
    result: object = value
    if isinstance(value, dict):
        result = {
            without_keys(name, keys): without_keys(item, keys) for name, item in value.items()
        }
    elif isinstance(value, list | tuple):
        result = [without_keys(item, keys) for item in value]
    for key in keys:
        result = result.replace(key, HIDDEN) if isinstance(result, str) else result
    return result  # type: ignore[return-value]
