"""Has targets answer cases, and grades the answers: a whole matrix, or one sample at a time."""

import math
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from typing import cast

import anyio
from anyio.lowlevel import checkpoint

from workbench.backends.app import AnyRequest, AppRequest, Callee
from workbench.backends.errors import CallError
from workbench.core.case import Case
from workbench.core.cell import Cell, Printed
from workbench.core.errors import Cancelled, InputError
from workbench.core.model import Model, Request
from workbench.core.reply import Sample
from workbench.core.transcript import Transcript
from workbench.engine.batching import Batching
from workbench.engine.cell_calls import CellCalls
from workbench.engine.freshness import later_calls_of
from workbench.engine.grading import Grading
from workbench.engine.job import Job
from workbench.engine.ordering import CallQueue
from workbench.providers.batches import batch_api
from workbench.store import CacheKey
from workbench.suite.graders import grading_models
from workbench.suite.row_checks import RowNeeds, flaw, reading_of
from workbench.suite.suite import Suite
from workbench.targets import target_for
from workbench.targets.base import Target
from workbench.usercode.capture import Capture
from workbench.util.gc_pause import gc_paused
from workbench.util.holdout_redaction import sealed, sealing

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
        self._waits = self.grading.waits or any(t.multi_step for t in self.targets.values())
        self._has_holdout = any(map(self._is_sealed, suite.cases))
        self.cells: list[Cell] = []
        self._planned: list[CacheKey] = []
        self._missing: dict[CacheKey, list[int]] = {}  # identical openings share one call
        self._only_looked_at: set[tuple[str, str, int]] = set()  # their tools have yet to run
        self._later_calls: dict[tuple[str, str, int], CacheKey] = {}  # by variant, case and repeat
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
        callees = list(self._queues(only))
        if self._missing:
            for name in dict.fromkeys(cell.variant for cell in self.missing()):
                if not only or name in only:
                    callees += self.targets[name].callees
            callees += grading_models(self.suite)
        for callee in dict.fromkeys(callees):
            self.job.caller.check_access(callee)

    async def grade_stored(self) -> None:
        """Answer and grade the cells, as far as that takes no call and runs no variant's code."""
        self.job.caller.cache_only = True
        try:
            await self._grade_all(self._at_hand())
        finally:
            self.job.caller.cache_only = False

    async def fill(self, only: Collection[str] = (), step: str = "Running") -> None:
        """Make the calls, or `only` some variants', and grade. What a halt leaves stays pending."""
        self.check_access(only)
        for index, cell in enumerate(self.cells if self._only_looked_at else ()):
            if (cell.variant, cell.case.id, cell.repeat) in self._only_looked_at:
                self.cells[index] = Cell(cell.variant, cell.case, cell.repeat)
        self._only_looked_at.clear()
        queues = self._queues(only)
        unasked = self._missing.keys() - {
            cache_key for cache_keys in queues.values() for cache_key in cache_keys
        }
        later = [
            cache_key
            for cell, cache_key in self._later_calls.items()
            if not only or cell[0] in only
        ]
        self.job.freshness.take_on(
            [cache_key for cache_key in self._planned if cache_key not in unasked] + later
        )
        progress = self.job.progress
        progress.begin(step, len(self.cells))
        progress.done = sum(cell.status != "pending" for cell in self.cells)
        progress.errors = sum(cell.status == "error" for cell in self.cells)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._grade_all, self._at_hand())
            for callee, cache_keys in queues.items():
                tasks.start_soon(self._fill_from, callee, cache_keys)

    async def passes(self, target: Target, case: Case, series: str, sample: int) -> bool:
        """One more sample, of any target. Raises NoResult if it is neither a pass nor a fail."""
        cell = await self._worked(target, Cell(target.variant.name, case, sample), series, None)
        if cell.status not in ("pass", "fail"):
            raise NoResult(self._sealed(cell).reason or self.job.cancellation.reason)
        return cell.status == "pass"

    def _plan(self) -> None:
        suite, repeats, progress = self.suite, self.job.settings.repeats, self.job.progress
        if (size := len(suite.variants) * len(suite.cases) * repeats) > MOST_CELLS:
            raise InputError(
                f"this run has {size:,} cells, and the limit is {MOST_CELLS:,}. "
                "Choose fewer variants, tags or repeats."
            )
        bypass_cache: set[CacheKey] = set()
        flaws: dict[RowNeeds | None, list[str]] = {}
        for name, target in self.targets.items():
            series = self._series.get(name, "")
            if (reading := reading_of(target.variant)) not in flaws:
                flaws[reading] = [flaw(target.variant, case) for case in suite.cases]
            for case, problem in zip(suite.cases, flaws[reading], strict=True):
                if problem:
                    self.cells.append(self._sealed(Cell(name, case).failed(problem)))
                    continue
                first_request = target.first_request(case)
                first = (
                    self.job.caller.cache_key(first_request, 0, series) if first_request else None
                )
                if first_request and target.multi_step:
                    self.job.clients.check_files(first_request)
                for repeat in range(target.repeats(repeats)):
                    if first is None:
                        self._ready[len(self.cells)] = None
                    else:
                        cache_key = (
                            CacheKey(first.request_hash, first.series, repeat) if repeat else first
                        )
                        self._missing.setdefault(cache_key, []).append(len(self.cells))
                        if isinstance(first_request, AppRequest) and first_request.bypass_cache:
                            bypass_cache.add(cache_key)
                        if target.multi_step and not series:
                            # An opening that no later run reuses has no lasting key to go by.
                            owner = (
                                [suite.name, name, case.id] if first.series else first.request_hash
                            )
                            self._later_calls[name, case.id, repeat] = later_calls_of(owner, repeat)
                    self.cells.append(Cell(name, case, repeat))
        self._planned = list(self._missing)
        for cache_key, sample in self.job.freshness.stored(self._missing, bypass_cache).items():
            for index in self._missing.pop(cache_key):
                self._ready[index] = sample
                progress.cached += not progress.planned
        progress.planned = True

    def _queues(self, only: Collection[str]) -> dict[Callee, list[CacheKey]]:
        callees = {name: target.callees for name, target in self.targets.items()}
        queues: dict[Callee, list[CacheKey]] = defaultdict(list)
        for cache_key, indexes in self._missing.items():
            if not only or any(self.cells[index].variant in only for index in indexes):
                queues[callees[self.cells[indexes[0]].variant][0]].append(cache_key)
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

    async def _fill_from(self, callee: Callee, cache_keys: list[CacheKey]) -> None:
        width = self.job.clients.of_callee(callee).width
        # Further turns and slow graders work beside the openings. Under a cap they hold those back,
        # so that the money goes to whole cells.
        apart = self._waits and self.job.spending.cap is None
        to_grade, ungraded = anyio.create_memory_object_stream[int](math.inf)

        async def grade() -> None:
            async for index in ungraded:
                await self._finish(index)

        async def arrived(cache_key: CacheKey, outcome: Sample | CallError) -> None:
            if isinstance(outcome, CallError):
                for index in self._missing[cache_key]:
                    self._settle(index, self.cells[index].failed(str(outcome), outcome.failure))
                return
            for index in self._missing.pop(cache_key):
                self._ready[index] = outcome
                self.job.progress.cached += outcome.cached and not self._series
                if apart:
                    to_grade.send_nowait(index)
                else:
                    await self._finish(index)

        async def call(cache_key: CacheKey) -> bool:
            try:
                await arrived(cache_key, await self._open(cache_key))
            except CallError as error:
                await arrived(cache_key, error)
            except Cancelled:
                return False
            return True

        with ungraded:
            async with anyio.create_task_group() as graders:
                for _ in range(min(max(self.job.width, width), len(cache_keys)) * apart):
                    graders.start_soon(grade)
                with to_grade, suppress(Cancelled):
                    if isinstance(callee, Model):
                        cache_keys = await self._fill_from_batches(callee, cache_keys, arrived)
                    await CallQueue(cache_keys, self._request).work_through(call, width)

    async def _fill_from_batches(
        self,
        model: Model,
        cache_keys: list[CacheKey],
        arrived: Callable[[CacheKey, Sample | CallError], Awaitable[None]],
    ) -> list[CacheKey]:
        """Get what the model's batches can give, and return the keys that are left to call."""

        def request_of(cache_key: CacheKey) -> Request:
            return cast(Request, self._request(cache_key))

        api = batch_api(self.job.clients.of(model, here=True).provider)
        if api is None:
            return cache_keys
        with self._sealing(index for key in cache_keys for index in self._missing[key]):
            return await Batching(self.job, api, request_of, arrived).fill(cache_keys)

    async def _open(self, cache_key: CacheKey) -> Sample:
        """Make the call that opens some cells."""
        indexes, capture = self._missing[cache_key], self.job.output_hooks.capture()
        try:
            with self._sealing(indexes), capture:
                return await self.job.caller.call(self._request(cache_key), cache_key)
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

    def _request(self, cache_key: CacheKey) -> AnyRequest:
        first = self.cells[self._missing[cache_key][0]]
        first_request = self.targets[first.variant].first_request(first.case)
        assert first_request is not None
        if isinstance(first_request, Request) or first_request.ask_defaults is None:
            return first_request
        return replace(first_request, not_before=self._not_before(first))

    def _not_before(self, cell: Cell) -> float:
        cache_key = self._later_calls and self._later_calls.get(
            (cell.variant, cell.case.id, cell.repeat)
        )
        return self.job.freshness.start_of(cache_key) if cache_key else 0.0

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
        needs_env = target.variant.has_environment and self.grading.reads_env(cell)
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
                    cell = replace(cell, transcript=restored)
                if not (needs_env and calls.is_looking):
                    with grading:
                        cell = await self.grading.grade(cell, target.variant, calls.thread)
            finally:
                if calls.thread is not None:
                    with grading:
                        await calls.close()
        except CallError as error:
            cell = cell.failed(str(error), error.failure)
        except Cancelled:
            pass
        cell = cell.with_printed(earlier + answering.text, grading.text)
        if cell.transcript and cell.transcript.env is not None:
            return replace(cell, transcript=replace(cell.transcript, env=None))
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
            return replace(cell, reason=sealed(cell.reason))

    def _settle(self, index: int, cell: Cell) -> None:
        if at_first := self._printed.pop(index, ""):
            later = cell.printed or Printed()
            cell = cell.with_printed(at_first + later.answering, later.grading)
        self.cells[index] = cell = self._sealed(cell)
        self.job.progress.done += cell.status != "pending"
        if self.suite.variants[cell.variant].has_environment and self.grading.reads_env(cell):
            self.job.graded_with_env.append(cell)
        if cell.status == "error":
            self.job.progress.errors += 1
            if not self._series:
                self.job.errors.append((self.suite.variants[cell.variant], cell))


def _answered(cell: Cell, transcript: Transcript, samples: list[Sample]) -> Cell:
    return Cell(
        variant=cell.variant,
        case=cell.case,
        repeat=cell.repeat,
        reply=transcript.reply,
        reply_id=samples[-1].id if samples else None,
        cached=bool(samples) and all(sample.cached for sample in samples),
        transcript=transcript if transcript.spans else None,
    )
