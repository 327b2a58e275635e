"""What several suites have spent together, under one cap."""

from workbench.engine.job import Job
from workbench.engine.run_scope import RunScope
from workbench.engine.settings import Settings
from workbench.engine.waiting import T, Work, wait_for


class Bill:
    """The calls and dollars of one command, whose suites share a cap and stop together."""

    def __init__(self, cap: float | None = None) -> None:
        self.is_interrupted = False
        self.total = RunScope.new()._replace(cap=cap)
        self._charged = 0.0  # to the cap, which also counts guesses at what was not reported

    def limiting(self, scope: RunScope) -> RunScope:
        """Give a new scope the cap, and what has been charged to it."""
        return scope._replace(cap=self.total.cap, spent=self._charged)

    def wait_for(self, work: Work[T], settings: Settings, scope: RunScope | None = None) -> T:
        """Do the work under what is left of the cap. Its calls count even if it fails."""
        jobs: list[Job] = []

        async def noting_job(job: Job) -> T:
            jobs.append(job)
            return await work(job)

        try:
            return wait_for(noting_job, settings, self.limiting(scope or RunScope.new()))
        finally:
            for job in jobs:
                self.total = self.total.after(job.progress)
                self._charged += job.spending.charged
                self.is_interrupted |= job.cancellation.by_user

    def add(self, before: RunScope, after: RunScope, *, charged: float) -> RunScope:
        """Count what another process did in a scope from `limiting`. Returns that part alone.

        `charged` is what that process is known to have counted against the cap.
        """
        own = after._replace(spent=after.spent - before.spent)
        self.total = self.total._replace(
            calls=self.total.calls + own.calls,
            spent=self.total.spent + own.spent,
            possibly_billed=self.total.possibly_billed + own.possibly_billed,
            unpriced=self.total.unpriced + own.unpriced,
            is_guess=self.total.is_guess or own.is_guess,
        )
        self._charged += max(own.spent, charged)
        return own
