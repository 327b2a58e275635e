"""One piece of work that calls models: its cap, its progress, and its way to stop."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

import anyio

from workbench.core.cell import Cell
from workbench.core.errors import ungrouped
from workbench.core.opened_files import FilesRead, OpenedFiles, listening
from workbench.core.output_hooks import Hooks
from workbench.core.variant import Variant
from workbench.engine.caller import Caller
from workbench.engine.cluster import MOST_TASKS
from workbench.engine.freshness import Freshness
from workbench.engine.halt import Halt
from workbench.engine.lanes import Lanes
from workbench.engine.progress import Progress
from workbench.engine.settings import Settings, Sitting
from workbench.engine.spending import Cap, Spending
from workbench.store import Database

T = TypeVar("T")
R = TypeVar("R")
_USUAL_WIDTH = 16


class Job:
    """`width` is how many tasks it takes to keep a model or the graders busy."""

    def __init__(self, database: Database, settings: Settings, sitting: Sitting) -> None:
        self.database, self.settings = database, settings
        self.progress, self.halt = Progress(), Halt()
        self.sitting = sitting
        self.report = sitting.token if sitting.is_report else None
        self.opens_holdout = False  # whether the user has asked to see holdout cases
        self.files_read = FilesRead()
        self.output_hooks = Hooks()
        self.opened_files: OpenedFiles | None = None  # set to learn which files graders read
        self.graded_with_env: list[Cell] = []  # which looking at the store cannot grade again
        self.errors: list[tuple[Variant, Cell]] = []  # of first samples, which no store keeps
        caps = [] if settings.max_cost is None else [Cap(settings.max_cost)]
        caps += [Cap(sitting.cap, sitting.spent)] if sitting.cap is not None else []
        cap = min(caps, key=lambda each: each.left, default=None)
        self.spending = Spending(cap, self.halt, self.progress)
        self.freshness = Freshness(database, settings.fresh, sitting)
        self.lanes = Lanes(database, settings, self.halt, self.progress, self.spending)
        self.caller = Caller(database, self.lanes, self.freshness, self.halt, sitting.token)
        self.width = settings.concurrency or (MOST_TASKS if self.lanes.cluster else _USUAL_WIDTH)

    async def drive(self, work: Callable[[], Awaitable[T]]) -> T:
        """Do work that makes calls, then close the connections."""
        finished = False
        try:
            with ungrouped(), listening(self.files_read.note), self.output_hooks.installed():
                result = await work()
            finished = self.halt.reason is None
        finally:
            self.freshness.end(finished)
            with anyio.CancelScope(shield=True):
                await self.lanes.close()
        if self.halt.error is not None:
            raise self.halt.error
        return result

    def stop(self, reason: str, grace: float) -> None:
        """The user's stop. Calls under way have `grace` seconds to be answered and stored."""
        self.halt.by_user = self.progress.stopping = True
        self.halt.trigger(reason, grace)

    async def for_each(
        self, items: Sequence[T], work: Callable[[T], Awaitable[R]], step: str
    ) -> list[R]:
        """Work on several items at a time, and give the results in order. `step` names the work."""
        results: dict[int, R] = {}
        waiting = enumerate(items)

        async def worker() -> None:
            for index, item in waiting:
                results[index] = await work(item)
                self.progress.done += 1

        if items:
            self.progress.begin(step, len(items))
        async with anyio.create_task_group() as workers:
            for _ in range(min(self.width, len(items))):
                workers.start_soon(worker)
        return [results[index] for index in range(len(items))]
