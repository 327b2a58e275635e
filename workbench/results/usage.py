"""What a run took, and how it ended."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from workbench.core.prices import total_cost
from workbench.engine.job import Job
from workbench.util.formatting import counted, dollars
from workbench.util.values import Json


class Usage(NamedTuple):
    """The calls and dollars that a run took, with notes on how it went."""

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
    app_calls: int | None = None  # the apps' part of `calls`; a stored run does not keep it

    def plus(self, job: Job) -> Usage:
        """Add what a job has done so far. Any thread may ask."""
        progress = job.progress
        notes = [*self.notes, *job.freshness.notes, *job.spending.notes]
        notes += job.caller.changing_prompts.notes
        return Usage(
            calls=self.calls + progress.calls,
            cached=self.cached + progress.cached,
            cost=total_cost([self.cost, progress.cost]),
            judge_calls=self.judge_calls + progress.judge_calls,
            judge_cost=total_cost([self.judge_cost, progress.judge_cost]),
            unanswered=self.unanswered + progress.unanswered,
            possibly_billed=round(self.possibly_billed + progress.possibly_billed, 10),
            stopped=self.stopped or job.cancellation.reason,
            notes=list(dict.fromkeys(notes)),
            known_cost=round(self.known_cost + progress.spent, 10),
            is_guess=self.is_guess or progress.is_guess,
            app_calls=self._app_calls_plus(progress.app_calls),
        )

    def to_stored(self) -> Json:
        """Give the fields that a stored or saved run keeps."""
        fields = self._asdict()
        del fields["app_calls"]
        return fields

    def _app_calls_plus(self, more: int) -> int | None:
        if self.app_calls is not None:
            return self.app_calls + more
        return None if self.calls else more

    def __str__(self) -> str:
        reused = f"{self.cached:,} reused from the store"
        made = calls_in_words(self.calls, self.app_calls)
        text = f"{made} · {reused} · cost {self._cost_text()}"
        if self.judge_calls:
            calls = counted(self.judge_calls, "call")
            text += f" · of which judging: {calls}, cost {dollars(self.judge_cost)}"
        return text

    def _cost_text(self) -> str:
        if self.cost is None and self.known_cost:
            return f"unknown, and at least {dollars(self.known_cost)}"
        if self.possibly_billed and self.cost:
            qualifier = "about" if self.is_guess else "up to"
            calls = counted(self.unanswered, "unanswered call")
            billed = f"{dollars(self.possibly_billed)} possibly billed for {calls}"
            return f"{qualifier} {dollars(self.cost)}, with {billed}"
        return dollars(self.cost)


def calls_in_words(calls: int, app_calls: int | None) -> str:
    """Count the calls, and say whether they went to models or to apps, if that is known."""
    total = counted(calls, "call")
    if not calls or app_calls is None:
        return total
    if not app_calls:
        return f"{total} to models"
    to_apps = "to apps (not counting any that the apps make)"
    if app_calls == calls:
        return f"{total} {to_apps}"
    return f"{total}: {calls - app_calls:,} to models, {app_calls:,} {to_apps}"
