"""The bar that runs and saves, and the pickers under it."""

import time
from collections.abc import Callable, Sequence
from functools import partial

import ipywidgets as w

from workbench.live.parts import Notice, Panel, labelled, row, set_options, styled
from workbench.live.session import Session
from workbench.results.views.text import error_note, stop_note
from workbench.suite.cautions import cautions

_MOST_TAG_BOXES = 12


class RunBar(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._run = self.button("Run", session.start, button_style="primary")
        self._stop = self.button("Stop", session.stop)
        self._bar = w.IntProgress(layout={"width": "130px"})
        self._status, self._unsaved = Notice("status"), Notice("status")
        self._trouble = Notice("warning")
        self._save = self.button(
            "Save", self._write, tooltip="Write the edits to the suite's files"
        )
        self._reload = self.button("Reload", session.reload, tooltip="Read the suite's files again")
        self._written = ""
        left = row(styled(self._run, "start"), self._stop, self._bar, self._status.widget)
        right = row(self._unsaved.widget, self._save, self._reload)
        bar = styled(row(left, right), "spread")
        self.widget = w.VBox([bar, self.problem.widget, self._trouble.widget])

    def draw(self) -> None:
        session, progress = self.session, self.session.progress
        self._run.disabled, self._stop.disabled = session.busy, not session.busy
        self._stop.description = "Stop now" if session.busy and session.stops else "Stop"
        self._bar.layout.display = None if session.busy else "none"
        self._bar.max, self._bar.value = max(progress.total, 1), progress.done
        if session.busy:
            self._status.show(progress.line())
        else:
            last = f" · last run: {progress}" if progress.total else ""
            self._status.show(f"{session.needed}{last}")
        run = session.run
        gaps = stop_note(run.grid, run.effort.stopped) or error_note(run.grid)
        self._trouble.say(session.problem or gaps or " ".join(cautions(run.suite)))
        has_file, unsaved = session.saved.path is not None, str(session.edits)
        self._unsaved.show(f"Unsaved: {unsaved}" if unsaved else self._written)
        self._save.disabled = session.busy or not unsaved
        self._reload.disabled = session.busy or not has_file

    def _write(self) -> None:
        self._written = "Saved " + ", ".join(path.name for path in self.session.save())
        self.refresh()


class Pickers(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._variants, self._graders, self._tags = row(), row(), row()
        narrow = {"width": "auto"}
        self._baseline = self.watch(w.Dropdown(layout=narrow), lambda v: session.pick(baseline=v))
        repeats = w.BoundedIntText(min=1, max=100, layout={"width": "60px"})
        self._repeats = self.watch(repeats, lambda count: session.pick(repeats=count))
        self._fresh = self._box(
            "fresh", lambda on: session.pick(fresh_since=time.time() if on else None)
        )
        self._tag_list = self.watch(
            w.TagsInput(allow_duplicates=False), lambda tags: session.pick(tags=tuple(tags))
        )
        self._tag_group = labelled("Only tags", self._tags)
        groups = row(
            styled(labelled("Variants", self._variants), "variants"),
            styled(labelled("Graders", self._graders), "graders"),
            styled(labelled("Baseline", self._baseline), "baseline"),
            labelled("Repeats", row(self._repeats, self._fresh)),
            self._tag_group,
        )
        self.widget = w.VBox([styled(groups, "pickers"), self.problem.widget])
        self._cases: object = None
        self._known_tags: list[str] = []

    def draw(self) -> None:
        session, view = self.session, self.session.view
        names, graders = list(session.suite.variants), session.graders
        self._boxes(
            self._variants, names, [n not in view.hidden for n in names], self._tick_variant
        )
        ticked = [not any(grader is other for other in view.off) for grader in graders]
        self._boxes(self._graders, [grader.label for grader in graders], ticked, self._tick_grader)
        if self._cases is not session.suite.cases:
            self._cases = cases = session.suite.cases
            everyday = (case for case in cases if case.split == "dev" and not case.retired)
            self._known_tags = sorted({tag for case in everyday for tag in case.tags})
        tags = self._known_tags
        if len(tags) <= _MOST_TAG_BOXES:
            self._boxes(self._tags, tags, [tag in view.tags for tag in tags], self._tick_tag)
        else:
            self._tag_list.allowed_tags, self._tag_list.value = tags, list(view.tags)
            self._tags.children = [self._tag_list]
        self._tag_group.layout.display = None if tags else "none"
        set_options(self._baseline, session.run.suite.variants, session.run.suite.baseline)
        self._repeats.value, self._fresh.value = view.repeats, view.fresh_since is not None
        self._repeats.disabled = self._fresh.disabled = session.busy

    def _box(self, label: str, action: Callable[[bool], object]) -> w.Checkbox:
        return self.watch(
            w.Checkbox(description=label, indent=False, layout={"width": "auto"}), action
        )

    def _boxes(
        self,
        line: w.Box,
        labels: Sequence[str],
        ticks: Sequence[bool],
        tick: Callable[[int, bool], None],
    ) -> None:
        if [getattr(box, "description", None) for box in line.children] != list(labels):
            line.children = [self._box(label, partial(tick, i)) for i, label in enumerate(labels)]
        for box, ticked in zip(line.children, ticks, strict=True):
            box.value, box.disabled = ticked, self.session.busy

    def _tick_variant(self, index: int, on: bool) -> None:
        name, hidden = list(self.session.suite.variants)[index], self.session.view.hidden
        self.session.pick(hidden=hidden - {name} if on else hidden | {name})

    def _tick_grader(self, index: int, on: bool) -> None:
        grader = self.session.graders[index]
        others = tuple(other for other in self.session.view.off if other is not grader)
        self.session.pick(off=others if on else (*others, grader))

    def _tick_tag(self, index: int, on: bool) -> None:
        tag = self._known_tags[index]
        others = tuple(other for other in self.session.view.tags if other != tag)
        self.session.pick(tags=(*others, tag) if on else others)
