"""A workbench with no widgets in it: its state, the results that follow, and its work."""

import time
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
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
from workbench.live.editing import rebased
from workbench.live.memory import Memory
from workbench.live.state import State, View
from workbench.results.past_runs import record
from workbench.results.regressions import GateNotes
from workbench.results.run import Run, run_of
from workbench.results.usage import Usage
from workbench.store import Database, Notes
from workbench.suite.suite import Suite, altered
from workbench.util.values import digest

T = TypeVar("T")
GATE = "gate"  # the kind of finding whose remarks are drawn on the matrix
_PAUSE = 0.25  # seconds between updates during a run, at least
_ONE_STEP = 3.0  # seconds; typing on in a field after a longer pause is another step to undo
_ONLY_MARKING = {"baseline", "candidate", "strict"}


class Looked(NamedTuple):
    """What the store has for a state, and what Run would take."""

    run: Run
    needed: Estimate


class Gated(NamedTuple):
    """What a gate adds to the matrix, and what it compared each variant with."""

    gate_notes: GateNotes
    baselines: Mapping[str, str]


@dataclass
class _Task:
    """What work in the background shares with the thread that watches it."""

    filling: Evaluator | None = None
    parts: list[Evaluator] = field(default_factory=list)  # not yet shown in full
    looked: Looked | None = None
    progress: Progress | None = None
    next_update: float = 0.0
    drawing: float = 0.0  # seconds that the last update took


