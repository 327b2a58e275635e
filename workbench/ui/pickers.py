"""Picking the variants, graders, tags, baseline and repeats that are shown."""

import time
from collections.abc import Callable, Collection, Mapping
from functools import partial

import ipywidgets as w

from workbench.core.errors import InputError, suggest
from workbench.features.gate.changes import PickedCommit
from workbench.live.parts import Panel, labelled, named, row, set_options, styled
from workbench.live.saving import pick_commit
from workbench.live.session import Session
from workbench.live.state import EarlierSuite
from workbench.results.views.matrix_view import short_names

_MOST_TAG_BOXES = 8  # with more, only the picked ones have a box


class Pickers(Panel):
    """Picking the variants, graders, tags, baseline and repeats that are shown."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.lines = {"variants": row(), "graders": row(), "tags": row()}
        self._boxes: dict[tuple[str, str], w.Checkbox] = {}
        narrow = {"width": "auto"}
        self.baseline = named(w.Dropdown(layout=narrow), "Baseline")
        self.watch(self.baseline, self._pick_baseline)
        ref = w.Text(placeholder="or a git ref", continuous_update=False, layout={"width": "100px"})
        self.ref = self.watch(named(ref, "Git ref of the baseline"), self._pick_commit)
        self._commit: EarlierSuite | None = None
        self.ref.layout.display = None if session.state.saved.path else "none"
        repeats = named(w.BoundedIntText(min=1, max=100, layout={"width": "56px"}), "Repeats")
        self.repeats = self.watch(repeats, lambda count: session.pick(repeats=count))
        self.fresh = self._box(
            "fresh", lambda on: session.pick(fresh_since=time.time() if on else None)
        )
        finder = w.Combobox(
            placeholder="Type a tag", continuous_update=False, layout={"width": "130px"}
        )
        self.finder = self.watch(finder, self._find_tag)
        self._tag_group = styled(
            labelled("Only tags", row(self.finder, self.lines["tags"])), "tags"
        )
        groups = row(
            styled(labelled("Variants", self.lines["variants"]), "variants"),
            styled(labelled("Graders", self.lines["graders"]), "graders"),
            styled(labelled("Baseline", row(self.baseline, self.ref)), "baseline"),
            labelled("Repeats", row(self.repeats, self.fresh)),
            self._tag_group,
        )
        self.widget = w.VBox([styled(groups, "pickers"), self.problem.widget])

    def draw(self) -> None:
        busy = self.session.busy
        state = self.session.state
        view = self.session.state.view
        names = short_names([*state.suite.variants])
        graders = state.resolved.graders
        tags = state.known_tags
        self._fill("variants", names, state.shown.variants)
        self._fill(
            "graders", {key: g.label for key, g in graders.items()}, graders.keys() - view.off
        )
        many = len(tags) > _MOST_TAG_BOXES
        self._fill("tags", {tag: tag for tag in (state.tags if many else tags)}, state.tags)
        self.finder.options = tags
        self.finder.layout.display = None if many else "none"
        self._tag_group.layout.display = None if tags else "none"
        set_options(self.baseline, state.shown.variants, state.shown.baseline)
        self.repeats.value = view.repeats
        self.fresh.value = view.fresh_since is not None
        self.repeats.disabled = self.fresh.disabled = self.finder.disabled = busy
        self.ref.disabled = busy
        if view.commit is not self._commit:  # or else what is being typed would go
            self._commit = view.commit
            self.ref.value = view.commit.ref if view.commit else ""

    def _pick_baseline(self, name: str) -> None:
        gone = {"commit": None} if self.session.state.view.commit else {}
        self.session.pick(baseline=name, **gone)

    def _pick_commit(self, text: str) -> None:
        if text.strip():
            pick_commit(self.session, text.strip(), PickedCommit.of)
        else:
            self.session.pick(commit=None)

    def _box(self, label: str, action: Callable[[bool], object]) -> w.Checkbox:
        return self.watch(
            w.Checkbox(description=label, indent=False, layout={"width": "auto"}), action
        )

    def _fill(self, line: str, labels: Mapping[str, str], ticked: Collection[str]) -> None:
        for key, label in labels.items():
            if (line, key) not in self._boxes:
                self._boxes[line, key] = self._box(label, partial(self._tick, line, key))
            box = self._boxes[line, key]
            box.description = label
            box.value = key in ticked
            box.disabled = self.session.busy
        self.lines[line].children = [self._boxes[line, key] for key in labels]

    def _tick(self, line: str, key: str, on: bool) -> None:
        session = self.session
        state = self.session.state
        if line == "tags":
            others = tuple(tag for tag in state.tags if tag != key)
            session.pick(tags=(*others, key) if on else others)
        elif line == "graders":
            session.pick(off=state.view.off - {key} if on else state.view.off | {key})
        else:
            hidden = frozenset(state.suite.variants.keys() - state.shown.variants.keys())
            session.pick(hidden=hidden - {key} if on else hidden | {key})

    def _find_tag(self, text: str) -> None:
        """By its whole name, or by a start that only it has."""
        tags = self.session.state.known_tags
        typed = text.strip().casefold()
        found = [t for t in tags if t.casefold() == typed] or [
            t for t in tags if t.casefold().startswith(typed)
        ]
        if typed and len(found) != 1:
            raise InputError(f"{text.strip()!r} is not one tag. {suggest(typed, found or tags)}")
        with self.quietly():
            self.finder.value = ""
        if typed:
            self._tick("tags", found[0], True)
