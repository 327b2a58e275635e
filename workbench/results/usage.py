"""What a run took, and how it ended."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from workbench.core.prices import total_cost
from workbench.engine.job import Job
from workbench.util.formatting import counted, dollars


class Usage(NamedTuple):
    calls: int = 0
    cached: int = 0
    cost: float | None = 0.0  # stored replies are free
    judge_calls: int = 0  # the judges' part of `calls` and `cost`
    judge_cost: float | None = 0.0
    unanswered: int = 0  # tries that the service may have billed all the same
    possibly_billed: float = 0.0  # their part of `cost`
    stopped: str | None = None  # why it ended early
    notes: Sequence[str] = ()  # on how it was made
    known_cost: float = 0.0  # of the calls whose price is known
    is_guess: bool = False  # an unanswered call had no token limit, and may have cost more

    def plus(self, job: Job) -> Usage:
        """With what a job has done so far. Any thread may ask."""
        done = job.progress
        return Usage(
            self.calls + done.calls,
            self.cached + done.cached,
            total_cost([self.cost, done.cost]),
            self.judge_calls + done.judge_calls,
            total_cost([self.judge_cost, done.judge_cost]),
            self.unanswered + done.unanswered,
            round(self.possibly_billed + done.possibly_billed, 10),
            self.stopped or job.cancellation.reason,
            list(dict.fromkeys([*self.notes, *job.freshness.notes, *job.spending.notes])),
            round(self.known_cost + done.spent, 10),
            self.is_guess or done.is_guess,
        )

    def __str__(self) -> str:
        cost = dollars(self.cost)
        if self.cost is None and self.known_cost:
            cost = f"unknown, and at least {dollars(self.known_cost)}"
        if self.possibly_billed and self.cost:
            tries = counted(self.unanswered, "unanswered call")
            part = f"with {dollars(self.possibly_billed)} possibly billed for {tries}"
            cost = f"{'about' if self.is_guess else 'up to'} {cost}, {part}"
        total = f"{counted(self.calls, 'call')} · {self.cached:,} cached · cost {cost}"
        judging = f"{counted(self.judge_calls, 'call')}, cost {dollars(self.judge_cost)}"
        return f"{total} · of which judging: {judging}" if self.judge_calls else total
