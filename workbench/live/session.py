"""A workbench with no widgets in it: its state, the results that follow, and its work."""

import time
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from workbench.core.cell import Cell, Note
from workbench.core.errors import InputError, WorkbenchError, describe
from workbench.engine.estimate import Estimate, estimate_of, with_judging_of
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.engine.progress import Progress
from workbench.engine.run_scope import RunScope
from workbench.engine.settings import Settings
from workbench.engine.waiting import Work, wait_for
from workbench.live.background import Background
from workbench.live.draft import Draft, Drafts
from workbench.live.editing import rebased, renamed_variants
from workbench.live.memory import Memory
from workbench.live.state import State, View
from workbench.live.task import SessionTask, StoredResults, fill_cells, load_cells
from workbench.results.regressions import GateNotes
from workbench.results.run import Run, run_of
from workbench.store import Database, Notes
from workbench.suite.suite import Suite, altered
from workbench.util.values import digest

T = TypeVar("T")
GATE = "gate"  # the kind of finding whose gate notes are drawn on the matrix
_PAUSE = 0.25  # seconds between updates during a run, at least
_ONE_STEP = 3.0  # seconds; typing on in a field after a longer pause is another step to undo
_PICKS_THAT_KEEP_CELLS = {"baseline", "candidate", "strict"}
_FIRST_ROWS = 50  # that show, empty, until the store has been read


class Gated(NamedTuple):
    """What a gate adds to the matrix, and what it compared each variant with."""

    gate_notes: GateNotes
    baselines: Mapping[str, str]


