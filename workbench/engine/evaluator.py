"""Has targets answer cases, and grades the answers: a whole matrix, or one sample at a time."""

import math
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import partial
from typing import cast

import anyio
from anyio.lowlevel import checkpoint

from workbench.backends.app import AnyRequest, Callee
from workbench.backends.errors import CallError
from workbench.core.case import Case
from workbench.core.cell import Cell, Printed
from workbench.core.errors import Cancelled
from workbench.core.messages import Message
from workbench.core.model import Model, Request
from workbench.core.reply import Sample
from workbench.engine.batching import Batching
from workbench.engine.cell_calls import CellCalls
from workbench.engine.cell_runner import CellRunner, is_withheld, redacted, redacting
from workbench.engine.grading import Grading
from workbench.engine.job import Job
from workbench.engine.ordering import CallQueue
from workbench.engine.planning import CallPlan, CellId, plan_calls
from workbench.providers.batches import batch_api
from workbench.store import CacheKey
from workbench.suite.graders import grading_models
from workbench.suite.suite import Suite
from workbench.targets import target_for
from workbench.targets.base import Target
from workbench.util.gc_pause import gc_paused

_LONGEST_TURN = 0.02  # seconds of grading before the calls get their turn

Finish = Callable[[int], Awaitable[None]]  # takes on the cell at an index, once it has its reply


class NoResult(Exception):
    """A sample is neither a pass nor a fail."""


