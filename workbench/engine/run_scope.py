"""Several jobs that count as one run, such as those of a report."""

import time
import uuid
from typing import NamedTuple, Self

from workbench.engine.progress import Progress


class RunScope(NamedTuple):
    """Work that counts as one run: fresh samples are those since it began, and a Python
    function's replies are reused only within it."""

    began: float
    token: str
    resumes: bool = True  # an unfinished fresh run from before it began
    goes_on: bool = False  # after this piece of work, so whoever began it must end it
    is_report: bool = False  # whose runs are compared with other reports' alone
    page: str = ""  # of a report, from the store's folder
    notebook: str = ""  # the user's own that makes it, likewise
    cap: float | None = None  # on all of its work together
    calls: int = 0
    spent: float = 0.0
    possibly_billed: float = 0.0
    unpriced: int = 0
    is_guess: bool = False  # an unanswered call had no token limit

    @classmethod
    def new(cls) -> Self:
        return cls(time.time(), uuid.uuid4().hex)

    def after(self, work: Progress) -> Self:
        sums = ("calls", "spent", "possibly_billed", "unpriced")
        totals = {name: getattr(self, name) + getattr(work, name) for name in sums}
        return self._replace(**totals, is_guess=self.is_guess or work.is_guess)

    def totals(self) -> dict[str, float | None]:
        cost = None if self.unpriced else round(self.spent, 10)
        return {
            "calls": self.calls,
            "cost": cost,
            "possibly_billed": round(self.possibly_billed, 10),
        }
