"""The bar that runs and saves, with whatever stands in the way of those."""

from functools import partial

import ipywidgets as w

from workbench.live import saving as filing
from workbench.live.draft import Draft
from workbench.live.draft_validation import Problem
from workbench.live.editing import discarded, insisted_on
from workbench.live.parts import Notice, Panel, row, styled
from workbench.live.session import Session
from workbench.results.views.html import render
from workbench.results.views.text import error_note, stop_note
from workbench.suite.warnings import suite_warnings

_MOST_PROBLEMS = 5


class RunBar(Panel):
    """The bar that runs and saves, with whatever stands in the way of those."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.buttons = {
            "Run": styled(self.button("Run", session.start, button_style="primary"), "start"),
            "Stop": self.button("Stop", session.stop),
            "Undo": self.button("Undo", session.undo, tooltip="Take back the last edit"),
            "Save": self.button("Save", self._plan, tooltip="See what would change in the files"),
            "Reload": self.button(
                "Reload", partial(filing.reload, session), tooltip="Read the suite's files again"
            ),
            "Confirm save": self.button("Confirm save", self._write, button_style="primary"),
            "Cancel": self.button("Cancel", self._close),
            "Discard all": self.button("Discard all", lambda: session.edit(Draft())),
        }
        self._bar = w.IntProgress(layout={"width": "130px"})
        self.status = Notice("status")
        self.unsaved = Notice("status")
        self.trouble = Notice("warning")
        self.problems = w.VBox()
        self._listed = list[Problem]()
        self._planned: tuple[Draft, dict[str, list[str]]] | None = None
        self._written = ""
        self._changes = w.HTML()
        run, stop, undo, save, reload, *choices = self.buttons.values()
        self._preview = styled(w.VBox([row(*choices), self._changes]), "preview")
        sides = (
            row(run, stop, self._bar, self.status.widget),
            row(self.unsaved.widget, undo, save, reload),
        )
        notices = self.problem.widget, self.problems, self.trouble.widget
        self.widget = w.VBox([styled(row(*sides), "spread"), *notices, self._preview])

    def draw(self) -> None:
        session = self.session
        state = self.session.state
        progress = self.session.progress
        run = self.session.run
        busy = session.busy
        unsaved = str(state.draft)
        problems = state.resolved.problems
        usable = {
            "Run": not (busy or problems),
            "Stop": busy,
            "Undo": not busy and len(session.drafts.steps) > 1,
            "Save": unsaved and not (busy or problems),
            "Reload": state.saved.path is not None and not busy,
        }
        for name, button in self.buttons.items():
            button.disabled = not usable.get(name, not busy)
        self.buttons["Stop"].description = "Stop now" if busy and session.stops else "Stop"
        self._bar.layout.display = None if busy else "none"
        self._bar.max = max(progress.total, 1)
        self._bar.value = progress.done
        last = f" · last run: {progress}" if progress.total else ""
        # A box up here for a field's problem would move that field while it is being typed in.
        typed = [p for p in problems if p.field]
        problems = [p for p in problems if not p.field]
        status = f"Run and Save wait. {typed[0]}" if typed else f"{session.needed}{last}"
        self.status.show(progress.line() if busy else status)
        (self.status.widget.add_class if typed else self.status.widget.remove_class)("wb-mend")
        gaps = stop_note(run._matrix, run._usage.stopped) or error_note(run._matrix)
        others = [
            *map(str, run._figures.worse_slices if not busy else ()),
            *suite_warnings(run.suite),
        ]
        self.trouble.say(session.problem or gaps or " ".join(others))
        self._written = "" if unsaved else self._written
        self.unsaved.show(f"Unsaved: {unsaved}" if unsaved else self._written)
        if problems != self._listed:
            self._listed = problems
            self.problems.children = [self._line(each) for each in problems[:_MOST_PROBLEMS]]
        if self._planned and self._planned[0] != state.draft:
            self._planned = None
        self._preview.layout.display = None if self._planned else "none"
        self._changes.value = (
            render("ui/changes.html", files=self._planned[1]) if self._planned else ""
        )

    def _line(self, problem: Problem) -> w.Widget:
        session = self.session
        notice = Notice("blocking")
        notice.say(f"{problem} Run and Save wait for this.")
        drop = self.button(
            "Discard this edit", lambda: session.edit(discarded(session.state.draft, *problem[:2]))
        )
        keep = self.button(
            "Keep mine",
            lambda: session.edit(insisted_on(session.state.draft, session.state.saved, problem)),
        )
        return styled(row(notice.widget, *[keep] * problem.is_conflict, drop), "problem")

    def _plan(self) -> None:
        changes = filing.planned_changes(self.session)
        self._planned = None if changes is None else (self.session.state.draft, changes)
        self.refresh()

    def _write(self) -> None:
        seen = self._planned
        self._plan()
        if seen != self._planned:
            self.problem.show(
                "The files have changed on disk meanwhile. Look at the changes again."
            )
            return
        names = ", ".join(path.name for path in filing.save(self.session))
        self._written = f"Saved {names}" if names else "The files had all of it already"
        self._close()

    def _close(self) -> None:
        self._planned = None
        self.refresh()
