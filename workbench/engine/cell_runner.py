"""Takes one cell from its first reply to its grade."""

import math
import time
from contextlib import AbstractContextManager
from dataclasses import replace

from workbench.backends.errors import CallError
from workbench.core.case import Case
from workbench.core.cell import Cell
from workbench.core.errors import Cancelled
from workbench.core.reply import Sample
from workbench.core.transcript import Transcript
from workbench.engine.cell_calls import CellCalls
from workbench.engine.grading import Grading
from workbench.engine.job import Job
from workbench.suite.suite import Suite
from workbench.targets.base import Target
from workbench.usercode.printed_output import Capture
from workbench.util.holdout_redaction import sealed, sealing


class CellRunner:
    """Has a target answer a cell, and grades the answer."""

    def __init__(self, suite: Suite, job: Job, grading: Grading) -> None:
        self._job = job
        self._grading = grading
        self._has_holdout = any(is_withheld(case, job) for case in suite.cases)

    def only_grades(self, target: Target, cell: Cell, first: Sample | None) -> bool:
        """Whether a cell's whole answer is at hand, and grading it runs no user's code."""
        if self._has_holdout or self._runs_users_code(target):
            return False
        return cell.reply is not None or (first is not None and first.app_details is None)

    def answered(self, target: Target, cell: Cell, first: Sample | None) -> Cell:
        """A cell with its reply, where it `only_grades`. This is most cells, and needs no trace."""
        if cell.reply is not None:
            return cell
        assert first is not None
        assert target.variant.model is not None
        first = self._job.caller.use(first, target.variant.model)
        return Cell(
            cell.variant, cell.case, cell.repeat, "pending", first.reply, first.id, first.cached
        )

    def _runs_users_code(self, target: Target) -> bool:
        return target.multi_step or target.hides_code or self._grading.waits

    async def run(self, target: Target, cell: Cell, calls: CellCalls) -> Cell:
        """The cell, answered and graded as far as it gets before the run stops."""
        run = self._run_users_code if self._runs_users_code(target) else self._run_plain
        if not self._has_holdout:
            return await run(target, cell, calls)
        with redacting(is_withheld(cell.case, self._job), self._job):
            return await run(target, cell, calls)

    async def _run_users_code(self, target: Target, cell: Cell, calls: CellCalls) -> Cell:
        answering = self._job.output_hooks.capture()
        grading = self._job.output_hooks.capture()
        printed_earlier = cell.printed.answering if cell.printed and cell.reply else ""
        needs_env = target.variant.has_environment and self._grading.reads_env(cell)
        try:
            try:
                if cell.reply is None:
                    with answering:
                        cell = await self._answer(target, cell, calls)
                elif needs_env and not calls.is_read_only:
                    cell = await _with_environment(target, cell, calls)
                if not (needs_env and calls.is_read_only):
                    with grading:
                        cell = await self._grading.grade(cell, target.variant, calls.thread)
            finally:
                with grading:
                    await calls.close()
        except CallError as error:
            cell = cell.failed(str(error), error.failure).after_steps(error.transcript)
        except Cancelled:
            pass
        if cell.transcript and cell.transcript.env is not None:
            cell = replace(cell, transcript=replace(cell.transcript, env=None))
        return cell.with_printed(printed_earlier + answering.text, grading.text)

    async def _run_plain(self, target: Target, cell: Cell, calls: CellCalls) -> Cell:
        """The same for one reply and built-in graders, where none of the user's code runs."""
        try:
            if cell.reply is None:
                cell = await self._answer(target, cell, calls)
            return await self._grading.grade(cell, target.variant)
        except CallError as error:
            return cell.failed(str(error), error.failure)
        except Cancelled:
            return cell

    async def _answer(self, target: Target, cell: Cell, calls: CellCalls) -> Cell:
        transcript = await target.run(cell.case, calls)
        samples = calls.samples
        if target.ages:
            transcript = self._with_age(transcript, samples)
        return Cell(
            variant=cell.variant,
            case=cell.case,
            repeat=cell.repeat,
            reply=transcript.reply,
            reply_id=samples[-1].id if samples else None,
            cached=bool(samples) and all(sample.cached for sample in samples),
            transcript=transcript if transcript.spans else None,
        )

    def _with_age(self, transcript: Transcript, samples: list[Sample]) -> Transcript:
        """An answer has an age if all of it was stored before this job began."""
        times = [sample.created or math.inf for sample in samples]
        if not times or max(times) >= self._job.freshness.started:
            return transcript
        return replace(transcript, age=time.time() - min(times))


async def _with_environment(target: Target, cell: Cell, calls: CellCalls) -> Cell:
    """A cell that is graded again, with its tools' state rebuilt from its transcript."""
    if cell.transcript is None:
        return cell
    with Capture(shows=False):  # its tools have printed all this before
        return replace(cell, transcript=await target.restore(cell.case, cell.transcript, calls))


def is_withheld(case: Case, job: Job) -> bool:
    """Whether a case is in the holdout, and the user has not asked to see that."""
    return case.split == "holdout" and not job.opens_holdout


def redacting(withheld: bool, job: Job) -> AbstractContextManager[None]:
    """A block in which, if its case is `withheld`, errors and printed text are too."""
    if withheld:
        job.output_hooks.note_holdout_work()
    return sealing(withheld)


def redacted(cell: Cell, job: Job) -> Cell:
    """The cell, without an error's text or finished steps that could quote a holdout case."""
    if cell.status != "error":
        return cell
    if not is_withheld(cell.case, job):
        return cell
    with sealing(True):
        return replace(cell, reason=sealed(cell.reason), transcript=cell.answer_transcript)
