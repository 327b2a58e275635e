"""A control for example turns, with a row for each."""

from collections.abc import Callable
from functools import partial

import ipywidgets as w
from traitlets import Bool, Bunch, List, observe

from workbench.live.parts import named, row, styled

_ROLES = ("user", "assistant", "system")


class TurnRows(w.VBox):  # type: ignore[misc]
    """Its `value` is a list of [role, text]."""

    value = List(List())
    disabled = Bool()

    def __init__(self, text_box: Callable[..., w.Text]) -> None:
        self._text_box = text_box
        self.rows = list[w.HBox]()
        self._add = w.Button(description="Add an example", layout={"width": "auto"})
        self._add.on_click(lambda _: self._set([*self.value, ["user", ""], ["assistant", ""]]))
        self._foot = row(self._add)
        super().__init__([self._foot])

    @observe("value", "disabled")
    def _draw(self, _: Bunch) -> None:
        self.rows[len(self.value) :] = []
        self.rows += [self._row(index) for index in range(len(self.rows), len(self.value))]
        for line, turn in zip(self.rows, self.value, strict=True):
            line.children[0].value, line.children[1].value = turn
            for control in line.children:
                control.disabled = self.disabled
        self.children = [*self.rows, self._foot]
        self._add.disabled = self.disabled

    def _row(self, index: int) -> w.HBox:
        role = named(
            w.Dropdown(options=_ROLES, layout={"width": "auto"}), f"Role of turn {index + 1}"
        )
        text = named(self._text_box(w.Textarea, rows=1), f"Turn {index + 1}")
        remove = w.Button(description="✕", tooltip="Remove this turn", layout={"width": "auto"})
        for part, control in enumerate((role, text)):
            control.observe(partial(self._typed, index, part), "value")
        remove.on_click(lambda _: self._set([*self.value[:index], *self.value[index + 1 :]]))
        return styled(w.HBox([role, text, remove]), "example")

    def _typed(self, index: int, part: int, change: Bunch) -> None:
        if index < len(turns := [list(turn) for turn in self.value]):
            turns[index][part] = change.new
            self._set(turns)

    def _set(self, turns: list[list[str]]) -> None:
        self.value = turns
