"""Shows a run's progress where the user is: in a notebook, a terminal or a log."""

import html
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from workbench.engine.progress import Progress
from workbench.engine.settings import Settings
from workbench.usercode.printed_output import own_output
from workbench.util.notebook import headless, kernel
from workbench.util.values import Json

Refresh = Callable[[], None]

_LOG_EVERY = 5.0  # seconds


def attended(settings: Settings) -> bool:
    """Whether somebody is there to interrupt a second time."""
    if settings.report:
        return settings.report.attended
    return not headless() if kernel() is not None else sys.stderr.isatty()


@contextmanager
def progress_display(progress: Progress, wanted: bool) -> Iterator[Refresh]:
    """A context that gives a function to call now and then."""
    with _where_the_user_is(progress, wanted) as refresh:
        yield own_output()(refresh)


def _where_the_user_is(progress: Progress, wanted: bool) -> AbstractContextManager[Refresh]:
    if not wanted:
        return nullcontext(lambda: None)
    if kernel() is not None and not headless():
        return _in_notebook(progress)
    return _in_terminal(progress) if sys.stderr.isatty() else _in_log(progress)


@contextmanager
def _in_notebook(progress: Progress) -> Iterator[Refresh]:
    from IPython.display import DisplayHandle

    handle: Any = DisplayHandle()  # type: ignore[no-untyped-call]
    handle.display({"text/plain": ""}, raw=True)

    def refresh() -> None:
        bar = f'<progress value="{progress.done}" max="{progress.total or 1}"></progress>'
        text = f'<span class="mathjax_ignore">{html.escape(progress.line())}</span>'
        handle.update({"text/html": f"{bar} {text}"}, raw=True)

    try:
        yield refresh
    finally:
        handle.update({"text/plain": ""}, raw=True)


@contextmanager
def _in_terminal(progress: Progress) -> Iterator[Refresh]:
    from rich.console import Console
    from rich.progress import BarColumn, TextColumn
    from rich.progress import Progress as Bars

    columns = BarColumn(20), TextColumn("{task.description}", markup=False)
    options: Json = {"transient": True, "redirect_stdout": False, "auto_refresh": False}
    with Bars(*columns, console=Console(stderr=True), **options) as bars:
        bar = bars.add_task("")

        def refresh() -> None:
            done = progress.done
            total = progress.total or None
            bars.update(bar, description=progress.line(), completed=done, total=total, refresh=True)

        yield refresh


@contextmanager
def _in_log(progress: Progress) -> Iterator[Refresh]:
    last = time.monotonic()
    announced = False
    stopping = False

    def refresh() -> None:
        nonlocal last, announced, stopping
        now = time.monotonic()
        first_wait = progress.waiting_until > now and not announced
        if first_wait or progress.stopping != stopping or now - last >= _LOG_EVERY:
            last = now
            announced = announced or first_wait
            stopping = progress.stopping
            print(progress.line(), file=sys.stderr, flush=True)

    yield refresh
