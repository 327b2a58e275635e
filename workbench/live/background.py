"""Work on another thread. It changes no state, but posts its changes to the kernel's thread."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress

_PATIENCE = 0.1  # seconds between deliveries, while the kernel waits


def running_loop() -> asyncio.AbstractEventLoop | None:
    with suppress(RuntimeError):
        return asyncio.get_running_loop()
    return None


class Background:
    """A worker thread, and the queue of the changes that it has posted.

    JupyterLab may run cells and widgets' handlers on two threads, so both hold `lock`.
    """

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._posts: deque[Callable[[], None]] = deque()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._thread: threading.Thread | None = None

    @property
    def is_behind(self) -> bool:
        """Whether some changes are still waiting to be made."""
        return bool(self._posts)

    def start(self, work: Callable[[], None]) -> None:
        self._loop = running_loop()
        self._thread = threading.Thread(target=work, name="workbench", daemon=True)
        self._thread.start()

    def post(self, change: Callable[[], None]) -> None:
        """Queue a change. With no event loop, as in a script, it waits for the next `deliver`."""
        self._posts.append(change)
        if self._loop is not None:
            with suppress(RuntimeError):  # it has closed
                self._loop.call_soon_threadsafe(self.deliver)

    def deliver(self) -> None:
        """Make the changes that are queued, on the calling thread."""
        with self.lock:
            while self._posts:
                change = self._posts.popleft()
                change()

    def wait(self) -> None:
        """Block until the work has ended, making its changes as they come."""
        while self._thread is not None and self._thread.is_alive():
            self._thread.join(_PATIENCE)
            self.deliver()
        self.deliver()
