"""Sets up the engine for a piece of work, and waits for it from ordinary code or a notebook."""

import math
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TypeVar

import anyio
from anyio.from_thread import start_blocking_portal

from workbench.core.errors import Place, ungrouped
from workbench.core.functions import StayingLoop
from workbench.core.interrupts import on_interrupt
from workbench.core.options import given
from workbench.engine import report_scope
from workbench.engine.display import attended, progress_display
from workbench.engine.job import Job
from workbench.engine.settings import Settings, Sitting
from workbench.store import Database

T = TypeVar("T")
Work = Callable[[Job], Awaitable[T]]

_REFRESH = 0.1  # seconds between looks at the progress
_UNATTENDED = 5.0  # seconds for calls under way, where nobody can interrupt a second time
_INTERRUPTED = "it was interrupted"


def settings_in(folder: Path, options: Mapping[str, object]) -> Settings:
    """The options, checked, with the store's folder settled."""
    defaults = report_scope.current.options if report_scope.current else {}
    settings = Settings.parse(defaults | given(options), Place())
    store = settings.store or folder / ".workbench"
    return settings.model_copy(update={"store": store.expanduser().absolute()})


@contextmanager
def open_job(settings: Settings, sitting: Sitting | None = None) -> Iterator[Job]:
    report = None if sitting else report_scope.current
    with Database(settings.folder) as database:
        job = Job(database, settings, sitting or (report.sitting if report else Sitting.new()))
        if report and report.interrupted:
            job.halt.reason = _INTERRUPTED
        try:
            yield job
        finally:
            if report:
                report.sitting = report.sitting.after(job.progress)
                report.files_read |= set(map(str, job.files_read.paths.copy()))
                report.save()


def wait_for(
    work: Work[T],
    settings: Settings,
    sitting: Sitting | None = None,
    watch: Callable[[Job], int] = lambda job: 0,
) -> T:
    """Do the work on a loop of its own. A stop lets the calls under way finish; a second does not.

    An interrupt is a stop. `watch` is called several times a second, and gives how many others
    the user has asked for.
    """
    news = SimpleQueue[object]()  # which, unlike an Event, a signal's handler may use
    interrupts = obeyed = 0

    def interrupted() -> None:
        nonlocal interrupts
        if report_scope.current:
            report_scope.current.interrupted = True
        if (interrupts := interrupts + 1) > 2:
            raise KeyboardInterrupt
        news.put(None)

    with (
        open_job(settings, sitting) as job,
        progress_display(job.progress, settings.progress) as refresh,
        start_blocking_portal(backend_options={"loop_factory": StayingLoop}) as portal,
        on_interrupt(interrupted),
    ):
        future = portal.start_task_soon(job.drive, partial(work, job))
        future.add_done_callback(news.put)
        while True:
            orphaned = bool(report_scope.current and report_scope.current.orphaned)
            if (stops := interrupts + watch(job) + orphaned) > obeyed:
                job.halt.by_user, obeyed = True, stops
                patience = _UNATTENDED if interrupts and not attended() else math.inf
                reason = _INTERRUPTED if interrupts else "it was stopped"
                portal.call(job.stop, reason, patience if stops == 1 else 0)
            with suppress(Empty):
                if news.get(timeout=_REFRESH) is future:
                    return future.result()
            refresh()


async def await_for(work: Work[T], settings: Settings) -> T:
    """Do the work on the running loop."""
    with open_job(settings) as job, progress_display(job.progress, settings.progress) as refresh:

        async def keep_refreshing() -> None:
            while True:
                await anyio.sleep(_REFRESH)
                refresh()

        with ungrouped():
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(keep_refreshing)
                result = await job.drive(partial(work, job))
                tasks.cancel_scope.cancel()
    return result
