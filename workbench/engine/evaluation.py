"""Fills a suite's matrix: plans every call, makes those that are not stored, and grades."""

from __future__ import annotations

import math
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

import anyio
from anyio.lowlevel import checkpoint

from workbench.analysis.results import Results
from workbench.core.bulk import in_bulk
from workbench.core.case import Case
from workbench.core.cell import Cell
from workbench.core.errors import Halted, InputError
from workbench.core.flaws import flaw
from workbench.core.model import Request
from workbench.core.recorded import recorded_reply
from workbench.core.roles import grading_models
from workbench.core.suite import BaseSuite
from workbench.core.values import as_text
from workbench.core.variant import Variant
from workbench.engine.batching import Batching
from workbench.engine.caller import Caller
from workbench.engine.grading import Grading
from workbench.engine.lane import Lane
from workbench.engine.ordering import CallQueue
from workbench.engine.spending import priced
from workbench.providers import provider_for
from workbench.providers.base import CallError
from workbench.store import Sample, Slot

MOST_CELLS = 2_000_000
_LONGEST_TURN = 0.02  # seconds of grading before the calls get their turn


class Evaluation:
    """Making one calls nothing, and raises InputError for whatever would fail on every try.

    `cells` runs by variant, then case, then repeat.
    Given `cells`, it grades those again instead of looking for replies.
    `series` names, by variant, further samples to take in place of the first ones.
    """

    @in_bulk()
    def __init__(
        self,
        suite: BaseSuite,
        caller: Caller,
        cells: Iterable[Cell] | None = None,
        *,
        series: Mapping[str, str] | None = None,
    ) -> None:
        self.suite = suite
        self.caller = caller
        self.grading = Grading(suite, caller)
        self.cells: list[Cell] = []
        self._missing: dict[Slot, list[int]] = {}  # identical requests share one call
        self._planned: list[Slot] = []
        if cells is None:
            self._plan(series or {})
        else:
            cases = {case.id: case for case in suite.cases}
            self.cells = [cell.ungraded(cases[cell.case.id]) for cell in cells]

    @property
    def needed(self) -> int:
        """How many calls to the models under test it takes to fill the matrix."""
        return len(self._missing)

    def missing(self) -> list[Cell]:
        """One cell for each of those calls."""
        return [self.cells[indexes[0]] for indexes in self._missing.values()]

    def check_access(self, only: Collection[str] = ()) -> None:
        """Raise InputError if a call that is needed lacks its key."""
        for lane in self._queues(only):
            self.caller.check_access(lane.provider.model)
        for model in grading_models(self.suite) if self._missing else ():
            self.caller.check_access(model)

    def results(self) -> Results:
        """The cells as they stand. Any thread may ask."""
        progress = self.caller.progress
        spending = progress.calls, progress.cached, progress.cost
        return Results(
            self.suite,
            tuple(self.cells),
            *spending,
            self.caller.halt.reason,
            judge_calls=progress.judge_calls,
            judge_cost=progress.judge_cost,
            unanswered=progress.unanswered,
            possibly_billed=round(progress.possibly_billed, 10),
            notes=self._unbatched() + self.caller.freshness.notes,
        )

    async def grade_stored(self) -> None:
        """Grade the cells that have a reply, as far as that takes no call to a judge."""
        self.caller.frugal = True
        try:
            await self._grade_all(self._replied())
        finally:
            self.caller.frugal = False

    async def fill(self, only: Collection[str] = (), step: str = "Running") -> None:
        """Make the calls, or `only` some variants', and grade. What a halt leaves stays pending."""
        self.check_access(only)
        queues = self._queues(only)
        unasked = self._missing.keys() - {slot for slots in queues.values() for slot in slots}
        self.caller.freshness.take_on([slot for slot in self._planned if slot not in unasked])
        progress = self.caller.progress
        progress.begin(step, len(self.cells))
        progress.done = sum(cell.status != "pending" for cell in self.cells)
        progress.errors = sum(cell.status == "error" for cell in self.cells)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._grade_all, self._replied())
            for lane, slots in queues.items():
                tasks.start_soon(self._fill_lane, lane, slots)

    def _unbatched(self) -> list[str]:
        models = [v.model for v in self.suite.variants.values() if self.caller.settings.batch]
        direct = dict.fromkeys(str(m) for m in models if m and not provider_for(m).batches)
        return [f"{model} has no batch API, so it is called directly." for model in direct]

    def _plan(self, named: Mapping[str, str]) -> None:
        suite, repeats = self.suite, self.caller.settings.repeats
        if (size := len(suite.variants) * len(suite.cases) * repeats) > MOST_CELLS:
            raise InputError(
                f"this run has {size:,} cells, and the limit is {MOST_CELLS:,}. "
                "Choose fewer variants, tags or repeats."
            )
        for variant in suite.variants.values():
            for case in suite.cases:
                if problem := flaw(variant, case):
                    self.cells.append(Cell(variant.name, case).failed(problem))
                    continue
                if variant.recorded is not None:  # one output, however many repeats
                    self.cells.append(_recorded(variant, case))
                    continue
                key, series, _ = self.caller.slot(
                    variant.request(case), 0, named.get(variant.name, "")
                )
                for repeat in range(repeats):
                    self._missing.setdefault(Slot(key, series, repeat), []).append(len(self.cells))
                    self.cells.append(Cell(variant.name, case, repeat))
        self._planned = list(self._missing)
        for slot, sample in self.caller.stored(self._missing).items():
            for index in self._missing.pop(slot, ()):
                self.cells[index] = self._with_reply(self.cells[index], sample)
                self.caller.progress.cached += 1

    def _queues(self, only: Collection[str]) -> dict[Lane, list[Slot]]:
        lanes = {n: self.caller.lane(v.model) for n, v in self.suite.variants.items() if v.model}
        queues: dict[Lane, list[Slot]] = defaultdict(list)
        for slot, indexes in self._missing.items():
            if not only or any(self.cells[index].variant in only for index in indexes):
                queues[lanes[self.cells[indexes[0]].variant]].append(slot)
        return queues

    def _replied(self) -> list[int]:
        return [
            i for i, c in enumerate(self.cells) if c.reply is not None and c.status == "pending"
        ]

    async def _grade_all(self, indexes: list[int]) -> None:
        waiting = iter(indexes)

        async def grade() -> None:
            next_turn = 0.0
            for index in waiting:
                if time.monotonic() > next_turn:
                    await checkpoint()
                    next_turn = time.monotonic() + _LONGEST_TURN
                self._settle(index, await self.grading.grade(self.cells[index]))

        if self.grading.waits:
            async with anyio.create_task_group() as graders:
                for _ in range(self.caller.width):
                    graders.start_soon(grade)
        else:
            with in_bulk():
                await grade()

    async def _fill_lane(self, lane: Lane, slots: list[Slot]) -> None:
        # Slow graders work beside the calls. Under a cap they hold the calls back, so that the
        # money goes to whole cells.
        apart = self.grading.waits and self.caller.spending.cap is None
        to_grade, ungraded = anyio.create_memory_object_stream[int](math.inf)

        async def grade() -> None:
            async for index in ungraded:
                self._settle(index, await self.grading.grade(self.cells[index]))

        async def arrived(slot: Slot, outcome: Sample | CallError) -> None:
            if isinstance(outcome, CallError):
                for index in self._missing[slot]:
                    self._settle(index, self.cells[index].failed(str(outcome)))
                return
            for index in self._missing.pop(slot):
                self.cells[index] = self._with_reply(self.cells[index], outcome)
                if apart:
                    to_grade.send_nowait(index)
                else:
                    self._settle(index, await self.grading.grade(self.cells[index]))

        async def call(slot: Slot) -> bool:
            try:
                await arrived(slot, await self.caller.call(self._request(slot), slot))
            except CallError as error:
                await arrived(slot, error)
            except Halted:
                return False
            return True

        with ungraded:
            async with anyio.create_task_group() as graders:
                for _ in range(min(max(self.caller.width, lane.width), len(slots)) * apart):
                    graders.start_soon(grade)
                with to_grade, suppress(Halted):
                    if api := self.caller.lane(lane.provider.model, here=True).provider.batches:
                        slots = await Batching(self.caller, api, self._request, arrived).fill(slots)
                    await CallQueue(slots, self._request).work_through(call, lane.width)

    def _request(self, slot: Slot) -> Request:
        first = self.cells[self._missing[slot][0]]
        return self.suite.variants[first.variant].request(first.case)

    def _with_reply(self, cell: Cell, sample: Sample) -> Cell:
        model = self.suite.variants[cell.variant].model
        assert model is not None
        reply = priced(sample.reply, model)
        return Cell(
            cell.variant, cell.case, cell.repeat, "pending", reply, sample.id, sample.cached
        )

    def _settle(self, index: int, cell: Cell) -> None:
        self.cells[index] = cell
        self.caller.progress.done += cell.status != "pending"
        self.caller.progress.errors += cell.status == "error"


def _recorded(variant: Variant, case: Case) -> Cell:
    output = case.get(variant.recorded or "")
    if output is None:
        return Cell(variant.name, case).failed(f"nothing is recorded in {variant.recorded!r}")
    return Cell(variant.name, case, reply=recorded_reply(case, as_text(output)))
