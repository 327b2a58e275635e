"""Sets up the engine for a piece of work, and waits for it from ordinary code or a notebook."""

import math
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import TypeVar

import anyio
from anyio.from_thread import start_blocking_portal

from workbench.core.errors import ungrouped
from workbench.engine.display import attended, progress_display
from workbench.engine.job import Job
from workbench.engine.run_scope import RunScope
from workbench.engine.settings import Settings
from workbench.store import Database
from workbench.usercode.calling import ExitProofLoop
from workbench.util.interrupts import on_interrupt

T = TypeVar("T")
Work = Callable[[Job], Awaitable[T]]

_REFRESH = 0.1  # seconds between looks at the progress
_UNATTENDED = 5.0  # seconds for calls under way, where nobody can interrupt a second time
_INTERRUPTED = "it was interrupted"


@contextmanager
def open_job(settings: Settings, run_scope: RunScope | None = None) -> Iterator[Job]:
    """A job on the store. Inside `workbench report`, it shares that command's cost cap."""
    report = None
    if run_scope is None:
        report = settings.report
        run_scope = report.run_scope if report else RunScope.new()
    with Database(settings.folder) as database:
        job = Job(database, settings, run_scope)
        if report and report.interrupted:
            job.cancellation.reason = _INTERRUPTED
        try:
            yield job
        finally:
            if report:
                report.run_scope = report.run_scope.after(job.progress)
                report.files_read |= set(map(str, job.files_read.paths.copy()))
                report.save()


def wait_for(
    work: Work[T],
    settings: Settings,
    run_scope: RunScope | None = None,
    watch: Callable[[Job], int] = lambda job: 0,
) -> T:
    """Do the work on a loop of its own. A stop lets the calls under way finish; a second does not.

    An interrupt is a stop. `watch` is called several times a second, and gives how often the
    user has asked for a stop in another way.
    """
    news = SimpleQueue[object]()  # which, unlike an Event, a signal's handler may use
    interrupts = 0
    obeyed = 0  # stops that the job has been told of

    def interrupted() -> None:
        nonlocal interrupts
        if settings.report:
            settings.report.interrupted = True
        interrupts += 1
        if interrupts > 2:
            raise KeyboardInterrupt
        news.put(None)

    with (
        open_job(settings, run_scope) as job,
        progress_display(job.progress, settings.progress) as refresh,
        start_blocking_portal(backend_options={"loop_factory": ExitProofLoop}) as portal,
        on_interrupt(interrupted),
    ):
        future = portal.start_task_soon(job.drive, partial(work, job))
        future.add_done_callback(news.put)
        while True:
            orphaned = bool(settings.report and settings.report.orphaned)
            stops = interrupts + watch(job) + orphaned
            if stops > obeyed:
                obeyed = stops
                job.cancellation.by_user = True
                reason = _INTERRUPTED if interrupts else "it was stopped"
                portal.call(job.stop, reason, _grace(stops, interrupts, settings))
            with suppress(Empty):
                if news.get(timeout=_REFRESH) is future:
                    return future.result()
            refresh()


def _grace(stops: int, interrupts: int, settings: Settings) -> float:
    """The seconds that the calls under way get to finish."""
    if stops > 1:
        return 0
    if interrupts and not attended(settings):
        return _UNATTENDED
    return math.inf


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
