"""Wraps a library's function for as long as some work needs that, and then puts it back."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_LOCK = threading.Lock()
_USES: Counter[tuple[int, str]] = Counter()  # of each hook, by its object and attribute
_REPLACED: dict[tuple[int, str], Any] = {}  # what the object itself had there, if anything


@contextmanager
def patched(owner: Any, name: str, wrap: Callable[[Any], Any]) -> Iterator[None]:
    """Wrap an attribute, until the last of the blocks that need it has ended."""
    key = (id(owner), name)
    with _LOCK:
        if not _USES[key]:
            _REPLACED[key] = vars(owner).get(name)
            setattr(owner, name, wrap(getattr(owner, name)))
        _USES[key] += 1
    try:
        yield
    finally:
        with _LOCK:
            _USES[key] -= 1
            if not _USES[key]:
                del _USES[key]
                original = _REPLACED.pop(key)
                if original is None:
                    delattr(owner, name)
                else:
                    setattr(owner, name, original)
