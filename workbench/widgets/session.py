"""What the workbench shows and does, with no widgets in it."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from workbench.analysis.results import Results
from workbench.api.calling import Work, wait_for
from workbench.api.suite import Suite, load
from workbench.core.cell import Cell
from workbench.core.errors import InputError, WorkbenchError, describe
from workbench.core.grade import Check
from workbench.engine.caller import Caller
from workbench.engine.estimate import Estimate, estimate_of
from workbench.engine.evaluation import Evaluation
from workbench.engine.journal import record
from workbench.engine.progress import Progress
from workbench.engine.settings import Settings, Sitting
from workbench.files.edits import Edits
from workbench.files.saving import save_edits
from workbench.graders.scheme import IMPLIED

_PAUSE = 0.25  # seconds between updates during a run, at least


@dataclass(frozen=True)
class View:
    """What is picked on screen. None of it is saved."""

    hidden: frozenset[str] = frozenset()  # variants
    off: tuple[Check, ...] = ()  # graders
    tags: tuple[str, ...] = ()
    baseline: str | None = None
    repeats: int = 1
    fresh_since: float | None = None


class Session:
    """`needed` is what Run would take. Listeners are told of every change, from the
    thread that made it."""

    def __init__(self, suite: Suite, settings: Settings, view: View) -> None:
        self.saved = self.suite = suite
        self.settings = settings.model_copy(update={"progress": False})
        self.view, self.edits = view, Edits()
        self.progress = Progress()
        self.problem = ""
        self.busy = False
        self.listeners: list[Callable[[], None]] = []
        self._sitting = Sitting.new()
        self.stops = 0  # how often Stop was pressed during this work
        self._thread: threading.Thread | None = None
        self._evaluation: Evaluation | None = None
        self._next_update = 0.0
        chosen = self._chosen(suite, view)
        first_rows = [Cell(name, case) for name in chosen.variants for case in chosen.cases[:50]]
        self.results, self.loaded = Results(chosen, first_rows), False
        self.needed = Estimate()

    def load(self, *, wait: bool = True) -> None:
        """Fill the matrix from the store, unless that is done or under way."""

        async def look(caller: Caller) -> None:
            self._evaluation = evaluation = Evaluation(self.results.suite, caller)
            caller.progress.begin("Grading", len(evaluation.cells))
            await evaluation.grade_stored()
            caller.progress.begin("", 0)
            self._count(evaluation)

        if not self.loaded:
            self.loaded = True
            self._show(self.saved, self.edits, self.view, False) if wait else self.background(look)

    @property
    def graders(self) -> tuple[Check, ...]:
        """The graders on offer, ticked or not."""
        return (IMPLIED,) if self.suite.graders is None else self.suite.graders

    def pick(self, **changes: Any) -> None:
        """Change the view. Raises InputError, and changes nothing, if it cannot be shown."""
        view = replace(self.view, **changes)
        if set(changes) == {"baseline"}:
            self.view = view
            self.results = replace(self.results, suite=self._chosen(self.suite, view))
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
            variants = {
                name: replace(v, model=old.get(str(v.model), v.model))
                for name, v in saved.variants.items()
                if v.model and v.model.function
            }
            saved = saved._with(variants=saved.variants | variants)
        edits = (self.edits if edits is None else edits).renamed_for(saved)
        specs = [grader.spec() for grader in self.view.off]
        off = tuple(g for g in edits.graders or saved.graders or () if g.spec() in specs)
        self._show(saved, edits, replace(self.view, off=off), same_replies=False)

    def start(self, only: Collection[str] = ()) -> None:
        """Make the missing calls in the background, for every variant shown or only for some."""
        chosen, self.loaded = self.results.suite, True

        async def fill(caller: Caller) -> None:
            evaluation = Evaluation(chosen, caller)
            await evaluation.grade_stored()
            self._evaluation = evaluation
            try:
                await evaluation.fill(only)
            finally:
                self._count(evaluation)
            if caller.progress.calls:
                record(caller, evaluation.results())

        self.background(fill)

    async def look_again(self, caller: Caller) -> None:
        """Show the replies that other work in the background has stored."""
        evaluation = Evaluation(
            self.results.suite, Caller(caller.database, *self._calling(self.view))
        )
        await evaluation.grade_stored()
        self.results = evaluation.results()
        self._count(evaluation)

    def background(self, work: Work[None]) -> None:
        """Do work that calls models on another thread, so that the kernel stays free."""

        def job() -> None:
            try:
                wait_for(work, *self._calling(self.view), self._watch)
            except Exception as error:
                self.problem = str(error) if isinstance(error, WorkbenchError) else describe(error)
            self._catch_up()
            self._evaluation, self.busy = None, False
            self._notify()

        self._check_idle()
        self.stops = 0
        self.busy, self.problem, self.progress = True, "", Progress()
        self._notify()
        self._thread = threading.Thread(target=job, name="workbench", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self.stops += 1

    def wait(self) -> None:
        if self._thread is not None:
            self._thread.join()

    def _watch(self, caller: Caller) -> int:
        self.progress = caller.progress
        if (now := time.monotonic()) >= self._next_update:
            self._catch_up()
            self._notify()
            self._next_update = now + max(_PAUSE, 4 * (time.monotonic() - now))
        return self.stops

    def _catch_up(self) -> None:
        if self._evaluation is not None:
            self.progress = self._evaluation.caller.progress
            chosen = self._chosen(self.suite, self.view)
            self.results = replace(self._evaluation.results(), suite=chosen)

    def _show(self, saved: Suite, edits: Edits, view: View, same_replies: bool) -> None:
        self._check_idle()
        suite = edits.applied_to(saved)
        chosen = self._chosen(suite, view)

        async def look(caller: Caller) -> Evaluation:
            evaluation = Evaluation(chosen, caller, self.results.cells if same_replies else None)
            await evaluation.grade_stored()
            return evaluation

        evaluation = wait_for(look, *self._calling(view))
        self.saved, self.suite, self.edits, self.view = saved, suite, edits, view
        self.results, self.problem = evaluation.results(), ""
        self._count(evaluation, same_replies)
        self._notify()

    def _count(self, evaluation: Evaluation, same_replies: bool = False) -> None:
        now = estimate_of(evaluation)
        self.needed = self.needed._with_judging_of(now) if same_replies else now

    def _chosen(self, suite: Suite, view: View) -> Suite:
        shown = [name for name in suite.variants if name not in view.hidden]
        if not shown:
            raise InputError("keep at least one variant.")
        offered = (IMPLIED,) if suite.graders is None else suite.graders
        ticked = tuple(g for g in offered if not any(g is other for other in view.off))
        graders = None if len(ticked) == 1 and ticked[0] is IMPLIED else ticked
        baseline = view.baseline if view.baseline in shown else suite.baseline
        picked = suite._with(graders=graders, baseline=baseline)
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