class Evaluator:
    """Fills a suite's matrix with graded cells.

    Making one calls nothing, and raises InputError for whatever would fail on every try. Given
    `cells`, it grades those again instead of looking for replies. `series` names, by variant,
    further samples to take in place of the first ones. With `narrows`, the suite differs from that
    of the cells only in having fewer graders, so their results are kept.
    """

    @gc_paused()
    def __init__(
        self,
        suite: Suite,
        job: Job,
        cells: Iterable[Cell] | None = None,
        *,
        series: Mapping[str, str] | None = None,
        narrows: bool = False,
    ) -> None:
        self.suite = suite
        self.job = job
        self.targets = _targets_of(suite)
        self.grading = Grading(suite, job)
        self._series = series or {}
        # Whether a text that `override` never finds is an error. A few cases may not reach it.
        self.checks_overrides = not series
        self._runner = CellRunner(suite, job, self.grading)
        self._tools_not_run: set[CellId] = set()  # cells answered with their tools' stored results
        self._printed: dict[int, str] = {}  # during each cell's first call
        if cells is None:
            self._plan = plan_calls(suite, self.targets, job, series=self._series)
        else:
            cases = {case.id: case for case in suite.cases}
            self._plan = CallPlan([])
            for cell in cells:
                kept = self.grading.narrowed(cell) if narrows else None
                self._plan.cells.append(kept or cell.ungraded(cases[cell.case.id]))

    @property
    def cells(self) -> list[Cell]:
        """The matrix as it stands, by variant, then case, then repeat."""
        return self._plan.cells

    @cells.setter
    def cells(self, cells: list[Cell]) -> None:
        self._plan.cells = cells

    def start_over(self, suite: Suite) -> None:
        """Look for the replies again, since some have become stale. The cases are the same."""
        self.suite = suite
        self.targets = _targets_of(suite)
        self._plan = plan_calls(suite, self.targets, self.job, series=self._series)

    def missing(self) -> list[Cell]:
        """One cell for each first call that it takes to fill the matrix."""
        return [self.cells[indexes[0]] for indexes in self._plan.missing.values()]

    def check_access(self, only: Collection[str] = ()) -> None:
        """Raise InputError if a call that is needed lacks its key."""
        if not self._plan.missing:
            return
        callees = list(self._queues(only))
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
            await self._finish_all(self._ready_cells())
        finally:
            self.job.caller.cache_only = False
        self._fail_flawed_variants()

    async def fill(self, only: Collection[str] = (), step: str = "Running") -> None:
        """Make the calls, or `only` some variants', and grade. A stop leaves cells pending."""
        self.check_access(only)
        self._reopen_cells_with_tools()
        await self._start_tool_servers(only)
        queues = self._queues(only)
        for callee in queues:
            self.job.clients.of_callee(callee).warn_before_calls()
        called = {key for keys in queues.values() for key in keys}
        self.job.freshness.take_on(self._plan.keys_to_renew(called, only))
        progress = self.job.progress
        progress.begin(step, len(self.cells))
        progress.done = sum(cell.status != "pending" for cell in self.cells)
        progress.errors = sum(cell.status == "error" for cell in self.cells)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._finish_all, self._ready_cells())
            for callee, keys in queues.items():
                tasks.start_soon(self._fill_from, callee, keys)
        self._fail_flawed_variants()

    async def passes(self, target: Target, case: Case, series: str, sample: int) -> bool:
        """One more sample, of any target. Raises NoResult if it is neither a pass nor a fail."""
        cell = Cell(target.variant.name, case, sample)
        cell = await self._run(target, cell, series=series, first=None)
        if cell.status not in ("pass", "fail"):
            raise NoResult(redacted(cell, self.job).reason or self.job.cancellation.reason)
        return cell.status == "pass"

    @property
    def _cells_wait(self) -> bool:
        """Whether a cell may wait after its first reply: for more turns, or for a slow grader."""
        return self.grading.waits or any(target.multi_step for target in self.targets.values())

    def _fail_flawed_variants(self) -> None:
        """Make errors of a variant's answers, if together they show that none counts."""
        for name, target in self.targets.items():
            if not target.variant.override or not self.checks_overrides:
                continue
            own = {index: cell for index, cell in enumerate(self.cells) if cell.variant == name}
            answers = [cell.answer_transcript for cell in own.values() if cell.answer_transcript]
            if not answers or any(cell.status == "pending" for cell in own.values()):
                continue
            if flaw := target.flaw_in(answers):
                for index, cell in own.items():
                    if cell.answer_transcript:
                        self._settle(index, Cell(name, cell.case, cell.repeat).failed(flaw))
                        self.job.progress.done -= 1

    def _reopen_cells_with_tools(self) -> None:
        """A real run has the tools run, where a look at the store used their stored results."""
        if not self._tools_not_run:
            return
        for index, cell in enumerate(self.cells):
            if _id_of(cell) in self._tools_not_run:
                self.cells[index] = Cell(cell.variant, cell.case, cell.repeat)
        self._tools_not_run.clear()

    async def _start_tool_servers(self, only: Collection[str]) -> None:
        """Start the MCP servers that pending cells may need, so that none fails after a call."""
        names = {cell.variant for cell in self.cells if cell.status == "pending"}
        for name in sorted(names.intersection(only or names)):
            with suppress(Cancelled), self.job.cancellation.waiting():
                await self.job.tool_servers.start(self.suite.variants[name].mcp_tools)

    def _queues(self, only: Collection[str]) -> dict[Callee, list[CacheKey]]:
        """The first calls that are missing, by the model or the app that takes them."""
        callees = {name: target.callees for name, target in self.targets.items()}
        cells = self.cells
        queues: dict[Callee, list[CacheKey]] = defaultdict(list)
        for key, indexes in self._plan.missing.items():
            if not only or any(cells[index].variant in only for index in indexes):
                first_callee = callees[cells[indexes[0]].variant][0]
                queues[first_callee].append(key)
        return queues

    def _ready_cells(self) -> list[int]:
        ready = self._plan.ready
        return [
            index
            for index, cell in enumerate(self.cells)
            if cell.status == "pending" and (cell.reply or index in ready)
        ]

    async def _finish_all(self, indexes: list[int]) -> None:
        waiting = iter(indexes)

        async def work() -> None:
            next_turn = 0.0
            for index in waiting:
                if time.monotonic() > next_turn:
                    await checkpoint()
                    next_turn = time.monotonic() + _LONGEST_TURN
                await self._finish(index)

        if not self._cells_wait:
            with gc_paused():
                await work()
            return
        async with anyio.create_task_group() as workers:
            for _ in range(self.job.width):
                workers.start_soon(work)

    async def _fill_from(self, callee: Callee, keys: list[CacheKey]) -> None:
        """Make one model's or app's first calls, and finish each cell as its reply arrives.

        Further turns and slow graders work beside the first calls. Under a cap they hold those
        back, so that the money goes to whole cells.
        """
        if not self._cells_wait or self.job.spending.cap is not None:
            await self._make_first_calls(callee, keys, self._finish)
            return
        arrivals, to_finish = anyio.create_memory_object_stream[int](math.inf)

        async def work() -> None:
            async for index in to_finish:
                await self._finish(index)

        async def hand_over(index: int) -> None:
            arrivals.send_nowait(index)

        width = max(self.job.width, self.job.clients.of_callee(callee).width)
        with to_finish:
            async with anyio.create_task_group() as workers:
                for _ in range(min(width, len(keys))):
                    workers.start_soon(work)
                with arrivals:
                    await self._make_first_calls(callee, keys, hand_over)

    async def _make_first_calls(self, callee: Callee, keys: list[CacheKey], finish: Finish) -> None:
        async def call(key: CacheKey) -> bool:
            try:
                await self._arrived(finish, key, await self._first_call(key))
            except CallError as error:
                await self._arrived(finish, key, error)
            except Cancelled:
                return False
            return True

        with suppress(Cancelled):
            if isinstance(callee, Model):
                keys = await self._fill_from_batches(callee, keys, finish)
            width = self.job.clients.of_callee(callee).width
            await CallQueue(keys, self._first_messages).work_through(call, width)

    async def _fill_from_batches(
        self, model: Model, keys: list[CacheKey], finish: Finish
    ) -> list[CacheKey]:
        """Get what the model's batches can give, and return the keys that are left to call."""
        api = batch_api(self.job.clients.of(model, here=True).provider)
        if api is None:
            return keys
        batching = Batching(
            self.job,
            api,
            request_of=lambda key: cast(Request, self._first_request(key)),
            arrived=partial(self._arrived, finish),
        )
        with self._redacting(index for key in keys for index in self._plan.missing[key]):
            return await batching.fill(keys)

    async def _first_call(self, key: CacheKey) -> Sample:
        indexes = self._plan.missing[key]
        capture = self.job.output_hooks.capture()
        try:
            with self._redacting(indexes), capture:
                return await self.job.caller.call(self._first_request(key), key)
        finally:
            if capture.text:
                self._printed |= dict.fromkeys(indexes, capture.text)

    async def _arrived(self, finish: Finish, key: CacheKey, outcome: Sample | CallError) -> None:
        """Pass the outcome of a first call on to the cells that wait for it."""
        if isinstance(outcome, CallError):
            for index in self._plan.missing[key]:
                cell = self.cells[index].failed(str(outcome), outcome.failure)
                self._settle(index, cell.after_steps(outcome.transcript))
            return
        for index in self._plan.missing.pop(key):
            self._plan.ready[index] = outcome
            if outcome.cached and not self._series:
                self.job.progress.cached += 1
            await finish(index)

    def _redacting(self, indexes: Iterable[int]) -> AbstractContextManager[None]:
        withheld = any(is_withheld(self.cells[index].case, self.job) for index in indexes)
        return redacting(withheld, self.job)

    def _first_messages(self, key: CacheKey) -> Sequence[Message]:
        cell = self.cells[self._plan.missing[key][0]]
        return self.targets[cell.variant].first_messages(cell.case)

    def _first_request(self, key: CacheKey) -> AnyRequest:
        cell = self.cells[self._plan.missing[key][0]]
        request = self.targets[cell.variant].first_request(cell.case)
        assert request is not None
        if isinstance(request, Request):
            return request
        not_before = self._not_before(cell)
        return replace(request, not_before=not_before) if not_before else request

    def _not_before(self, cell: Cell) -> float:
        """The time before which the stored replies to a cell's later calls are stale."""
        later_calls = self._plan.later_calls
        if not later_calls or _id_of(cell) not in later_calls:
            return 0.0
        return self.job.freshness.start_of(later_calls[_id_of(cell)])

    async def _finish(self, index: int) -> None:
        cell = self._plan.cells[index]
        first = self._plan.ready.get(index)
        target = self.targets[cell.variant]
        if self._runner.only_grades(target, cell, first):
            cell = self._runner.answered(target, cell, first)
            cell = await self.grading.grade(cell, target.variant)
            self._plan.ready.pop(index, None)  # the cell has its reply now
        else:
            series = self._series.get(cell.variant, "")
            cell = await self._run(target, cell, series=series, first=first)
        self._settle(index, cell)

    async def _run(self, target: Target, cell: Cell, *, series: str, first: Sample | None) -> Cell:
        not_before = 0.0 if series else self._not_before(cell)
        calls = CellCalls(self.job, target, cell, series=series, first=first, not_before=not_before)
        cell = await self._runner.run(target, cell, calls)
        if calls.skipped_code and cell.reply:
            self._tools_not_run.add(_id_of(cell))
        return cell

    def _settle(self, index: int, cell: Cell) -> None:
        """Put a cell into the matrix, and count it."""
        if at_first := self._printed.pop(index, ""):
            later = cell.printed or Printed()
            cell = cell.with_printed(at_first + later.answering, later.grading)
        cell = redacted(cell, self.job)
        self._plan.cells[index] = cell
        variant = self.suite.variants[cell.variant]
        if cell.status != "pending":
            self.job.progress.done += 1
        if variant.has_environment and self.grading.reads_env(cell):
            self.job.graded_with_env.append(cell)
        if cell.status == "error":
            self.job.progress.errors += 1
            if not self._series:
                self.job.errors.append((variant, cell))


def _targets_of(suite: Suite) -> dict[str, Target]:
    return {name: target_for(variant) for name, variant in suite.variants.items()}


def _id_of(cell: Cell) -> CellId:
    return cell.variant, cell.case.id, cell.repeat
