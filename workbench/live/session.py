"""What the workbench shows and does, with no widgets in it."""

import threading
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from workbench.core.cell import Cell
from workbench.core.errors import InputError, WorkbenchError, describe
from workbench.core.options import CallOptions
from workbench.engine.estimate import Estimate, estimate_of, with_judging_of
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.engine.progress import Progress
from workbench.engine.settings import Settings, Sitting
from workbench.engine.waiting import Work, settings_in, wait_for
from workbench.graders.base import Grader
from workbench.graders.marking import IMPLIED
from workbench.results.recording import record
from workbench.results.run import Run, run_of
from workbench.suite.edits import Edits
from workbench.suite.saving import save_edits
from workbench.suite.suite import Suite, altered, load

T = TypeVar("T")
_PAUSE = 0.25  # seconds between updates during a run, at least


@dataclass(frozen=True)
class View:
    """What is picked on screen. None of it is saved."""

    hidden: frozenset[str] = frozenset()  # variants
    off: tuple[Grader, ...] = ()  # graders
    tags: tuple[str, ...] = ()
    baseline: str | None = None
    repeats: int = 1
    fresh_since: float | None = None


class Session:
    """`needed` is what Run would take. Listeners are told of every change, from the
    thread that made it."""

    def __init__(self, suite: Suite, options: CallOptions) -> None:
        self.saved = self.suite = suite
        self.asked = settings = settings_in(suite.folder, options)
        self.settings = settings.model_copy(update={"progress": False})
        view = View(repeats=settings.repeats, fresh_since=time.time() if settings.fresh else None)
        self.view, self.edits = view, Edits()
        self.progress = Progress()
        self.problem = ""
        self.busy = False
        self.listeners: list[Callable[[], None]] = []
        self._sitting = Sitting.new()
        self.stops = 0  # how often Stop was pressed during this work
        self._thread: threading.Thread | None = None
        self._evaluator: Evaluator | None = None
        self._next_update = 0.0
        chosen = self._chosen(suite, view)
        first_rows = [Cell(name, case) for name in chosen.variants for case in chosen.cases[:50]]
        self.run, self.loaded = Run(chosen, first_rows, self.settings), False
        self.needed = Estimate()

    def load(self, *, wait: bool = True) -> None:
        """Fill the matrix from the store, unless that is done or under way."""

        async def look(job: Job) -> None:
            self._evaluator = evaluator = Evaluator(self.run.suite, job)
            job.progress.begin("Grading", len(evaluator.cells))
            await evaluator.grade_stored()
            job.progress.begin("", 0)
            self._count(evaluator)

        if not self.loaded:
            self.loaded = True
            self._show(self.saved, self.edits, self.view, False) if wait else self._background(look)

    @property
    def graders(self) -> tuple[Grader, ...]:
        """The graders on offer, ticked or not."""
        return (IMPLIED,) if self.suite.graders is None else self.suite.graders

    def pick(self, **changes: Any) -> None:
        """Change the view. Raises InputError, and changes nothing, if it cannot be shown."""
        view = replace(self.view, **changes)
        if set(changes) == {"baseline"}:
            self.view = view
            self.run = replace(self.run, suite=self._chosen(self.suite, view))
            self._notify()
        else:
            self._show(self.saved, self.edits, view, same_replies=set(changes) == {"off"})

    def edit(self, view: View | None = None, **changes: Any) -> None:
        """Change the suite. Raises InputError, and changes nothing, if an edit does not fit."""
        same_replies = set(changes) <= {"graders", "baseline"}
        self._show(self.saved, replace(self.edits, **changes), view or self.view, same_replies)

    def save(self) -> list[Path]:
        edits = self.edits
        if edits.graders is not None:  # a new grader that was unticked again was only a trial
            saved, off = self.saved.graders or (), self.view.off
            edits = replace(
                edits, graders=tuple(g for g in edits.graders if g in saved or g not in off)
            )
        written = save_edits(self.saved, edits)
        self.reload(Edits(), same_functions=True)
        return written

    def reload(self, edits: Edits | None = None, *, same_functions: bool = False) -> None:
        """Read the suite's files again, and keep the unsaved edits."""
        if self.saved.path is None:
            raise InputError("this suite was made in Python, so it has no file to reload.")
        saved = load(self.saved.path)
        if same_functions:  # and so the same replies
            old = {str(v.model): v.model for v in self.saved.variants.values() if v.model}
            variants = dict(saved.variants)
            for name, variant in saved.variants.items():
                if variant.model and variant.model.function:
                    variant = replace(variant, model=old.get(str(variant.model), variant.model))
                before = self.suite.variants.get(name, variant).app
                variants[name] = replace(variant, app=before) if before == variant.app else variant
            saved = altered(saved, variants=variants)
        edits = (self.edits if edits is None else edits).renamed_for(saved)
        specs = [grader.spec() for grader in self.view.off]
        off = tuple(g for g in edits.graders or saved.graders or () if g.spec() in specs)
        self._show(saved, edits, replace(self.view, off=off), same_replies=False)

    def start(self, only: Collection[str] = ()) -> None:
        """Make the missing calls in the background, for every variant shown or only for some."""
        chosen, self.loaded = self.run.suite, True

        async def fill(job: Job) -> None:
            evaluator = Evaluator(chosen, job)
            await evaluator.grade_stored()
            self._evaluator = evaluator
            try:
                await evaluator.fill(only)
            finally:
                self._count(evaluator)
            if job.progress.calls:
                record(job, run_of(evaluator))

        self._background(fill)

    def call(self, work: Work[T], then: Callable[[T], object], *, fills: bool = False) -> None:
        """Do a feature's work in the background. If it `fills` cells, those show first."""

        async def whole(job: Job) -> None:
            outcome = await work(job)
            if fills:
                looking = Job(job.database, *self._calling(self.view))
                await (evaluator := Evaluator(self.run.suite, looking)).grade_stored()
                self.run = self._run_of(evaluator)
                self._count(evaluator)
            then(outcome)

        self._background(whole)

    def _background(self, work: Work[None]) -> None:
        """Do work that calls models on another thread, so that the kernel stays free."""

        def in_thread() -> None:
            try:
                wait_for(work, *self._calling(self.view), self._watch)
            except Exception as error:
                self.problem = str(error) if isinstance(error, WorkbenchError) else describe(error)
            self._catch_up()
            self._evaluator, self.busy = None, False
            self._notify()

        self._check_idle()
        self.stops = 0
        self.busy, self.problem, self.progress = True, "", Progress()
        self._notify()
        self._thread = threading.Thread(target=in_thread, name="workbench", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self.stops += 1

    def wait(self) -> None:
        if self._thread is not None:
            self._thread.join()

    def _watch(self, job: Job) -> int:
        self.progress = job.progress
        if (now := time.monotonic()) >= self._next_update:
            self._catch_up()
            self._notify()
            self._next_update = now + max(_PAUSE, 4 * (time.monotonic() - now))
        return self.stops

    def _catch_up(self) -> None:
        if self._evaluator is not None:
            self.progress = self._evaluator.job.progress
            chosen = self._chosen(self.suite, self.view)
            self.run = replace(self._run_of(self._evaluator), suite=chosen)

    def _show(self, saved: Suite, edits: Edits, view: View, same_replies: bool) -> None:
        self._check_idle()
        suite = edits.applied_to(saved)
        chosen = self._chosen(suite, view)

        async def look(job: Job) -> Evaluator:
            evaluator = Evaluator(chosen, job, self.run.graded if same_replies else None)
            await evaluator.grade_stored()
            return evaluator

        evaluator = wait_for(look, *self._calling(view))
        self.saved, self.suite, self.edits, self.view = saved, suite, edits, view
        self.run, self.problem = self._run_of(evaluator), ""
        self._count(evaluator, same_replies)
        self._notify()

    def _run_of(self, evaluator: Evaluator) -> Run:
        return replace(run_of(evaluator), settings=self.settings)

    def _count(self, evaluator: Evaluator, same_replies: bool = False) -> None:
        now = estimate_of(evaluator)
        self.needed = with_judging_of(now, self.needed) if same_replies else now

    def _chosen(self, suite: Suite, view: View) -> Suite:
        shown = [name for name in suite.variants if name not in view.hidden]
        if not shown:
            raise InputError("keep at least one variant.")
        offered = (IMPLIED,) if suite.graders is None else suite.graders
        ticked = tuple(g for g in offered if not any(g is other for other in view.off))
        graders = None if len(ticked) == 1 and ticked[0] is IMPLIED else ticked
        baseline = view.baseline if view.baseline in shown else suite.baseline
        picked = altered(suite, graders=graders, baseline=baseline)
        return picked.select(variants=shown, tags=view.tags, split="dev")

    def _calling(self, view: View) -> tuple[Settings, Sitting]:
        changes = {"repeats": view.repeats, "fresh": view.fresh_since is not None}
        sitting = self._sitting._replace(began=view.fresh_since or 0, resumes=False)
        return self.settings.model_copy(update=changes), sitting

    def _check_idle(self) -> None:
        if self.busy:
            raise InputError("a run is under way. Wait for it, or stop it.")

    def _notify(self) -> None:
        for listener in self.listeners:
            listener()
