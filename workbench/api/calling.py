"""Sets up the engine for a piece of work, and waits for it from ordinary code or a notebook."""

from __future__ import annotations

import math
from collections.abc import Awaitable, Callable, Iterator, Mapping
from concurrent.futures import wait
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypedDict, TypeVar

import anyio
from anyio.from_thread import start_blocking_portal

from workbench.api.handover import from_command, to_command
from workbench.api.progress import attended, progress_display
from workbench.core.errors import Place, ungrouped
from workbench.core.functions import StayingLoop
from workbench.core.suite import BaseSuite
from workbench.engine.caller import Caller
from workbench.engine.settings import Settings, Sitting
from workbench.store import Database

T = TypeVar("T")
Work = Callable[[Caller], Awaitable[T]]

_REFRESH = 0.1  # seconds between looks at the progress
_UNATTENDED = 5.0  # seconds for calls under way, where nobody can interrupt a second time
_INTERRUPTED = "it was interrupted"


class CallOptions(TypedDict, total=False):
    """The options of everything that calls models. None means the default."""

    store: str | Path | None
    concurrency: int | None
    repeats: int | None
    fresh: bool | None
    max_cost: float | None
    retries: int | None
    timeout: float | None
    batch: bool | None
    dask: Any
    progress: bool | None


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value is not None}


def settings_for(suite: BaseSuite, options: Mapping[str, Any]) -> Settings:
    return settings_in(suite.folder, options)


def settings_in(folder: Path, options: Mapping[str, Any]) -> Settings:
    """The options, checked, with the store's folder settled."""
    settings = Settings.parse(from_command("options") | given(options), Place())
    store = settings.store or folder / ".workbench"
    return settings.model_copy(update={"store": store.expanduser().absolute()})


@contextmanager
def open_caller(settings: Settings, sitting: Sitting | None = None) -> Iterator[Caller]:
    in_report = sitting is None and from_command("sitting")
    sitting = sitting or (Sitting(**in_report) if in_report else Sitting.new())
    with Database(settings.folder) as database:
        caller = Caller(database, settings, sitting)
        if from_command("stop"):
            caller.halt.reason = _INTERRUPTED
        try:
            yield caller
        finally:
            if in_report:
                to_command("sitting", sitting.after(caller.progress)._asdict)


def wait_for(
    work: Work[T],
    settings: Settings,
    sitting: Sitting | None = None,
    watch: Callable[[Caller], int] = lambda caller: 0,
) -> T:
    """Do the work on a loop of its own. A stop lets the calls under way finish; a second does not.

    An interrupt is a stop. `watch` is called several times a second, and gives how many others
    the user has asked for.
    """
    with (
        open_caller(settings, sitting) as caller,
        progress_display(caller.progress, settings.progress) as refresh,
        start_blocking_portal(backend_options={"loop_factory": StayingLoop}) as portal,
    ):
        future = portal.start_task_soon(caller.drive, partial(work, caller))
        interrupts = obeyed = 0
        while True:
            try:
                if (stops := interrupts + watch(caller)) > obeyed:
                    caller.halt.by_user, obeyed = True, stops
                    patience = _UNATTENDED if interrupts and not attended() else math.inf
                    reason = _INTERRUPTED if interrupts else "it was stopped"
                    portal.call(caller.stop, reason, patience if stops == 1 else 0)
                if wait([future], _REFRESH).done:
                    return future.result()
                refresh()
            except KeyboardInterrupt:
                if (interrupts := interrupts + 1) > 2:
                    raise


async def await_for(work: Work[T], settings: Settings) -> T:
    """Do the work on the running loop."""
    with (
        open_caller(settings) as caller,
        progress_display(caller.progress, settings.progress) as refresh,
    ):

        async def keep_refreshing() -> None:
            while True:
                await anyio.sleep(_REFRESH)
                refresh()

        with ungrouped():
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(keep_refreshing)
                result = await caller.drive(partial(work, caller))
                tasks.cancel_scope.cancel()
    return result
