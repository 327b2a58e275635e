"""Hooks on the ways in which Python code writes to the screen, held while the user's code runs.

A stream keeps its identity and gets a new `write`, since log handlers hold the stream itself.
"""

import subprocess
import sys
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import wraps
from types import MethodType
from typing import Any

from workbench.usercode.capture import (
    Capture,
    current_capture,
    in_this_capture,
    is_own_output,
    own_output,
)
from workbench.util.holdout_redaction import is_sealed
from workbench.util.notebook import headless
from workbench.util.secrets import Secrets

_LOCK = threading.Lock()
_USES: Counter[tuple[int, str]] = Counter()  # of each hook, by its object and attribute
_REPLACED: dict[tuple[int, str], Any] = {}  # what the object itself had there, if anything
_RUNNING: set["Hooks"] = set()


class Hooks:
    """The hooks of one piece of work.

    A thread that the user's code starts by itself belongs to no cell that we know of. Once
    `has_sealed_work`, what such a thread prints may be a holdout case's, and is dropped.
    """

    def __init__(self) -> None:
        self.has_sealed_work = False
        self.is_watched = not headless()  # else whatever is shown would be published

    def note_sealed_work(self) -> None:
        """Hooks that outlast these, such as a whole command's, take note too."""
        if not self.has_sealed_work:
            for hooks in {self, *_RUNNING.copy()}:
                hooks.has_sealed_work = True

    def capture(self) -> Capture:
        """For one step of a cell's work."""
        return Capture(shows=self.is_watched)

    @contextmanager
    def installed(self) -> Iterator[None]:
        with ExitStack() as hooks:
            for stream in _streams():
                if type(stream).__module__.startswith("ipykernel"):
                    hooks.enter_context(_hook(type(stream), "write", _NotebookWrite))
                else:
                    hooks.enter_context(_hook(stream, "write", _writing))
            shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
            if shell is not None:
                hooks.enter_context(_hook(shell.display_pub, "publish", _displaying))
            hooks.enter_context(_hook(subprocess.Popen, "__init__", _starting))
            hooks.enter_context(_hook(ThreadPoolExecutor, "submit", _submitting))
            _RUNNING.add(self)
            hooks.callback(_RUNNING.discard, self)
            yield


@contextmanager
def captured(*, shows: bool) -> Iterator[Capture]:
    """What the user's code prints in this block, outside any job."""
    if shows and (outer := current_capture()):  # which decides where it goes
        yield outer
        return
    hooks = Hooks()
    with hooks.installed(), Capture(shows=shows and hooks.is_watched) as capture:
        yield capture


def _streams() -> list[Any]:
    streams = sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__
    return [stream for stream in streams if hasattr(stream, "__dict__")]


@contextmanager
def _hook(owner: Any, name: str, wrap: Callable[[Any], Any]) -> Iterator[None]:
    """Wrap an attribute, until the last of the blocks that need it has ended."""
    key = id(owner), name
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
                if (original := _REPLACED.pop(key)) is None:
                    delattr(owner, name)
                else:
                    setattr(owner, name, original)


def _may_be_sealed() -> bool:
    """Of output that belongs to no cell. The main thread's is the user's own doing."""
    if is_sealed():
        return True
    is_stray = threading.current_thread() is not threading.main_thread()
    return is_stray and any(hooks.has_sealed_work for hooks in _RUNNING.copy())


def _writing(write: Callable[[str], int]) -> Callable[[str], int]:
    def hooked(text: str) -> int:
        if is_own_output() or not isinstance(text, str):
            return write(text)
        if capture := current_capture():
            capture.write(text, write)
        elif not _may_be_sealed():
            is_main = threading.current_thread() is threading.main_thread()
            clean = Secrets().out_of_output(text) if is_main else Secrets().out_of(text)
            with own_output():  # since one stream may write to another
                write(clean)
        return len(text)

    vars(hooked)["unhooked"] = write
    return hooked


class _NotebookWrite:
    """`write` on the class of a notebook's streams.

    IPython gives each stream a `write` of its own for every notebook cell, and puts the old one
    back afterwards. A hook on the stream itself would be lost then, and this one stays on top.
    """

    def __init__(self, write: Callable[..., int]) -> None:
        self._write = write

    def __get__(self, stream: object, owner: type) -> Callable[..., int]:
        if stream is None:
            return self._write
        return _writing(vars(stream).get("write") or MethodType(self._write, stream))

    def __set__(self, stream: object, write: Callable[[str], int]) -> None:
        vars(stream)["write"] = getattr(write, "unhooked", write)


def _displaying(publish: Callable[..., None]) -> Callable[..., None]:
    """IPython's `display`, which rich and the progress bars use in a notebook."""

    def hooked(data: dict[str, Any], *args: object, **kwargs: object) -> None:
        capture = None if is_own_output() else current_capture()
        if capture is not None:
            capture.write(f"{data.get('text/plain', '')}\n")
            if capture.shows and not is_sealed():
                publish(Secrets().out_of(data), *args, **kwargs)
        elif is_own_output() or not _may_be_sealed():
            publish(data, *args, **kwargs)

    return hooked


def _starting(start: Callable[..., None]) -> Callable[..., None]:
    """A program that would write to our own streams writes to a file."""

    @wraps(start)
    def hooked(program: "subprocess.Popen[bytes]", /, *args: object, **kwargs: Any) -> None:
        capture, ours = current_capture(), (None, *_streams())
        names = [name for name in ("stdout", "stderr") if kwargs.get(name) in ours]
        if capture is None or not names or len(args) > 4:  # the fifth argument is `stdout`
            return start(program, *args, **kwargs)
        with ExitStack() as unless_it_starts:
            file = unless_it_starts.enter_context(tempfile.TemporaryFile())
            start(program, *args, **kwargs | dict.fromkeys(names, file))
            unless_it_starts.pop_all()
        return capture.follow(program, file)

    return hooked


def _submitting(submit: Callable[..., Any]) -> Callable[..., Any]:
    """Work that a cell hands to a pool of threads stays that cell's."""

    @wraps(submit)
    def hooked(pool: ThreadPoolExecutor, work: Any, /, *args: object, **kwargs: object) -> Any:
        if current_capture() is not None:
            work = in_this_capture(work)
        return submit(pool, work, *args, **kwargs)

    return hooked
