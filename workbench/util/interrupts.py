"""Handles Ctrl-C, and a kernel's interrupt, while other threads do the work."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

_SignalHandler = Callable[[int, FrameType | None], object]


@contextmanager
def on_interrupt(heard: Callable[[], None]) -> Iterator[None]:
    """Inside, a signal that would raise KeyboardInterrupt calls `heard` instead.

    The exception strikes between any two steps, so it can leave a lock held or miss its `except`.
    """
    process_id = os.getpid()
    usual_handlers = _python_handlers()

    def handle(number: int, frame: FrameType | None) -> None:
        try:
            usual_handlers[number](number, frame)
        except KeyboardInterrupt:
            # A user's code that has forked must be able to end its child.
            if os.getpid() != process_id:
                raise
            heard()

    try:
        for number in usual_handlers:
            signal.signal(number, handle)
        yield
    finally:
        for number, handler in usual_handlers.items():
            signal.signal(number, handler)


def _python_handlers() -> dict[int, _SignalHandler]:
    """The functions that now handle SIGINT and SIGTERM. Only the main thread may replace them."""
    if threading.current_thread() is not threading.main_thread():
        return {}
    handlers: dict[int, _SignalHandler] = {}
    for number in (signal.SIGINT, signal.SIGTERM):
        handler = signal.getsignal(number)
        if callable(handler):
            handlers[number] = handler
    return handlers
