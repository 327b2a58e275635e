"""Grades the cells of a suite: by its graders, and then by what people said."""

import time
from dataclasses import replace

from workbench.core.annotation import item_id, verdicts_by_item
from workbench.core.cell import Cell
from workbench.core.errors import Cancelled
from workbench.core.model import Model
from workbench.core.variant import Variant
from workbench.engine.grader_calls import StoredCalls
from workbench.engine.job import Job
from workbench.engine.known_grades import KnownGrades
from workbench.engine.ratings import ratings_of
from workbench.graders.cell_grading import (
    IMPLIED,
    fail_unfinished,
    grade_cell,
    overruled,
    with_results,
)
from workbench.suite.graders import all_graders, graders_for
from workbench.suite.suite import Suite
from workbench.usercode.calling import DedicatedThread
from workbench.util.secrets import Secrets

_QUICK = 0.1  # seconds; after a stop, only grading that is quicker goes on


class Grading:
    """The graders of a suite, each bound to the cases that it grades.

    Making one checks every grader against every case, and raises InputError if one is unfit.
    """

    def __init__(self, suite: Suite, job: Job) -> None:
        self._job = job
        self._calls = StoredCalls(job)
        self._secrets = Secrets()
        self._longest = 0.0
        self._bound = {case.id: graders_for(case, suite) for case in suite.cases}
        self._verdicts = verdicts_by_item(ratings_of(suite, job.database))
        self._slow = {
            case_id
            for case_id, graders in self._bound.items()
            if any(bound.grader.waits for bound in graders)
        }
        self.waits = bool(self._slow)  # whether any grader runs the user's code or asks a model
        self._known = KnownGrades(self._bound)
        _check_judges_take_files(suite, job)

    def narrowed(self, cell: Cell) -> Cell | None:
        """A cell that more graders have graded, with only the results of this suite's.

        It is None unless grading the cell again is sure to give the same.
        """
        case_id = cell.case.id
        has_failed = cell.transcript is not None and bool(cell.transcript.failure)
        if self._verdicts or has_failed or case_id in self._slow or cell.case.graders:
            return None
        by_label = {result.grader: result for result in cell.grader_results}
        if cell.status not in ("pass", "fail") or len(by_label) < len(cell.grader_results):
            return None
        results = []
        for grader, _ in self._bound[case_id]:
            if grader is IMPLIED or grader.label not in by_label:
                return None
            results.append(by_label[grader.label])
        return with_results(cell, results, cell.answer)

    def reads_env(self, cell: Cell) -> bool:
        return any(bound.grader.reads_env for bound in self._bound[cell.case.id])

    def models(self, cell: Cell) -> list[Model]:
        """The model of each call that grading a cell takes."""
        return [model for bound in self._bound[cell.case.id] for model in bound.grader.models]

    async def grade(
        self, cell: Cell, variant: Variant, thread: DedicatedThread | None = None
    ) -> Cell:
        """The cell, graded. It stays pending if the run stops first."""
        if cell.reply is None:
            return cell
        graders = self._bound[cell.case.id]
        if cell.case.graders:
            graders = [
                each for each in graders if each.grader.from_script in (None, variant.script)
            ]
        if cell.transcript and cell.transcript.failure:
            return fail_unfinished(cell, graders, cell.transcript)
        is_slow = cell.case.id in self._slow
        cancellation = self._job.cancellation
        if cancellation.by_user and (is_slow or self._longest > _QUICK):
            return cell
        if known := self._known.graded(cell, variant):
            cell = known
        elif not is_slow:
            started = time.perf_counter()
            cell = await grade_cell(cell, graders, variant)
            self._known.add(cell, variant)
            self._longest = max(self._longest, time.perf_counter() - started)
        else:
            try:
                with cancellation.working():
                    calls = self._calls.for_cell(cell.case.id, thread)
                    cell = await grade_cell(cell, graders, variant, calls=calls)
            except Cancelled:
                return cell
            cell = self._without_keys(cell)
        if self._verdicts and (ratings := self._verdicts.get(item_id(cell))):
            return overruled(cell, ratings)
        return cell

    def _without_keys(self, cell: Cell) -> Cell:
        """The cell, with no key in what its graders said."""
        out_of = self._secrets.out_of
        results = [
            replace(result, reason=out_of(result.reason), details=out_of(result.details))
            for result in cell.grader_results
        ]
        return replace(cell, reason=out_of(cell.reason), grader_results=tuple(results))


def _check_judges_take_files(suite: Suite, job: Job) -> None:
    senders = [grader for grader in all_graders(suite) if grader.sends_files]
    for model in (model for grader in senders for model in grader.models):
        if not job.clients.of(model, here=True).provider.takes_files:
            raise model.place.error(f"the judge {model} reads only text. Remove `attach`.")
