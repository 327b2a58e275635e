"""One piece of work that calls models: its cap, its progress, and its way to stop."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

import anyio

from workbench.core.cell import Cell
from workbench.core.errors import ungrouped
from workbench.core.variant import Variant
from workbench.engine.caller import Caller
from workbench.engine.cancellation import Cancellation
from workbench.engine.client import JobControls
from workbench.engine.clients import Clients
from workbench.engine.cluster import MOST_TASKS
from workbench.engine.freshness import Freshness
from workbench.engine.progress import Progress
from workbench.engine.run_scope import RunScope
from workbench.engine.settings import Settings
from workbench.engine.spending import Cap, Spending
from workbench.engine.tool_servers import ToolServers
from workbench.store import Database
from workbench.usercode.opened_files import FilesRead, OpenedFiles, listening
from workbench.usercode.output_hooks import Hooks

T = TypeVar("T")
R = TypeVar("R")
_USUAL_WIDTH = 16


class Job:
    """One piece of work that calls models, with all that its calls share.

    `width` is how many tasks it takes to keep a model or the graders busy.
    """

    def __init__(self, database: Database, settings: Settings, run_scope: RunScope) -> None:
        self.database = database
        self.settings = settings
        self.progress = Progress()
        self.cancellation = Cancellation()
        self.run_scope = run_scope
        self.report = run_scope.token if run_scope.is_report else None
        self.opens_holdout = False  # whether the user has asked to see holdout cases
        self.files_read = FilesRead()
        self.output_hooks = Hooks()
        self.opened_files: OpenedFiles | None = None  # set to learn which files graders read
        self.graded_with_env: list[Cell] = []  # which looking at the store cannot grade again
        self.errors: list[tuple[Variant, Cell]] = []  # of first samples, which no store keeps
        self.spending = Spending(
            _tightest_cap(settings, run_scope), self.cancellation, self.progress
        )
        self.freshness = Freshness(database, settings.fresh, run_scope)
        self.clients = Clients(
            database,
            JobControls(
                settings=settings,
                cancellation=self.cancellation,
                progress=self.progress,
                spending=self.spending,
            ),
        )
        self.caller = Caller(
            database,
            clients=self.clients,
            freshness=self.freshness,
            cancellation=self.cancellation,
            token=run_scope.token,
        )
        self.tool_servers = ToolServers()
        usual_width = MOST_TASKS if self.clients.cluster else _USUAL_WIDTH
        self.width = settings.concurrency or usual_width

    async def drive(self, work: Callable[[], Awaitable[T]]) -> T:
        """Do work that makes calls, then close the connections."""
        finished = False
        try:
            with ungrouped(), listening(self.files_read.note), self.output_hooks.installed():
                result = await work()
            finished = self.cancellation.reason is None
        finally:
            self.freshness.end(finished)
            with anyio.CancelScope(shield=True):
                await self.tool_servers.close()
                await self.clients.close()
        if self.cancellation.error is not None:
            raise self.cancellation.error
        return result

    def stop(self, reason: str, grace: float) -> None:
        """The user's stop. Calls under way have `grace` seconds to be answered and stored."""
        self.cancellation.by_user = self.progress.stopping = True
        self.cancellation.trigger(reason, grace)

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


def _tightest_cap(settings: Settings, run_scope: RunScope) -> Cap | None:
    """The job's own cap or that of the whole run, whichever has less left."""
    caps = []
    if settings.max_cost is not None:
        caps.append(Cap(settings.max_cost))
    if run_scope.cap is not None:
        caps.append(Cap(run_scope.cap, run_scope.spent))
    return min(caps, key=lambda cap: cap.left, default=None)
