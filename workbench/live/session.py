"""A workbench with no widgets in it: it takes edits and picks, and starts work."""

import time
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

from workbench.core.errors import InputError, WorkbenchError
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.engine.notes import SuiteAnnotations
from workbench.engine.settings import Settings
from workbench.engine.waiting import Work
from workbench.files.git import user_name
from workbench.live.board import Board
from workbench.live.draft import Draft, Drafts
from workbench.live.draft_file import DraftFile, check_holds_no_key
from workbench.live.findings import GATE, Gated, KeptResult, basis, finding
from workbench.live.mcp_consent import allow
from workbench.live.memory import Memory
from workbench.live.messages import on_screen
from workbench.live.rebasing import rebased, with_merges_kept
from workbench.live.state import State, View
from workbench.live.suite_files import SuiteFiles
from workbench.live.task import SessionTask, fill_cells
from workbench.store import Database
from workbench.suite.suite import Suite

T = TypeVar("T")
_ONE_STEP = 3.0  # seconds; typing on in a field after a longer pause is another step to undo
_PICKS_THAT_KEEP_CELLS = {"baseline", "candidate", "strict"}


class Session(Board):
    """One open workbench. `file` keeps its draft.

    Edits and picks are taken at any time. While work is under way they go to `editing`, and the
    matrix stays with `state` until that work ends.
    """

    def __init__(
        self, suite: Suite, settings: Settings, file: DraftFile | None, memory: Memory
    ) -> None:
        self.drafts = file.read(suite) if file else Drafts()
        fresh_since = time.time() if settings.fresh else None
        view = View(repeats=settings.repeats, fresh_since=fresh_since)
        state = State.of(suite, rebased(self.drafts.steps[-1], suite), view)
        super().__init__(state, settings, memory)
        self.files = SuiteFiles(suite, settings.folder)
        self.load_error = ""  # why the suite's files no longer load
        self.replaced = False  # by a later session on the same suite
        self.results: dict[str, KeptResult] = {}  # the latest of each kind
        self.saved_files: list[Path] = []  # by the last Save, until the next edit or run
        self._file = file
        self._typed_at = 0.0
        self._next: State | None = None  # what the matrix has yet to catch up with
        self._row_keys: dict[str, str] = {}  # of the cases whose id a Save has changed

    @property
    def editing(self) -> State:
        """The state with the latest edits and picks. It is `state`, unless work is under way."""
        return self._next or self.state

    @cached_property
    def rater(self) -> str:
        """The name under which this workbench's annotations are kept."""
        return user_name(self.state.saved.folder)

    @property
    def can_undo(self) -> bool:
        return len(self.drafts.steps) > 1

    @property
    def can_redo(self) -> bool:
        return bool(self.drafts.undone_steps)

    def row_key(self, case_id: str) -> str:
        """Give a key for a case's row, which stays when saving an edited input changes its id."""
        return self._row_keys.get(case_id, case_id)

    def pick(self, **changes: Any) -> None:
        """Change what is picked on screen. The arguments are fields of `View`."""
        state = self.editing.with_picks(changes)
        if state.view.hidden.issuperset(state.suite.variants):
            raise InputError("keep at least one variant.")
        if self._next is None and changes.keys() <= _PICKS_THAT_KEEP_CELLS:
            self.state = state
            self._present(self._stored)
        else:
            self._go_to(state)

    def edit(self, draft: Draft, field: str = "") -> None:
        """Take any draft, valid or not, unless it holds a key. `field` names what is typed in."""
        draft = rebased(draft, self.editing.saved)
        if draft == self.editing.draft:
            return
        check_holds_no_key(draft)
        self.saved_files = []
        now = time.monotonic()
        without_pause = now - self._typed_at < _ONE_STEP
        self._typed_at = now
        self._take_drafts(self.drafts.with_step(draft, field, without_pause))

    def undo(self) -> None:
        self._take_drafts(self.drafts.undone())

    def redo(self) -> None:
        self._take_drafts(self.drafts.redone())

    def connect(self, key: str | None = None) -> None:
        """Ask the MCP servers that are typed in a variant's form, or in any, for their tools."""
        old = self.editing
        keys = [each.key for each in old.resolved.problems if each.needs_connect]
        keys = [each for each in keys if key in (None, each)]
        for each in keys:
            allow(old.draft.variants[each].typed["tools"].now, old.saved)
        if keys:
            self._go_to(State.of(old.saved, old.draft, old.view).with_picks_following(old))

    def reopen(self, saved: Suite, view: View, *, draft: Draft | None = None) -> None:
        """Go on with the suite as it has been read again. A `draft` starts the history anew."""
        drafts = self.drafts if draft is None else Drafts(steps=[draft])
        if draft is None:
            drafts = drafts.with_last(with_merges_kept(drafts.steps[-1], self.editing.draft, saved))
        state = State.of(saved, rebased(drafts.steps[-1], saved), view)
        if draft is None:
            state = state.with_picks_following(self.editing)
        self._go_to(state, drafts)

    def show_annotations(self, *, regrade: bool) -> None:
        """Show annotations that have just been kept. Grades wait for work under way to end."""
        self._has_new_notes = True
        if regrade:
            self._all_graded = None
            self._go_to(self.editing)
        if self.busy or not regrade:
            self._present(self._stored)

    def after_save(self, case_ids: Mapping[str, str]) -> None:
        """Make annotations, results and rows follow the names and ids that saving has given."""
        cells = self.run._cells
        with Database(self.settings.folder) as database:
            SuiteAnnotations(self.state.saved, database, cells).follow_save(cells, case_ids)
        self.results = {kind: kept.after_save(self.state) for kind, kept in self.results.items()}
        keys = {new: self.row_key(old) for old, new in case_ids.items()}
        self._row_keys = {case_id: key for case_id, key in keys.items() if key != case_id}

    def keep(self, kind: str, names: Sequence[str], options: object, finding: object) -> None:
        """File a finding about some variants, which shows only while all that it rests on holds."""
        key = basis(self.state, self.run, names, options=options)
        self.memory.findings.setdefault(kind, {})[key] = finding
        self._present(self._stored)

    def keep_verdict(self, state: State, names: Sequence[str], gated: Gated) -> None:
        """File a gate's verdict on a state. It rests on the answers of these variants."""
        self.memory.gated_variants[state.gate_question] = names
        self.keep(GATE, names, state.gate_question, finding=gated)

    def found(self, kind: str, names: Sequence[str], options: object) -> Any:
        """Give the finding that holds for what is shown now, or None."""
        return finding(self.memory, self.state, self.run, kind=kind, names=names, options=options)

    def keep_result(self, kind: str, names: Sequence[str], value: object) -> None:
        """Keep the latest result of a kind until it is dismissed, whatever changes meanwhile."""
        self.results[kind] = KeptResult.of(self.state, names, value)
        self.notify()

    def dismiss(self, kind: str) -> None:
        self.results.pop(kind, None)
        self.notify()

    def changed_since(self, kind: str) -> list[str]:
        """List which of `prompts`, `cases` and `graders` have changed since a kept result."""
        return self.results[kind].changes_in(self.state)

    def start(
        self, variants: Collection[str] = (), cases: Collection[str] = (), *, activity: str = "run"
    ) -> None:
        """Make the missing calls in the background: all that are shown, or some."""
        self.check_ready()
        if not variants:
            self.connect()
        self.state.check_runnable(variants)
        part = self.state.shown.select(variants=variants, cases=cases)
        self.loaded = True
        self.saved_files = []
        self._typed_at = 0.0  # so that Undo can come back to what was run
        self.memory.forget_errors(part)
        work = partial(fill_cells, part, add_to_history=not cases)
        self._work(work, fills=bool(variants or cases), activity=activity)

    def follow(
        self,
        work: Callable[[Callable[[Evaluator], None], Job], Awaitable[T]],
        then: Callable[[T], object],
        *,
        activity: str = "work",
    ) -> None:
        """Do work that fills cells part by part. It is given a function to name each part to."""
        self.check_ready()
        self._typed_at = 0.0
        self._work(
            lambda task, job: work(task.parts.append, job), then, fills=True, activity=activity
        )

    def call(
        self,
        work: Work[T],
        then: Callable[[T], object],
        *,
        fills: bool = False,
        activity: str = "work",
    ) -> None:
        """Do a feature's work in the background. If it `fills` cells, those show first."""
        self.check_ready()
        self._typed_at = 0.0
        self._work(lambda task, job: work(job), then, fills=fills, activity=activity)

    def check_idle(self) -> None:
        self.background.deliver()
        if self.busy:
            raise InputError("a run is under way. Wait for it, or stop it.")
        self._catch_up()

    def check_ready(self) -> None:
        self.check_idle()
        if self.load_error:
            raise InputError(self.load_error)

    def _take_drafts(self, drafts: Drafts) -> None:
        old = self.editing
        draft = rebased(drafts.steps[-1], old.saved)
        if self._next is None and draft.but(new_case={}) == old.draft.but(new_case={}):
            self.state = replace(old, draft=draft)  # only the form of a new case was typed in
            self.drafts = drafts
            self._write_drafts()
            self.notify()
        else:
            self._go_to(State.of(old.saved, draft, old.view).with_picks_following(old), drafts)

    def _go_to(self, state: State, drafts: Drafts | None = None) -> None:
        """Take a state, and any history that ends in it. If it cannot show, nothing changes."""
        old_drafts = self.drafts
        old_next = self._next
        self.drafts = drafts or old_drafts
        self._next = state if self.busy else None
        try:
            if self.busy:
                self.notify()
            else:
                self._show(state)
        except WorkbenchError:
            self.drafts = old_drafts
            self._next = old_next
            raise
        if self.drafts is not old_drafts:
            self._write_drafts()

    def _write_drafts(self) -> None:
        if self._file is not None:
            self._file.write(self.drafts)

    def _finish(self, task: SessionTask, then: Callable[[], object], problem: str) -> None:
        self.files.after_work(self.state.saved)
        try:
            super()._finish(task, then, problem)  # which files findings under the state that ran
        finally:
            self._catch_up()

    def _catch_up(self) -> None:
        """Show the edits and picks that were made while work was under way."""
        state = self._next
        if state is None or self.busy:
            return
        self._next = None
        try:
            self._show(state, self.problem)
        except WorkbenchError as error:  # the edits must stay, even so
            why = on_screen(error, state.suite)
            self.state = replace(self.state, draft=state.draft).blocked(why)
            self.problem = why
            self.notify()