class Session:
    """One open workbench: its `state`, and the `run` that this state comes to.

    Listeners hear of each change, on the kernel's thread. `file` keeps the draft.
    """

    def __init__(self, suite: Suite, settings: Settings, file: Path | None, memory: Memory) -> None:
        self.asked = settings  # as the user gave them
        self.settings = settings.model_copy(update={"progress": False})
        self.memory = memory
        self.background = Background()
        self.progress = Progress()
        self.needed = Estimate()  # what Run would take
        self.problem = ""  # of the last work
        self.busy = False
        self.loaded = False
        self.replaced = False  # by a later session on the same suite
        self.stops = 0  # how often Stop was pressed during this work
        self.listeners: list[Callable[[], None]] = []
        self._file = file
        self._run_scope = RunScope.new()
        self._typed_at = 0.0

        self.drafts = Drafts.read(file) if file else Drafts()
        fresh_since = time.time() if settings.fresh else None
        view = View(repeats=settings.repeats, fresh_since=fresh_since)
        self.state = State.of(suite, rebased(self.drafts.steps[-1], suite), view)
        shown = self.state.shown
        cells = [Cell(name, case) for name in shown.variants for case in shown.cases[:_FIRST_ROWS]]
        self._stored = Run(shown, cells, self.settings)  # `run`, without what the memory adds
        self.run = self._stored
        self.drafts = self._follow_renames(self.drafts, suite)

    def load(self, *, wait: bool = True) -> None:
        """Fill the matrix from the store, unless that is done or under way."""
        self.background.deliver()
        if self.loaded:
            return
        if wait or str(self.state.draft):
            self.show(self.state)
        else:
            self._work(partial(load_cells, self.state.shown), fills=False)
        self.loaded = True

    def pick(self, **changes: Any) -> None:
        """Change what is picked on screen. The arguments are fields of `View`."""
        state = replace(self.state, view=replace(self.state.view, **changes))
        if state.view.hidden.issuperset(state.suite.variants):
            raise InputError("keep at least one variant.")
        if changes.keys() <= _PICKS_THAT_KEEP_CELLS:
            self.state = state
            self._present(self._stored)
        else:
            self.show(state)

    def edit(self, draft: Draft, field: str = "") -> None:
        """Take any draft, valid or not. `field` names what is being typed in."""
        now = time.monotonic()
        without_pause = now - self._typed_at < _ONE_STEP
        self._typed_at = now
        self._take_drafts(self.drafts.with_step(draft, field, without_pause))

    def undo(self) -> None:
        self._take_drafts(self.drafts.undone())

    def reopen(
        self, saved: Suite, *, clean: bool = False, off: frozenset[str] | None = None
    ) -> None:
        """Go on with the suite as it has been read again. A `clean` one has no edits."""
        view = self.state.view if off is None else replace(self.state.view, off=off)
        drafts = Drafts() if clean else self.drafts
        self._take_drafts(drafts, saved, view)

    def show(self, state: State) -> None:
        """Go to a state. Raises InputError, and changes nothing, if the saved suite is unfit."""
        self.check_idle()
        try:
            results = self._read_store(state)
        except InputError as error:
            if not str(state.draft):
                raise
            state = state.without_edits(str(error))
            results = self._read_store(state)
        self.state = state
        self.needed = results.needed
        self.problem = ""
        self.loaded = True
        self._present(results.run)

    def note(self, variant: str, case_id: str, note: Note) -> None:
        """Store a note. A label that differs from a known one only in letter case is that one."""
        known = {label.casefold(): label for label in self.run._matrix.labelled}
        note = replace(note, label=known.get(note.label.strip().casefold(), note.label))
        with Database(self.settings.folder) as database:
            notes = Notes(database, self.run.suite.name)
            notes.write(self.run._matrix.case_results[variant][case_id].typical, note)
            self._present(replace(self._stored, _cells=notes.onto(self._stored._cells)))

    def keep(self, kind: str, names: Sequence[str], options: object, finding: object) -> None:
        """File a finding about some variants, under all that it rests on."""
        self.memory.findings.setdefault(kind, {})[self._basis(names, options)] = finding
        self._present(self._stored)

    def keep_verdict(self, state: State, names: Sequence[str], gated: Gated) -> None:
        """File a gate's verdict on a state. It rests on the answers of these variants."""
        self.memory.gated_variants[state.gate_question] = names
        self.keep(GATE, names, state.gate_question, finding=gated)

    def take_classes(self, classed: Run) -> None:
        """Show the failure classes that a judge has named, and any new warning of that work."""
        self.memory.learn_classes(classed._cells)
        new_notes = [note for note in classed._usage.notes if note not in self.run._usage.notes]
        self.problem = " ".join(new_notes)
        self._present(self._stored)

    def found(self, kind: str, names: Sequence[str], options: object) -> Any:
        """Give the finding that holds for what is shown now, or None."""
        findings = self.memory.findings.get(kind)
        if not findings or not names:
            return None
        return findings.get(self._basis(names, options))

    def start(self, variants: Collection[str] = (), cases: Collection[str] = ()) -> None:
        """Make the missing calls in the background: all that are shown, or some."""
        self.check_ready()
        part = self.state.shown.select(variants=variants, cases=cases)
        self.loaded = True
        self.memory.forget_errors(part)
        work = partial(fill_cells, part, add_to_history=not cases)
        self._work(work, fills=bool(variants or cases))

    def follow(
        self,
        work: Callable[[Callable[[Evaluator], None], Job], Awaitable[T]],
        then: Callable[[T], object],
    ) -> None:
        """Do work that fills cells part by part. It is given a function to name each part to."""
        self.check_ready()
        self._work(lambda task, job: work(task.parts.append, job), then, fills=True)

    def call(self, work: Work[T], then: Callable[[T], object], *, fills: bool = False) -> None:
        """Do a feature's work in the background. If it `fills` cells, those show first."""
        self.check_ready()
        self._work(lambda task, job: work(job), then, fills=fills)

    def stop(self) -> None:
        self.stops += 1

    def check_idle(self) -> None:
        self.background.deliver()
        if self.busy:
            raise InputError("a run is under way. Wait for it, or stop it.")

    def check_ready(self) -> None:
        self.check_idle()
        self.state.check_valid()

    def notify(self) -> None:
        for listener in self.listeners:
            listener()

    def _take_drafts(
        self, drafts: Drafts, saved: Suite | None = None, view: View | None = None
    ) -> None:
        """Show the last of these drafts, and write them to the file. An error changes neither."""
        self.check_idle()
        old = self.state
        saved = saved or old.saved
        if saved is not old.saved:
            drafts = self._follow_renames(drafts, saved)
        draft = rebased(drafts.steps[-1], saved)
        same_edits = saved is old.saved and draft.but(new_case={}) == old.draft.but(new_case={})
        old_drafts = self.drafts
        self.drafts = drafts
        try:
            if same_edits and view is None:  # only the form of a new case was typed in
                self.state = replace(old, draft=draft)
                self.notify()
            else:
                self.show(State.of(saved, draft, view or old.view))
        except WorkbenchError:
            self.drafts = old_drafts
            raise
        if self._file is not None:
            drafts.write(self._file)

    def _follow_renames(self, drafts: Drafts, saved: Suite) -> Drafts:
        """Rename the drafted variants whose names the suite has taken, and move their notes."""
        old = drafts.steps[-1]
        new = rebased(old, saved)
        renamed = renamed_variants(old, new)
        if not renamed:
            return drafts
        with Database(self.settings.folder) as database:
            for before, after in renamed.items():
                Notes(database, saved.name).move(before, after)
        drafts = Drafts(steps=[*drafts.steps[:-1], new])
        if self._file is not None:
            drafts.write(self._file)
        return drafts

    def _read_store(self, state: State) -> StoredResults:
        """Grade a state's stored replies. Those at hand are used, if the state has the same."""
        cells = None
        if self.loaded and state.asks_the_same(self.state):
            cells = self._stored._cells

        async def read(job: Job) -> StoredResults:
            evaluator = Evaluator(state.shown, job, cells)
            await evaluator.grade_stored()
            needed = estimate_of(evaluator)
            if cells:
                needed = with_judging_of(needed, self.needed)
            return StoredResults(run_of(evaluator), needed)

        settings, run_scope = self._call_settings(state.view)
        return wait_for(read, settings, run_scope)

    def _present(self, stored: Run) -> None:
        """Show these results, with what is remembered of them."""
        shown = self.state.shown
        self._stored = stored
        graded = self.memory.onto(stored._cells, shown, lambda: self.state.grading)
        self.run = replace(stored, suite=shown, _cells=graded, _settings=self.settings)
        if gated := self._verdict():
            gated_suite = altered(shown, _baselines=gated.baselines)
            self.run = replace(self.run, suite=gated_suite, _gate_notes=gated.gate_notes)
        self.notify()

    def _verdict(self) -> Gated | None:
        """Give the gate's verdict on what is shown, if one still holds."""
        if not self.memory.gated_variants:
            return None
        question = self.state.gate_question
        names = self.memory.gated_variants.get(question, ())
        if any(name not in self.state.shown.variants for name in names):
            return None
        gated: Gated | None = self.found(GATE, names, question)
        return gated

    def _basis(self, names: Sequence[str], options: object) -> str:
        """Hash all that a finding about these variants rests on."""
        versions = [self.state.shown.variants[name].version for name in names]
        cells = [
            (cell.variant, cell.case.id, cell.reply_id, cell.status)
            for cell in self.run._cells
            if cell.variant in names
        ]
        return digest([names, versions, options, self.state.grading, sorted(map(str, cells))])

    def _work(
        self,
        work: Callable[[SessionTask, Job], Awaitable[T]],
        then: Callable[[T], object] = lambda outcome: None,
        *,
        fills: bool,
    ) -> None:
        """Start work in the background. `then` gets its outcome, on the kernel's thread.

        With `fills`, the work may have changed any cell, so the store is read again.
        """
        task = SessionTask()
        shown = self.state.shown
        settings, run_scope = self._call_settings(self.state.view)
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
                post(partial(self._finish, task, then=lambda: None, problem=why))

        self._typed_at = 0.0
        self.stops = 0
        self.busy = True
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
        if now >= task.next_update and not self.background.is_behind:
            run = task.run_so_far()
            update_time = time.monotonic() - now + task.drawing_time
            task.next_update = now + max(_PAUSE, 4 * update_time)  # so the work has most time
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
        task.drawing_time = time.monotonic() - started

    def _finish(self, task: SessionTask, then: Callable[[], object], problem: str) -> None:
        self.busy = False
        self.problem = problem
        self.progress = task.progress or self.progress
        if task.results is not None:
            self._stored = task.results.run
            self.needed = task.results.needed
        self._present(self._stored)
        then()

    def _call_settings(self, view: View) -> tuple[Settings, RunScope]:
        """Give the settings and the run scope for the repeats and freshness that are picked."""
        changes = {"repeats": view.repeats, "fresh": view.fresh_since is not None}
        run_scope = self._run_scope._replace(began=view.fresh_since or 0, resumes=False)
        return self.settings.model_copy(update=changes), run_scope


def _updated(cells: Sequence[Cell], newer: Sequence[Cell]) -> list[Cell]:
    """Replace each cell that has a newer one of the same variant, case and repeat."""
    by_key = {(cell.variant, cell.case.id, cell.repeat): cell for cell in newer}
    return [by_key.get((cell.variant, cell.case.id, cell.repeat), cell) for cell in cells]
