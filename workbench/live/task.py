"""One piece of a session's background work, and the results that it has so far."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from workbench.engine.estimate import Estimate, estimate_of
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.engine.progress import Progress
from workbench.results.past_runs import record
from workbench.results.run import Run, run_of
from workbench.results.usage import Usage
from workbench.suite.suite import Suite


class StoredResults(NamedTuple):
    """What the store has for a state, and what Run would take."""

    run: Run
    needed: Estimate


@dataclass
class SessionTask:
    """What work in the background shares with the thread that watches it."""

    evaluator: Evaluator | None = None  # whose cells are being filled
    parts: list[Evaluator] = field(default_factory=list)  # not yet shown in full
    results: StoredResults | None = None  # once it has ended
    progress: Progress | None = None
    last_update: float = 0.0  # on the monotonic clock
    update_time: float = 0.0  # seconds that the last update took

    def run_so_far(self) -> Run | None:
        """Give the cells to show now. A finished part is given once, and then dropped."""
        run = run_of(self.evaluator) if self.evaluator else None
        parts = self.parts.copy()  # the work may add to the list meanwhile
        if not parts:
            return run
        del self.parts[: len(parts) - 1]
        latest = run_of(parts[-1])
        return replace(latest, _cells=[cell for part in parts for cell in part.cells])

    def keep_results(self, evaluator: Evaluator, job: Job) -> None:
        """Keep an evaluator's cells as the results, with what the job took."""
        run = run_of(evaluator)
        usage = Usage(notes=run._usage.notes).plus(job)
        self.results = StoredResults(replace(run, _usage=usage), estimate_of(evaluator))


async def load_cells(suite: Suite, task: SessionTask, job: Job) -> None:
    """Grade the stored replies, and show the cells as they come."""
    task.evaluator = Evaluator(suite, job)
    await _grade_stored(task.evaluator, job)


async def fill_cells(suite: Suite, task: SessionTask, job: Job, *, add_to_history: bool) -> None:
    """Make the missing calls. The cells show only once the stored ones are graded."""
    evaluator = Evaluator(suite, job)
    await _grade_stored(evaluator, job)
    task.evaluator = evaluator
    await evaluator.fill()
    if add_to_history and job.progress.calls:
        record(job, run_of(evaluator))


async def _grade_stored(evaluator: Evaluator, job: Job) -> None:
    job.progress.begin("Grading", len(evaluator.cells))
    await evaluator.grade_stored()
    job.progress.begin("", 0)
