"""What the user's code prints, logs or warns: kept with its cell, with no keys in it.

Under holdout redaction, it is neither kept nor shown. `output_hooks` sends the text here.
"""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, Token
from typing import IO, TYPE_CHECKING, Self

from workbench.util.holdout_redaction import is_redacting, sealing
from workbench.util.secrets import Secrets
from workbench.util.values import encodable

if TYPE_CHECKING:
    from subprocess import Popen

LONGEST = 10_000  # characters that are kept of one step's output
_LONGEST_LINE = 2**20  # characters that wait for the end of their line
_COLOURS = re.compile(r"\x1b\[[\d;]*[A-Za-z]")  # ANSI escape sequences

Show = Callable[[str], object]


class Capture:
    """Collects what is printed inside its block, and in the tasks and pool threads started there.

    Text is taken a line at a time, so that a key which is written in pieces is still found.
    """

    def __init__(self, *, shows: bool = True) -> None:
        self.text = ""
        self.is_open = False
        self.shows = shows  # whether each line also goes where it was meant to
        self._unfinished: dict[Show | None, str] = {}  # each stream's last line
        self._programs: list[tuple[Popen[bytes], IO[bytes]]] = []
        self._token: Token[Capture | None]

    def __enter__(self) -> Self:
        self._token = _CURRENT.set(self)
        self.is_open = True
        return self

    def __exit__(self, *_: object) -> None:
        self._collect_from_programs()
        self.is_open = False
        _CURRENT.reset(self._token)
        while self._unfinished:
            show, line = self._unfinished.popitem()
            if line:
                self._keep(line + "\n", show)
        if self.text:  # a captured call may have shown a key that was printed before it
            self.text = Secrets().out_of(self.text)

    def write(self, text: str, show: Show | None = None) -> None:
        """Take some printed text. `show` writes to the stream that it was meant for."""
        if is_redacting():
            return
        text = self._unfinished.get(show, "") + text
        if len(text) > _LONGEST_LINE:
            end = len(text)
        else:
            end = max(text.rfind("\n"), text.rfind("\r")) + 1  # of the last whole line
        self._unfinished[show] = text[end:]
        if end:
            self._keep(text[:end], show)

    def follow(self, program: "Popen[bytes]", file: IO[bytes]) -> None:
        """Take a program's output from this file when the block ends."""
        self._programs.append((program, file))

    def _collect_from_programs(self) -> None:
        """Print what each finished program wrote, so that the hooks bring it back here."""
        while self._programs:
            program, file = self._programs.pop(0)
            with file:
                if program.poll() is not None:  # one that lives on may serve other cases
                    file.seek(0)
                    sys.stderr.write(file.read(_LONGEST_LINE).decode(errors="replace"))

    def _keep(self, lines: str, show: Show | None) -> None:
        lines = Secrets().out_of(lines)
        if len(self.text) <= LONGEST:
            self.text += encodable(_COLOURS.sub("", lines))
            if len(self.text) > LONGEST:
                self.text = f"{self.text[:LONGEST]}… (cut)\n"
        if show and self.shows:
            with own_output():
                show(lines)


_CURRENT: ContextVar[Capture | None] = ContextVar("capture", default=None)
_IS_OWN = ContextVar("own output", default=False)


def current_capture() -> Capture | None:
    capture = _CURRENT.get()
    if capture is not None and capture.is_open:
        return capture
    return None


def in_this_capture(work: Callable[..., object]) -> Callable[..., object]:
    """Wrap work for another thread, so that it has this one's capture and holdout redaction."""
    capture = _CURRENT.get()
    was_redacting = is_redacting()

    def carried(*args: object, **kwargs: object) -> object:
        token = _CURRENT.set(capture)
        try:
            with sealing(was_redacting):
                return work(*args, **kwargs)
        finally:
            _CURRENT.reset(token)

    return carried


@contextmanager
def own_output() -> Iterator[None]:
    """Let what the product itself prints in this block, such as its progress, go out as it is."""
    token = _IS_OWN.set(True)
    try:
        yield
    finally:
        _IS_OWN.reset(token)


def is_own_output() -> bool:
    return _IS_OWN.get()
