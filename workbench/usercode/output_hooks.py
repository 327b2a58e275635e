"""Hooks on the ways in which Python code writes to the screen, held while the user's code runs.

A stream keeps its identity and gets a new `write`, since log handlers hold the stream itself.
"""

import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import wraps
from types import MethodType
from typing import Any

from workbench.usercode.model_calls import handled_by, with_this_handler
from workbench.usercode.patching import patched
from workbench.usercode.printed_output import (
    Capture,
    current_capture,
    in_this_capture,
    is_own_output,
    own_output,
)
from workbench.util.holdout_redaction import is_redacting
from workbench.util.notebook import headless, ipython_shell
from workbench.util.secrets import Secrets

_RUNNING: set["Hooks"] = set()


class Hooks:
    """The hooks that send printed output to the right capture, during one piece of work.

    A thread that the user's code starts by itself belongs to no cell that we know of. Once
    `has_holdout_work`, what such a thread prints may be a holdout case's, and is dropped.
    """

    def __init__(self) -> None:
        self.has_holdout_work = False
        self.is_watched = not headless()  # else whatever is shown would be published

    def note_holdout_work(self) -> None:
        """Note that a holdout case is being worked on.

        Hooks that outlast these, such as a whole command's, take note too.
        """
        if not self.has_holdout_work:
            for hooks in {self, *_RUNNING.copy()}:
                hooks.has_holdout_work = True

    def capture(self) -> Capture:
        """A new capture, for one step of a cell's work."""
        return Capture(shows=self.is_watched)

    @contextmanager
    def installed(self) -> Iterator[None]:
        with ExitStack() as hooks:
            for stream in _streams():
                if type(stream).__module__.startswith("ipykernel"):
                    hooks.enter_context(patched(type(stream), "write", _NotebookWrite))
                else:
                    hooks.enter_context(patched(stream, "write", _wrap_write))
            shell = ipython_shell()
            if shell is not None:
                hooks.enter_context(patched(shell.display_pub, "publish", _wrap_publish))
            hooks.enter_context(patched(subprocess.Popen, "__init__", _wrap_popen_init))
            hooks.enter_context(patched(ThreadPoolExecutor, "submit", _wrap_submit))
            _RUNNING.add(self)
            hooks.callback(_RUNNING.discard, self)
            yield


@contextmanager
def captured(*, shows: bool) -> Iterator[Capture]:
    """Capture what the user's code prints in this block, outside any job."""
    outer = current_capture()
    if shows and outer:  # the outer capture decides where the text goes
        yield outer
        return
    hooks = Hooks()
    with hooks.installed(), Capture(shows=shows and hooks.is_watched) as capture:
        yield capture


def _streams() -> list[Any]:
    streams = sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__
    return [stream for stream in streams if hasattr(stream, "__dict__")]


def _may_be_holdout_output() -> bool:
    """Whether output that belongs to no cell could be a holdout case's."""
    if is_redacting():
        return True
    if _is_main_thread():  # whose output is the user's own doing
        return False
    return any(hooks.has_holdout_work for hooks in _RUNNING.copy())


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _wrap_write(write: Callable[[str], int]) -> Callable[[str], int]:
    """Wrap a stream's `write`, so that text goes to the current capture, or out with no keys."""

    def hooked(text: str) -> int:
        if is_own_output() or not isinstance(text, str):
            return write(text)
        if capture := current_capture():
            capture.write(text, write)
        elif not _may_be_holdout_output():
            secrets = Secrets()
            clean = secrets.out_of_output(text) if _is_main_thread() else secrets.out_of(text)
            with own_output():  # since one stream may write to another
                write(clean)
        return len(text)

    vars(hooked)["unhooked"] = write
    return hooked


class _NotebookWrite:
    """A descriptor that stands for `write` on the class of a notebook's streams.

    IPython gives each stream a `write` of its own for every notebook cell, and puts the old one
    back afterwards. A hook on the stream itself would be lost then, and this one stays on top.
    """

    def __init__(self, write: Callable[..., int]) -> None:
        self._write = write

    def __get__(self, stream: object, owner: type) -> Callable[..., int]:
        if stream is None:
            return self._write
        return _wrap_write(vars(stream).get("write") or MethodType(self._write, stream))

    def __set__(self, stream: object, write: Callable[[str], int]) -> None:
        vars(stream)["write"] = getattr(write, "unhooked", write)


def _wrap_publish(publish: Callable[..., None]) -> Callable[..., None]:
    """Wrap IPython's `display`, which rich and the progress bars use in a notebook."""

    def hooked(data: dict[str, Any], *args: object, **kwargs: object) -> None:
        if is_own_output():
            publish(data, *args, **kwargs)
        elif capture := current_capture():
            capture.write(f"{data.get('text/plain', '')}\n")
            if capture.shows and not is_redacting():
                publish(Secrets().out_of(data), *args, **kwargs)
        elif not _may_be_holdout_output():
            publish(data, *args, **kwargs)

    return hooked


def _wrap_popen_init(start: Callable[..., None]) -> Callable[..., None]:
    """Wrap `Popen`, so that a program that would write to our own streams writes to a file."""

    @wraps(start)
    def hooked(program: "subprocess.Popen[bytes]", /, *args: object, **kwargs: Any) -> None:
        capture = current_capture()
        our_streams = (None, *_streams())  # with None, a program inherits ours
        names = [name for name in ("stdout", "stderr") if kwargs.get(name) in our_streams]
        has_positional_stdout = len(args) > 4
        if capture is None or not names or has_positional_stdout:
            return start(program, *args, **kwargs)
        with ExitStack() as cleanup_on_failure:
            file = cleanup_on_failure.enter_context(tempfile.TemporaryFile())
            for name in names:
                kwargs[name] = file
            start(program, *args, **kwargs)
            cleanup_on_failure.pop_all()
        return capture.follow(program, file)

    return hooked


def _wrap_submit(submit: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a thread pool's `submit`, so that output and model calls there keep their cell."""

    @wraps(submit)
    def hooked(pool: ThreadPoolExecutor, work: Any, /, *args: object, **kwargs: object) -> Any:
        if current_capture() is not None:
            work = in_this_capture(work)
        work = with_this_handler(work)
        with handled_by(None):  # a thread that the pool starts now will serve other cells too
            return submit(pool, work, *args, **kwargs)

    return hooked
