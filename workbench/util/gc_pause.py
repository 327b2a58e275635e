"""Holds back Python's cycle collector while many records are made."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_RARELY = 100_000  # new objects between collections
_MANY = 20_000  # new objects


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
            _skip_young_collections()
            gc.enable()


def _skip_young_collections() -> None:
    """Keep the collector from looking through many new records as soon as it is back on."""
    new_objects = gc.get_count()[0]
    if gc.get_threshold()[0] == _RARELY:  # our own process
        if new_objects > _RARELY:
            gc.freeze()
    elif new_objects > _MANY and not gc.get_freeze_count():
        gc.freeze()
        gc.unfreeze()  # into the oldest generation, where a full collection still finds them
