"""The results that a state comes to, as the store has them and as work fills them in."""

import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

from workbench.core.cell import Cell
from workbench.core.errors import InputError, WorkbenchError, describe
from workbench.engine.estimate import Estimate, estimate_of, with_judging_of
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.engine.notes import with_notes
from workbench.engine.progress import Progress
from workbench.engine.run_scope import RunScope
from workbench.engine.settings import Settings
from workbench.engine.waiting import wait_for
from workbench.live.background import Background
from workbench.live.findings import with_verdict
from workbench.live.memory import Memory
from workbench.live.messages import on_screen
from workbench.live.spent import Spent
from workbench.live.state import State, View
from workbench.live.task import SessionTask, StoredResults, load_cells
from workbench.results.run import Run, run_of
from workbench.store import Database
from workbench.util.gc_pause import gc_paused

T = TypeVar("T")
_PAUSE = 0.25  # seconds between updates during a run, at least
_FIRST_ROWS = 50  # that show, empty, until the store has been read


class _Graded(NamedTuple):
    """A state in which every grader was on, and its cells."""

    state: State
    cells: Sequence[Cell]


class Board:
    """A `state`, the `run` that it comes to, and the work under way on it. A Session is one.

    Listeners hear of each change, on the kernel's thread.
    """

    def __init__(self, state: State, settings: Settings, memory: Memory) -> None:
        self.asked = settings  # as the user gave them
        self.settings = settings.model_copy(update={"progress": False})
        self.memory = memory
        self.state = state
        self.background = Background()
        self.progress = Progress()
        self.needed = Estimate()  # what Run would take
        self.problem = ""  # of the last work
        self.busy = False
        self.activity = ""  # a short name of the work under way
        self.loaded = False
        self.drawing_time = 0.0  # seconds that a screen took to draw the last change
        self.stops = 0  # how often Stop was pressed during this work
        self.listeners: list[Callable[[], None]] = []
        self._run_scope = RunScope.new()
        self._all_graded: _Graded | None = None  # so that switching a grader grades nothing again
        self._has_new_notes = False  # which the cells of work under way may lack
        shown = state.shown
        cells = [Cell(name, case) for name in shown.variants for case in shown.cases[:_FIRST_ROWS]]
        self._stored = Run(shown, cells, self.settings)  # `run`, without what the memory adds
        self.run = self._stored

    @property
    def spent(self) -> Spent:
        """What has been spent here so far."""
        if self.busy:
            return self.memory.spent.plus(self.progress)
        return self.memory.spent

    def load(self, *, wait: bool = True) -> None:
        """Fill the matrix from the store, unless that is done or under way."""
        self.background.deliver()
        if self.loaded:
            return
        if wait or str(self.state.draft):
            self._show(self.state)
        else:
            self._work(partial(load_cells, self.state.shown), fills=False, activity="load")
        self.loaded = True

    def stop(self) -> None:
        self.stops += 1

    def notify(self) -> None:
        for listener in self.listeners:
            listener()

    def _show(self, state: State, problem: str = "") -> None:
        """Go to a state. Raises InputError, and changes nothing, if the saved suite is unfit."""
        try:
            results = self._read_store(state)
        except InputError as error:
            if not str(state.draft):
                raise
            state = state.without_edits(on_screen(error, state.suite))
            results = self._read_store(state)
        self.state = state
        self.needed = results.needed
        self.problem = problem
        self.loaded = True
        self._has_new_notes = False
        self._present(results.run)

    @gc_paused()
    def _read_store(self, state: State) -> StoredResults:
        """Grade a state's stored replies. Those at hand are used, if the state has the same."""
        cells = None
        if self.loaded and state.asks_the_same(self.state):
            cells = self._stored._cells
        narrows = cells is not None and self._only_switches_graders(state)
        if narrows and self._all_graded:
            cells = self._all_graded.cells

        async def read(job: Job) -> StoredResults:
            evaluator = Evaluator(state.shown, job, cells, narrows=narrows)
            await evaluator.grade_stored()
            needed = estimate_of(evaluator)
            if cells:
                needed = with_judging_of(needed, self.needed)
            return StoredResults(run_of(evaluator), needed)

        settings, run_scope = self.call_settings(state.view)
        return wait_for(read, settings, run_scope)

    def _only_switches_graders(self, state: State) -> bool:
        """Tell whether a state's grades are among those that were given with every grader on."""
        if self._all_graded is None:
            return False
        earlier = self._all_graded.state
        picks_answer = any(grader.extract for grader in state.resolved.graders.values())
        is_same = state.resolved is earlier.resolved and state.asks_the_same(earlier)
        return is_same and not picks_answer

    def _present(self, stored: Run) -> None:
        """Show these results, with what is remembered of them."""
        state = self.state
        self._stored = stored
        if self.busy:
            self._all_graded = None
        elif not state.view.off:
            self._all_graded = _Graded(state, stored._cells)
        cells = self.memory.onto(stored._cells, state.shown, lambda: state.grading)
        if self._has_new_notes or cells is not stored._cells:  # a remembered error may have a note
            # A ratings file that does not read is reported by the next run, edit or note.
            with suppress(InputError), Database(self.settings.folder) as database:
                cells = with_notes(state.saved, database, cells)
        run = replace(stored, suite=state.shown, _cells=cells, _settings=self.settings)
        self.run = with_verdict(self.memory, state, run)
        self.notify()

    def _work(
        self,
        work: Callable[[SessionTask, Job], Awaitable[T]],
        then: Callable[[T], object] = lambda outcome: None,
        *,
        fills: bool,
        activity: str,
    ) -> None:
        """Start work in the background. `then` gets its outcome, on the kernel's thread.

        With `fills`, the work may have changed any cell, so the store is read again.
        """
        task = SessionTask()
        shown = self.state.shown
        settings, run_scope = self.call_settings(self.state.view)
        post = self.background.post

        async def work_and_keep_results(job: Job) -> T:
            task.progress = job.progress
            try:
                return await work(task, job)
            finally:
                post(partial(self.memory.learn_errors, job.errors))
                post(partial(self._learn_grades, job.graded_with_env))
                if fills:
                    evaluator = Evaluator(shown, Job(job.database, settings, run_scope))
                    await evaluator.grade_stored()
                    task.keep_results(evaluator, job)
                elif task.evaluator is not None:
                    task.keep_results(task.evaluator, job)

        def in_thread() -> None:
            watch = partial(self._watch, task)
            try:
                outcome = wait_for(work_and_keep_results, settings, run_scope, watch=watch)
                post(partial(self._finish, task, then=partial(then, outcome), problem=""))
            except Exception as error:
                why = str(error) if isinstance(error, WorkbenchError) else describe(error)
                post(partial(self._finish, task, then=lambda: None, problem=on_screen(why, shown)))

        self.stops = 0
        self.busy = True
        self.activity = activity
        self.problem = ""
        self.progress = Progress()
        self._present(self._stored)
        self.background.start(in_thread)

    def _learn_grades(self, cells: Sequence[Cell]) -> None:
        if cells:
            self.memory.learn_grades(cells, self.state.shown, self.state.grading)

    def _watch(self, task: SessionTask, job: Job) -> int:
        """Post an update if one is due, and give how often Stop was pressed."""
        now = time.monotonic()
        pause = max(_PAUSE, 4 * (task.update_time + self.drawing_time))  # so the work has most time
        if now >= task.last_update + pause and not self.background.is_behind:
            run = task.run_so_far()
            task.last_update = now
            task.update_time = time.monotonic() - now
            self.background.post(partial(self._advance, task, job.progress, run))
        return self.stops

    def _advance(self, task: SessionTask, progress: Progress, run: Run | None) -> None:
        """Show an update. A run of only some cells goes on top of those that are shown."""
        started = time.monotonic()
        self.progress = progress
        if run is None:
            self.notify()
        elif len(run._cells) >= len(self._stored._cells):
            self._present(run)
        else:
            self._present(replace(self._stored, _cells=_updated(self._stored._cells, run._cells)))
        task.update_time += time.monotonic() - started

    def _finish(self, task: SessionTask, then: Callable[[], object], problem: str) -> None:
        self.busy = False
        self.activity = ""
        self.problem = problem
        self.progress = task.progress or self.progress
        self.memory.spent = self.memory.spent.plus(self.progress)
        if task.results is not None:
            self._stored = task.results.run
            self.needed = task.results.needed
        self._present(self._stored)
        then()

    def call_settings(self, view: View) -> tuple[Settings, RunScope]:
        """Give the settings and the run scope for the repeats and freshness that are picked."""
        changes = {"repeats": view.repeats, "fresh": view.fresh_since is not None}
        run_scope = self._run_scope._replace(began=view.fresh_since or 0, resumes=False)
        return self.settings.model_copy(update=changes), run_scope


def _updated(cells: Sequence[Cell], newer: Sequence[Cell]) -> list[Cell]:
    """Replace each cell that has a newer one of the same variant, case and repeat."""
    by_key = {(cell.variant, cell.case.id, cell.repeat): cell for cell in newer}
    return [by_key.get((cell.variant, cell.case.id, cell.repeat), cell) for cell in cells]
