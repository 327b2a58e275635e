"""Small pieces that every panel uses."""

import html
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import ipywidgets as w
from traitlets import Bunch

from workbench.core.errors import WorkbenchError, describe
from workbench.core.variant import Variant
from workbench.live.session import Session
from workbench.util.values import encodable, shorten

_LIVE_TYPING_UP_TO = 3000  # cells; above this, a field counts once it is left


def styled(widget: w.Widget, *classes: str) -> w.Widget:
    for name in classes:
        widget.add_class(f"wb-{name}")
    return widget


def named(control: w.Widget, name: str) -> w.Widget:
    """With a name that screen readers say, and that shows only as a tooltip."""
    control.description = control.tooltip = name
    return styled(control, "named")


def row(*children: w.Widget) -> w.Box:
    return styled(w.HBox(children), "row")


def labelled(label: str, *children: w.Widget) -> w.Box:
    return styled(w.VBox([styled(w.HTML(html.escape(label)), "label"), *children]), "group")


def set_options(dropdown: w.Dropdown, options: Iterable[object], value: object) -> None:
    if list(dropdown.options) != list(options):
        dropdown.options = list(options)
    dropdown.value = value


class Notice:
    """A line of plain text that takes no room while it is empty."""

    def __init__(self, kind: str = "problem") -> None:
        self.widget = styled(w.HTML(layout={"display": "none"}), kind)

    def show(self, text: str = "") -> None:
        self.widget.value = html.escape(encodable(shorten(text[:1].upper() + text[1:], 1000)))
        self.widget.layout.display = None if text else "none"

    def say(self, text: str) -> None:
        """Show text that may start with a name, whose letter case must stay."""
        self.show(f" {text}" if text else "")


class Field:
    """A labelled control, which is marked while what it holds is not valid."""

    def __init__(self, name: str, label: str, control: w.Widget) -> None:
        self.control = control
        self.notice = Notice()
        if isinstance(control, w.Checkbox):
            self.widget = w.VBox([control, self.notice.widget])
            return
        if hasattr(control, "description"):  # which screen readers say, and the page hides
            control.description = label
        self.widget = styled(labelled(label, control, self.notice.widget), name, "field")

    def show(self, value: object, problem: str = "", *, locked: bool = False) -> None:
        self.control.value = value
        self.control.disabled = locked
        self.mark(problem)

    def mark(self, problem: str) -> None:
        self.notice.show(problem)
        (self.widget.add_class if problem else self.widget.remove_class)("wb-invalid")


class Panel(ABC):
    """A part of the workbench. `refresh` makes it show the session, and fires no handlers."""

    widget: w.Widget

    def __init__(self, session: Session) -> None:
        self.session = session
        self.problem = Notice()
        self._state = threading.local()

    def refresh(self) -> None:
        with self.quietly():
            self.draw()

    @abstractmethod
    def draw(self) -> None:
        """Set the panel's widgets from the session."""

    @contextmanager
    def quietly(self) -> Iterator[None]:
        was = getattr(self._state, "quiet", False)
        self._state.quiet = True
        try:
            yield
        finally:
            self._state.quiet = was

    def button(self, label: str, action: Callable[[], object], **options: str) -> w.Button:
        button = w.Button(description=label, layout={"width": "auto"}, **options)
        button.on_click(lambda _: self.attempt(action, self.problem))
        return button

    def watch(
        self, control: w.ValueWidget, action: Callable[[Any], object], beside: Notice | None = None
    ) -> w.ValueWidget:
        """Call `action` with each value that the user gives. If it fails, say why `beside` it."""

        def changed(change: Bunch) -> None:
            if not getattr(self._state, "quiet", False):
                self.attempt(lambda: action(change.new), beside or self.problem)

        control.observe(changed, "value")
        return control

    def text(self, kind: type[w.Text] = w.Text, **options: object) -> w.Text:
        live = (
            len(self.session.state.suite.cases) * len(self.session.state.suite.variants)
            <= _LIVE_TYPING_UP_TO
        )
        return kind(continuous_update=live, layout={"width": "auto"}, **options)

    def problems_of(self, part: str, key: str) -> dict[str, str]:
        """What is wrong with an entry of the draft, by field."""
        problems = self.session.state.resolved.problems
        return {
            each.field: each.message for each in problems if (each.part, each.key) == (part, key)
        }

    def without_finding(self, kind: str, hint: str) -> str:
        """HTML for when no finding of this kind holds for what is shown."""
        stale = "The last result was about something else than is shown now. "
        return f'<div class="soft">{stale * (kind in self.session.memory.findings)}{hint}</div>'

    def scope_html(self) -> str:
        left_out = self.session.state.left_out
        return f'<div class="note">{html.escape(left_out)}</div>' if left_out else ""

    def attempt(self, action: Callable[[], object], message: Notice) -> None:
        try:
            with self.session.background.lock:
                message.show()
                action()
        except Exception as error:  # otherwise it would reach only JupyterLab's log
            message.show(str(error) if isinstance(error, WorkbenchError) else describe(error))
            self.refresh()


class CandidatePanel(Panel):
    """A panel that holds one variant against the baseline."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.candidate = named(w.Dropdown(layout={"width": "auto"}), "Candidate")
        self.watch(self.candidate, lambda name: session.pick(candidate=name))

    @property
    def can_start(self) -> bool:
        state = self.session.state
        return bool(state.pair) and not (self.session.busy or state.resolved.problems)

    def draw(self) -> None:
        state = self.session.state
        names = state.candidates
        set_options(self.candidate, names, state.pair[1] if names else None)
        self.candidate.disabled = self.session.busy


class CellPart(Panel):
    """What a feature shows with the open cell. `add_variant` takes a source's name first."""

    def __init__(self, session: Session, add_variant: Callable[[str, Variant], None]) -> None:
        super().__init__(session)
        self.cell = "", ""  # the variant and the case
