"""Counts of the work so far. The engine writes them, and any thread may read them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from workbench.core.prices import total_cost
from workbench.util.formatting import counted, dollars
from workbench.util.values import printable, shorten

_LONG_WAIT = 3.0  # seconds with no answer from anyone
_FEWEST_TO_TIME = 10  # pieces of work


@dataclass(slots=True)
class Progress:
    """How far a job has come, and what it has spent."""

    step: str = "Running"
    done: int = 0
    total: int = 0
    calls: int = 0  # every try counts
    app_calls: int = 0  # the part of `calls` that went to apps whose model calls are not seen
    under_way: int = 0
    behind_others: int = 0  # calls that another run is making
    cached: int = 0  # cells of the first matrix whose reply was stored, and replayed calls
    planned: bool = False
    errors: int = 0
    spent: float = 0.0
    unpriced: int = 0  # replies of unknown cost
    unanswered: int = 0  # tries that the service may have billed all the same
    possibly_billed: float = 0.0  # their part of `spent`, each at its token limit
    is_guess: bool = False  # one of them had no such limit, and may have cost more
    stopping: bool = False
    judge_calls: int = 0  # the part of `calls` that went to judges
    judge_cost: float | None = 0.0
    waiting_for: str = ""
    waiting_until: float = 0.0
    awaited: str = ""  # the model that was last asked, or is being loaded
    _quiet_since: float = 0.0
    _first_reply: tuple[float, int] | None = None  # its time, and `done` then

    @property
    def cost(self) -> float | None:
        """The dollars spent, or None if a reply's cost is unknown."""
        return None if self.unpriced else round(self.spent, 10)

    def begin(self, step: str, total: int) -> None:
        self.step = step
        self.done = 0
        self.total = total
        self._first_reply = None

    @contextmanager
    def awaiting(self, label: str) -> Iterator[None]:
        if not self.under_way:
            self._quiet_since = time.monotonic()
        self.awaited = label
        self.under_way += 1
        try:
            yield
        finally:
            self.under_way -= 1
            self._quiet_since = time.monotonic()

    def pay(self, cost: float | None, judging: bool) -> None:
        self._first_reply = self._first_reply or (time.monotonic(), self.done)
        if judging:
            self.judge_cost = total_cost([self.judge_cost, cost])
        self.spent += cost or 0
        self.unpriced += cost is None

    def perhaps_pay(self, most: float | None, judging: bool, is_guess: bool) -> None:
        self.is_guess |= is_guess
        self.pay(most, judging)
        self.unanswered += most != 0
        self.possibly_billed += most or 0

    def wait(self, reason: str, seconds: float) -> None:
        self.waiting_for = reason
        self.waiting_until = max(self.waiting_until, time.monotonic() + seconds)

    def line(self) -> str:
        if self.stopping and self.under_way:
            waiting = f"Stopping: waiting for {counted(self.under_way, 'call')} under way"
            return f"{waiting}. Stop again to quit now · {self}"
        if self.step == "Running" and not (self.total or self.planned):
            return "Looking for stored replies"
        return f"{self.step} {self.done:,} of {self.total:,}{self._time_left()} · {self}"

    def delay(self) -> str:
        """Say what the work is held up by, or give an empty text if it is not."""
        if (left := self.waiting_until - time.monotonic()) > 0:
            return f"retrying in {left:.0f} s after {shorten(self.waiting_for, 60)}"
        if self.behind_others and not self.under_way:
            return "waiting for another run's calls"
        if self.under_way and (quiet := time.monotonic() - self._quiet_since) > _LONG_WAIT:
            return f"no answer for {quiet:.0f} s from {shorten(self.awaited, 80)}"
        return ""

    def _time_left(self) -> str:
        since, before = self._first_reply or (0, self.done)
        if self.done - before < _FEWEST_TO_TIME:
            return ""
        minutes = (time.monotonic() - since) / 60 * (self.total - self.done) / (self.done - before)
        return f", about {minutes:,.0f} min left" if minutes >= 1 else ""

    def _bound(self) -> str:
        if self.unpriced:
            return "at least "
        if self.is_guess:
            return "about "
        return "up to " if self.unanswered else ""

    def __str__(self) -> str:
        parts = [
            counted(self.calls, "call"),
            f"{self.cached:,} reused",
            counted(self.errors, "error"),
        ]
        if self.spent:
            parts.append(self._bound() + dollars(self.spent))
        if self.judge_calls:
            parts.append(
                f"judging: {counted(self.judge_calls, 'call')}, {dollars(self.judge_cost)}"
            )
        if delay := self.delay():
            parts.append(delay)
        return " ".join(printable(" · ".join(parts)).split())
