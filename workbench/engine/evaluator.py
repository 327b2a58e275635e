"""Has targets answer cases, and grades the answers: a whole matrix, or one sample at a time."""

import math
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import replace

import anyio
from anyio.lowlevel import checkpoint

from workbench.core.case import Case
from workbench.core.cell import Cell
from workbench.core.errors import Halted, InputError
from workbench.core.flaws import Reading, flaw, reading_of
from workbench.core.gc_pause import gc_paused
from workbench.core.model import Request
from workbench.core.printed import Capture, Printed
from workbench.core.seal import sealed, sealing
from workbench.core.transcript import Transcript
from workbench.engine.batching import Batching
from workbench.engine.cell_calls import CellCalls
from workbench.engine.freshness import later_calls_of
from workbench.engine.grading import Grading
from workbench.engine.job import Job
from workbench.engine.lane import Lane
from workbench.engine.ordering import CallQueue
from workbench.providers.base import CallError
from workbench.providers.batches import batch_api
from workbench.store import Sample, Slot
from workbench.suite.graders import grading_models
from workbench.suite.suite import Suite
from workbench.targets import target_for
from workbench.targets.base import Target

MOST_CELLS = 2_000_000
_LONGEST_TURN = 0.02  # seconds of grading before the calls get their turn


class NoResult(Exception):
    """A sample is neither a pass nor a fail."""


