"""Holds back Python's cycle collector while many records are made."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_RARELY = 100_000  # new objects between collections


def collect_rarely() -> None:
    """Make collection rare, in a process of our own that is too short for it to pay."""
    gc.set_threshold(_RARELY)


@contextmanager
def gc_paused() -> Iterator[None]:
    """Pause the cycle collector, which finds nothing in records and doubles their cost."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            if gc.get_threshold()[0] == _RARELY < gc.get_count()[0]:
                gc.freeze()  # or else our own process would look through them all at once
            gc.enable()
