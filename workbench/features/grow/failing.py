"""The cases that a suite is known to fail, which drafts are to be like."""

from workbench.core.cell import Cell
from workbench.core.errors import InputError
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.engine.settings import Settings
from workbench.engine.waiting import wait_for
from workbench.results.selection import NothingFailed, failed_cases
from workbench.suite.suite import Suite


def failing_cases(suite: Suite, settings: Settings) -> set[str]:
    """Give the cases that last failed. Raises InputError if there are none.

    Work such as `improve` stores replies and records no run. So if no run has a failure, the
    stored replies are graded.
    """
    try:
        return set(failed_cases(suite, settings))
    except InputError:
        cells = _stored_cells(suite, settings)
        if failing := {cell.case.id for cell in cells if cell.status == "fail"}:
            return failing
        if any(cell.status == "pass" for cell in cells):
            raise NothingFailed("none of these cases failed when it last ran.") from None
        raise


def _stored_cells(suite: Suite, settings: Settings) -> list[Cell]:
    async def grade(job: Job) -> list[Cell]:
        evaluator = Evaluator(suite, job)
        await evaluator.grade_stored()
        return evaluator.cells

    return wait_for(grade, settings.model_copy(update={"fresh": False, "progress": False}))
