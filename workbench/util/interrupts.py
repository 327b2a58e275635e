"""Hears Ctrl-C, and a kernel's interrupt, while other threads do the work."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def on_interrupt(heard: Callable[[], None]) -> Iterator[None]:
    """Inside, a signal that would raise KeyboardInterrupt calls `heard` instead.

    The exception strikes between any two steps, so it can leave a lock held or miss its `except`.
    """
    is_main, process = threading.current_thread() is threading.main_thread(), os.getpid()
    numbers: tuple[int, ...] = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    usual = {n: handler for n in numbers if callable(handler := signal.getsignal(n))}

    def handle(number: int, frame: FrameType | None) -> None:
        try:
            usual[number](number, frame)
        except KeyboardInterrupt:
            if os.getpid() != process:  # a user's code has forked, and must be able to end that
                raise
            heard()

    try:
        for number in usual:
            signal.signal(number, handle)
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