class Session:
    """`run` is always what `state` comes to. Listeners hear of each change, on the kernel's thread.

    `file` keeps the draft.
    """

    def __init__(self, suite: Suite, settings: Settings, file: Path | None, memory: Memory) -> None:
        self.asked, self.settings = settings, settings.model_copy(update={"progress": False})
        self.memory, self.background, self.progress = memory, Background(), Progress()
        self.problem, self.busy, self.loaded, self.replaced = "", False, False, False
        self.stops = 0  # how often Stop was pressed during this work
        self.listeners: list[Callable[[], None]] = []
        self._file, self._run_scope = file, RunScope.new()
        self.drafts = Drafts.read(file) if file else Drafts()
        view = View(repeats=settings.repeats, fresh_since=time.time() if settings.fresh else None)
        self.state = State.of(suite, rebased(self.drafts.steps[-1], suite), view)
        shown = self.state.shown
        first_rows = [Cell(name, case) for name in shown.variants for case in shown.cases[:50]]
        self.run = self._stored = Run(shown, first_rows, self.settings)
        self.needed, self._typed_at = Estimate(), 0.0
        self.drafts = self._rebased(self.drafts, suite)

    def load(self, *, wait: bool = True) -> None:
        """Fill the matrix from the store, unless that is done or under way."""
        self.background.deliver()
        if self.loaded:
            return
        if wait or str(self.state.draft):
            self.show(self.state)
        else:
            self._work(partial(self._fill, self.state.shown, False), fills=False)
        self.loaded = True

    def pick(self, **changes: Any) -> None:
        state = replace(self.state, view=replace(self.state.view, **changes))
        if state.view.hidden.issuperset(state.suite.variants):
            raise InputError("keep at least one variant.")
        if changes.keys() <= _ONLY_MARKING:
            self.state = state
            self._present(self._stored)
        else:
            self.show(state)

    def edit(self, draft: Draft, field: str = "") -> None:
        """Take any draft, valid or not. `field` names what is being typed in."""
        goes_on, self._typed_at = time.monotonic() - self._typed_at < _ONE_STEP, time.monotonic()
        self._keep(self.drafts.then(draft, field, goes_on))

    def undo(self) -> None:
        self._keep(self.drafts.undone())

    def reopen(
        self, saved: Suite, *, clean: bool = False, off: frozenset[str] | None = None
    ) -> None:
        """Go on with the suite as it has been read again. A `clean` one has no edits."""
        view = self.state.view if off is None else replace(self.state.view, off=off)
        self._keep(Drafts() if clean else self.drafts, saved, view)

    def show(self, state: State) -> None:
        """Raises InputError, and changes nothing, if the saved suite itself is unfit."""
        self.check_idle()
        try:
            looked = self._look(state)
        except InputError as error:
            if not str(state.draft):
                raise
            looked = self._look(state := state.without_edits(str(error)))
        self.state, self.needed, self.problem, self.loaded = state, looked.needed, "", True
        self._present(looked.run)

    def note(self, variant: str, case_id: str, note: Note) -> None:
        """A label that differs from a known one only in letter case is that one."""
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
        self.keep(GATE, names, state.gate_question, gated)

    def take_classes(self, classed: Run) -> None:
        self.memory.learn_classes(classed._cells)
        self.problem = " ".join(n for n in classed._usage.notes if n not in self.run._usage.notes)
        self._present(self._stored)

    def found(self, kind: str, names: Sequence[str], options: object) -> Any:
        """The finding that holds for what is shown now, or None."""
        known = self.memory.findings.get(kind)
        return known.get(self._basis(names, options)) if known and names else None

    def start(self, variants: Collection[str] = (), cases: Collection[str] = ()) -> None:
        """Make the missing calls in the background: all that are shown, or some."""
        self.check_ready()
        part, self.loaded = self.state.shown.select(variants=variants, cases=cases), True
        self.memory.forget_errors(part)
        self._work(partial(self._fill, part, True, keep=not cases), fills=bool(variants or cases))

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

    def _keep(self, drafts: Drafts, saved: Suite | None = None, view: View | None = None) -> None:
        self.check_idle()
        saved, old = saved or self.state.saved, self.state
        drafts = drafts if saved is old.saved else self._rebased(drafts, saved)
        draft = rebased(drafts.steps[-1], saved)
        only_typing = saved is old.saved and draft.but(new_case={}) == old.draft.but(new_case={})
        before, self.drafts = self.drafts, drafts
        try:
            if only_typing and view is None:
                self.state = replace(old, draft=draft)
                self.notify()
            else:
                self.show(State.of(saved, draft, view or old.view))
        except WorkbenchError:
            self.drafts = before
            raise
        if self._file is not None:
            drafts.write(self._file)

    def _rebased(self, drafts: Drafts, saved: Suite) -> Drafts:
        """A draft that has to take another name takes its notes along."""
        old, new = drafts.steps[-1], rebased(drafts.steps[-1], saved)
        renamed = {
            a: b
            for a, form in old.variants.items()
            for b in new.variants.keys() - old.variants.keys()
            if a not in new.variants and new.variants[b].fields == form.fields
        }
        if not renamed:
            return drafts
        with Database(self.settings.folder) as database:
            for before, after in renamed.items():
                Notes(database, saved.name).move(before, after)
        drafts = Drafts(steps=[*drafts.steps[:-1], new])
        if self._file is not None:
            drafts.write(self._file)
        return drafts

    def _look(self, state: State) -> Looked:
        cells = self._stored._cells if self.loaded and state.asks_the_same(self.state) else None

        async def look(job: Job) -> Looked:
            await (evaluator := Evaluator(state.shown, job, cells)).grade_stored()
            needed = estimate_of(evaluator)
            return Looked(
                run_of(evaluator), with_judging_of(needed, self.needed) if cells else needed
            )

        return wait_for(look, *self._calling(state.view))

    def _present(self, stored: Run) -> None:
        """Show these results, with what is remembered of them."""
        shown, self._stored = self.state.shown, stored
        graded = self.memory.onto(stored._cells, shown, lambda: self.state.grading)
        self.run = replace(stored, suite=shown, _cells=graded, _settings=self.settings)
        if gated := self._verdict():
            marked = altered(shown, _baselines=gated.baselines)
            self.run = replace(self.run, suite=marked, _gate_notes=gated.gate_notes)
        self.notify()

    def _verdict(self) -> Gated | None:
        if not self.memory.gated_variants:
            return None
        question = self.state.gate_question
        names = self.memory.gated_variants.get(question, ())
        if not self.state.shown.variants.keys() >= set(names):
            return None
        gated: Gated | None = self.found(GATE, names, question)
        return gated

    def _basis(self, names: Sequence[str], options: object) -> str:
        versions = [self.state.shown.variants[name].version for name in names]
        cells = [
            (c.variant, c.case.id, c.reply_id, c.status)
            for c in self.run._cells
            if c.variant in names
        ]
        return digest([names, versions, options, self.state.grading, sorted(map(str, cells))])

    async def _fill(
        self, part: Suite, calls: bool, task: _Task, job: Job, keep: bool = False
    ) -> None:
        evaluator = Evaluator(part, job)
        task.filling = None if calls else evaluator
        job.progress.begin("Grading", len(evaluator.cells))
        await evaluator.grade_stored()
        job.progress.begin("", 0)
        task.filling = evaluator
        if calls:
            await evaluator.fill()
        if keep and job.progress.calls:
            record(job, run_of(evaluator))

    def _work(
        self,
        work: Callable[[_Task, Job], Awaitable[T]],
        then: Callable[[T], object] = lambda outcome: None,
        *,
        fills: bool,
    ) -> None:
        """With `fills`, the work may have changed any cell, so the store is looked at again."""
        task, shown, calling, post = (
            _Task(),
            self.state.shown,
            self._calling(self.state.view),
            self.background.post,
        )

        async def whole(job: Job) -> T:
            task.progress = job.progress
            try:
                return await work(task, job)
            finally:
                post(partial(self.memory.learn_errors, job.errors))
                post(partial(self._learn_grades, job.graded_with_env))
                evaluator = task.filling
                if fills:
                    evaluator = Evaluator(shown, Job(job.database, *calling))
                    await evaluator.grade_stored()
                if evaluator is not None:
                    run = run_of(evaluator)
                    usage = Usage(notes=run._usage.notes).plus(job)
                    task.looked = Looked(replace(run, _usage=usage), estimate_of(evaluator))

        def in_thread() -> None:
            try:
                outcome = wait_for(whole, *calling, partial(self._watch, task))
                post(partial(self._finish, task, partial(then, outcome), ""))
            except Exception as error:
                why = str(error) if isinstance(error, WorkbenchError) else describe(error)
                post(partial(self._finish, task, lambda: None, why))

        self._typed_at = 0.0
        self.stops, self.busy, self.problem, self.progress = 0, True, "", Progress()
        self._present(self._stored)
        self.background.start(in_thread)

    def _learn_grades(self, cells: Sequence[Cell]) -> None:
        if cells:
            self.memory.learn_grades(cells, self.state.shown, self.state.grading)

    def _watch(self, task: _Task, job: Job) -> int:
        if (now := time.monotonic()) >= task.next_update and not self.background.is_behind:
            run = run_of(task.filling) if task.filling else None
            if parts := task.parts[:]:
                del task.parts[: len(parts) - 1]
                run = replace(
                    run_of(parts[-1]), _cells=[cell for part in parts for cell in part.cells]
                )
            task.next_update = now + max(_PAUSE, 4 * (time.monotonic() - now + task.drawing))
            self.background.post(partial(self._advance, task, job.progress, run))
        return self.stops

    def _advance(self, task: _Task, progress: Progress, run: Run | None) -> None:
        started, self.progress = time.monotonic(), progress
        if run is None:
            self.notify()
        elif len(run._cells) >= len(self._stored._cells):
            self._present(run)
        else:
            news = {(c.variant, c.case.id, c.repeat): c for c in run._cells}
            cells = [news.get((c.variant, c.case.id, c.repeat), c) for c in self._stored._cells]
            self._present(replace(self._stored, _cells=cells))
        task.drawing = time.monotonic() - started

    def _finish(self, task: _Task, then: Callable[[], object], problem: str) -> None:
        self.busy, self.problem, self.progress = False, problem, task.progress or self.progress
        if task.looked is not None:
            self._stored, self.needed = task.looked
        self._present(self._stored)
        then()

    def _calling(self, view: View) -> tuple[Settings, RunScope]:
        changes = {"repeats": view.repeats, "fresh": view.fresh_since is not None}
        run_scope = self._run_scope._replace(began=view.fresh_since or 0, resumes=False)
        return self.settings.model_copy(update=changes), run_scope
