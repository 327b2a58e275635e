"""Several jobs that count as one run, such as those of a report."""

import time
import uuid
from typing import NamedTuple, Self

from workbench.engine.progress import Progress


class RunScope(NamedTuple):
    """Jobs that count as one run, with what they have spent so far.

    Fresh samples are those since it began, and a Python function's replies are reused only
    within it.
    """

    began: float
    token: str  # its unique name
    resumes: bool = True  # whether it continues a fresh run that was left unfinished
    goes_on: bool = False  # whether more jobs follow this one, so its maker must end it
    is_report: bool = False  # a report's runs are compared with other reports' alone
    page: str = ""  # a report's page, as a path from the store's folder
    notebook: str = ""  # the user's own notebook that makes the report, likewise
    cap: float | None = None  # on all of its work together
    calls: int = 0
    spent: float = 0.0
    possibly_billed: float = 0.0
    unpriced: int = 0
    is_guess: bool = False  # an unanswered call had no token limit
    app_calls: int = 0  # the apps' part of `calls`

    @classmethod
    def new(cls) -> Self:
        return cls(time.time(), uuid.uuid4().hex)

    def after(self, work: Progress) -> Self:
        """The scope, with one more job's spending added."""
        sums = ("calls", "app_calls", "spent", "possibly_billed", "unpriced")
        totals = {name: getattr(self, name) + getattr(work, name) for name in sums}
        return self._replace(**totals, is_guess=self.is_guess or work.is_guess)

    def totals(self) -> dict[str, float | None]:
        cost = None if self.unpriced else round(self.spent, 10)
        return {
            "calls": self.calls,
            "cost": cost,
            "possibly_billed": round(self.possibly_billed, 10),
        }