class Evaluator:
    """Making one calls nothing, and raises InputError for whatever would fail on every try.

    `cells` runs by variant, then case, then repeat.
    Given `cells`, it grades those again instead of looking for replies.
    `series` names, by variant, further samples to take in place of the first ones.
    """

    @gc_paused()
    def __init__(
        self,
        suite: Suite,
        job: Job,
        cells: Iterable[Cell] | None = None,
        *,
        series: Mapping[str, str] | None = None,
    ) -> None:
        self.suite, self.job, self._series = suite, job, series or {}
        self.targets = {name: target_for(variant) for name, variant in suite.variants.items()}
        self.grading = Grading(suite, job)
        self._waits = self.grading.waits or any(t.goes_on for t in self.targets.values())
        self._has_holdout = any(map(self._is_sealed, suite.cases))
        self.cells: list[Cell] = []
        self._planned: list[Slot] = []
        self._missing: dict[Slot, list[int]] = {}  # identical openings share one call
        self._only_looked_at: set[tuple[str, str, int]] = set()  # their tools have yet to run
        self._later_calls: dict[tuple[str, str, int], Slot] = {}  # by variant, case and repeat
        self._ready: dict[int, Sample | None] = {}  # cells to answer, each with its opening's reply
        self._printed: dict[int, str] = {}  # while each cell's opening was answered
        if cells is None:
            self._plan()
        else:
            cases = {case.id: case for case in suite.cases}
            self.cells = [cell.ungraded(cases[cell.case.id]) for cell in cells]

    def start_over(self, suite: Suite) -> None:
        """Look for the replies again, since some have become stale. The cases are the same."""
        self.suite = suite
        self.targets = {name: target_for(variant) for name, variant in suite.variants.items()}
        self.cells, self._missing, self._ready = [], {}, {}
        self._plan()

    def missing(self) -> list[Cell]:
        """One cell for each opening call that it takes to fill the matrix."""
        return [self.cells[indexes[0]] for indexes in self._missing.values()]

    def check_access(self, only: Collection[str] = ()) -> None:
        """Raise InputError if a call that is needed lacks its key."""
        for lane in self._queues(only):
            self.job.caller.check_access(lane.provider.model)
        names = {self.cells[indexes[0]].variant for indexes in self._missing.values()}
        further = [
            m for name in names if not only or name in only for m in self.targets[name].models
        ]
        for model in (*further, *grading_models(self.suite)) if self._missing else ():
            self.job.caller.check_access(model)

    async def grade_stored(self) -> None:
        """Answer and grade the cells, as far as that takes no call and runs no variant's code."""
        self.job.caller.frugal = True
        try:
            await self._grade_all(self._at_hand())
        finally:
            self.job.caller.frugal = False

    async def fill(self, only: Collection[str] = (), step: str = "Running") -> None:
        """Make the calls, or `only` some variants', and grade. What a halt leaves stays pending."""
        self.check_access(only)
        for index, cell in enumerate(self.cells if self._only_looked_at else ()):
            if (cell.variant, cell.case.id, cell.repeat) in self._only_looked_at:
                self.cells[index] = Cell(cell.variant, cell.case, cell.repeat)
        self._only_looked_at.clear()
        queues = self._queues(only)
        unasked = self._missing.keys() - {slot for slots in queues.values() for slot in slots}
        later = [slot for cell, slot in self._later_calls.items() if not only or cell[0] in only]
        self.job.freshness.take_on([slot for slot in self._planned if slot not in unasked] + later)
        progress = self.job.progress
        progress.begin(step, len(self.cells))
        progress.done = sum(cell.status != "pending" for cell in self.cells)
        progress.errors = sum(cell.status == "error" for cell in self.cells)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._grade_all, self._at_hand())
            for lane, slots in queues.items():
                tasks.start_soon(self._fill_lane, lane, slots)

    async def passes(self, target: Target, case: Case, series: str, sample: int) -> bool:
        """One more sample, of any target. Raises NoResult if it is neither a pass nor a fail."""
        cell = await self._worked(target, Cell(target.variant.name, case, sample), series, None)
        if cell.status not in ("pass", "fail"):
            raise NoResult(self._sealed(cell).reason or self.job.halt.reason)
        return cell.status == "pass"

    def _plan(self) -> None:
        suite, repeats, progress = self.suite, self.job.settings.repeats, self.job.progress
        if (size := len(suite.variants) * len(suite.cases) * repeats) > MOST_CELLS:
            raise InputError(
                f"this run has {size:,} cells, and the limit is {MOST_CELLS:,}. "
                "Choose fewer variants, tags or repeats."
            )
        afresh: set[Slot] = set()
        flaws: dict[Reading | None, list[str]] = {}
        for name, target in self.targets.items():
            series = self._series.get(name, "")
            if (reading := reading_of(target.variant)) not in flaws:
                flaws[reading] = [flaw(target.variant, case) for case in suite.cases]
            for case, problem in zip(suite.cases, flaws[reading], strict=True):
                if problem:
                    self.cells.append(self._sealed(Cell(name, case).failed(problem)))
                    continue
                opening = target.opening(case)
                first = self.job.caller.slot(opening, 0, series) if opening else None
                if opening and target.goes_on:
                    self.job.lanes.check_files(opening)
                for repeat in range(target.repeats(repeats)):
                    if first is None:
                        self._ready[len(self.cells)] = None
                    else:
                        slot = Slot(first.key, first.series, repeat) if repeat else first
                        self._missing.setdefault(slot, []).append(len(self.cells))
                        if opening and opening.afresh:
                            afresh.add(slot)
                        if target.goes_on and not series:
                            # An opening that no later run reuses has no lasting key to go by.
                            owner = [suite.name, name, case.id] if first.series else first.key
                            self._later_calls[name, case.id, repeat] = later_calls_of(owner, repeat)
                    self.cells.append(Cell(name, case, repeat))
        self._planned = list(self._missing)
        for slot, sample in self.job.freshness.stored(self._missing, afresh).items():
            for index in self._missing.pop(slot):
                self._ready[index] = sample
                progress.cached += not progress.planned
        progress.planned = True

    def _queues(self, only: Collection[str]) -> dict[Lane, list[Slot]]:
        lanes = {n: self.job.lanes.of(t.models[0]) for n, t in self.targets.items() if t.models}
        queues: dict[Lane, list[Slot]] = defaultdict(list)
        for slot, indexes in self._missing.items():
            if not only or any(self.cells[index].variant in only for index in indexes):
                queues[lanes[self.cells[indexes[0]].variant]].append(slot)
        return queues

    def _at_hand(self) -> list[int]:
        cells = enumerate(self.cells)
        return [i for i, c in cells if c.status == "pending" and (c.reply or i in self._ready)]

    async def _grade_all(self, indexes: list[int]) -> None:
        waiting = iter(indexes)

        async def grade() -> None:
            next_turn = 0.0
            for index in waiting:
                if time.monotonic() > next_turn:
                    await checkpoint()
                    next_turn = time.monotonic() + _LONGEST_TURN
                await self._finish(index)

        if self._waits:
            async with anyio.create_task_group() as graders:
                for _ in range(self.job.width):
                    graders.start_soon(grade)
        else:
            with gc_paused():
                await grade()

    async def _fill_lane(self, lane: Lane, slots: list[Slot]) -> None:
        # Further turns and slow graders work beside the openings. Under a cap they hold those back,
        # so that the money goes to whole cells.
        apart = self._waits and self.job.spending.cap is None
        to_grade, ungraded = anyio.create_memory_object_stream[int](math.inf)

        async def grade() -> None:
            async for index in ungraded:
                await self._finish(index)

        async def arrived(slot: Slot, outcome: Sample | CallError) -> None:
            if isinstance(outcome, CallError):
                for index in self._missing[slot]:
                    self._settle(index, self.cells[index].failed(str(outcome), outcome.failure))
                return
            for index in self._missing.pop(slot):
                self._ready[index] = outcome
                self.job.progress.cached += outcome.cached and not self._series
                if apart:
                    to_grade.send_nowait(index)
                else:
                    await self._finish(index)

        async def call(slot: Slot) -> bool:
            try:
                await arrived(slot, await self._open(slot))
            except CallError as error:
                await arrived(slot, error)
            except Halted:
                return False
            return True

        with ungraded:
            async with anyio.create_task_group() as graders:
                for _ in range(min(max(self.job.width, lane.width), len(slots)) * apart):
                    graders.start_soon(grade)
                with to_grade, suppress(Halted):
                    if api := batch_api(self.job.lanes.of(lane.provider.model, here=True).provider):
                        with self._sealing(i for slot in slots for i in self._missing[slot]):
                            slots = await Batching(self.job, api, self._request, arrived).fill(
                                slots
                            )
                    await CallQueue(slots, self._request).work_through(call, lane.width)

    async def _open(self, slot: Slot) -> Sample:
        """Make the call that opens some cells."""
        indexes, capture = self._missing[slot], self.job.output_hooks.capture()
        try:
            with self._sealing(indexes), capture:
                return await self.job.caller.call(self._request(slot), slot)
        finally:
            for index in indexes if capture.text else ():
                self._printed[index] = capture.text

    def _sealing(self, indexes: Iterable[int]) -> AbstractContextManager[None]:
        return self._sealing_if(any(self._is_sealed(self.cells[index].case) for index in indexes))

    def _sealing_if(self, is_sealed: bool) -> AbstractContextManager[None]:
        if is_sealed:
            self.job.output_hooks.note_sealed_work()
        return sealing(is_sealed)

    def _is_sealed(self, case: Case) -> bool:
        return case.split == "holdout" and not self.job.opens_holdout

    def _request(self, slot: Slot) -> Request:
        first = self.cells[self._missing[slot][0]]
        opening = self.targets[first.variant].opening(first.case)
        assert opening is not None
        if opening.asked is None:
            return opening
        return replace(opening, not_before=self._not_before(first))

    def _not_before(self, cell: Cell) -> float:
        slot = self._later_calls and self._later_calls.get(
            (cell.variant, cell.case.id, cell.repeat)
        )
        return self.job.freshness.start_of(slot) if slot else 0.0

    async def _finish(self, index: int) -> None:
        cell = self.cells[index]
        series, first = self._series.get(cell.variant, ""), self._ready.get(index)
        self._settle(index, await self._worked(self.targets[cell.variant], cell, series, first))

    async def _worked(self, target: Target, cell: Cell, series: str, first: Sample | None) -> Cell:
        """The cell, answered and graded as far as it gets before the run stops."""
        if not self._has_holdout:
            return await self._answer_and_grade(target, cell, series, first)
        with self._sealing_if(self._is_sealed(cell.case)):
            return await self._answer_and_grade(target, cell, series, first)

    async def _answer_and_grade(
        self, target: Target, cell: Cell, series: str, first: Sample | None
    ) -> Cell:
        not_before = 0.0 if series else self._not_before(cell)
        calls = CellCalls(self.job, target, cell, series, first, not_before)
        needs_env = bool(target.variant.environment) and self.grading.reads_env(cell)
        answering, grading = self.job.output_hooks.capture(), self.job.output_hooks.capture()
        earlier = cell.printed.answering if cell.printed and cell.reply else ""
        try:
            try:
                if cell.reply is None:
                    with answering:
                        transcript = await target.run(cell.case, calls)
                    if target.ages:
                        transcript = self._with_age(transcript, calls.samples)
                    cell = _answered(cell, transcript, calls.samples)
                    if calls.skipped_code:
                        self._only_looked_at.add((cell.variant, cell.case.id, cell.repeat))
                elif cell.transcript and needs_env and not calls.is_looking:
                    with Capture(shows=False):  # its tools have said all this before
                        restored = await target.restore(cell.case, cell.transcript, calls)
                    cell = cell._replace(transcript=restored)
                if not (needs_env and calls.is_looking):
                    with grading:
                        cell = await self.grading.grade(cell, target.variant, calls.thread)
            finally:
                if calls.thread is not None:
                    with grading:
                        await calls.close()
        except CallError as error:
            cell = cell.failed(str(error), error.failure)
        except Halted:
            pass
        cell = cell.with_printed(earlier + answering.text, grading.text)
        if cell.transcript and cell.transcript.env is not None:
            return cell._replace(transcript=replace(cell.transcript, env=None))
        return cell

    def _with_age(self, transcript: Transcript, samples: list[Sample]) -> Transcript:
        """An answer has an age if all of it was stored before this job began."""
        times = [sample.created or math.inf for sample in samples]
        if not times or max(times) >= self.job.freshness.started:
            return transcript
        return replace(transcript, age=time.time() - min(times))

    def _sealed(self, cell: Cell) -> Cell:
        if cell.status != "error":
            return cell
        with sealing(self._is_sealed(cell.case)):
            return cell._replace(reason=sealed(cell.reason))

    def _settle(self, index: int, cell: Cell) -> None:
        if opening := self._printed.pop(index, ""):
            answering, grading = cell.printed or Printed()
            cell = cell.with_printed(opening + answering, grading)
        self.cells[index] = cell = self._sealed(cell)
        self.job.progress.done += cell.status != "pending"
        if self.suite.variants[cell.variant].environment and self.grading.reads_env(cell):
            self.job.graded_with_env.append(cell)
        if cell.status == "error":
            self.job.progress.errors += 1
            if not self._series:
                self.job.errors.append((self.suite.variants[cell.variant], cell))


def _answered(cell: Cell, transcript: Transcript, samples: list[Sample]) -> Cell:
    reply, kept = transcript.reply, transcript if transcript.steps else None
    reply_id, cached = (
        (samples[-1].id, all(s.cached for s in samples)) if samples else (None, False)
    )
    return Cell(*cell[:3], "pending", reply, reply_id, cached, transcript=kept)
