"""Holds back Python's cycle collector while many records are made."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


def collect_rarely() -> None:
    """Make collection rare, in a process of our own that is too short for it to pay."""
    gc.set_threshold(100_000)


@contextmanager
def gc_paused() -> Iterator[None]:
    """Pause the cycle collector, which finds nothing in records and doubles their cost."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
