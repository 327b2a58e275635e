"""Typing an input in: to try it on every variant, and to keep it as a case."""

import json
from functools import partial

import ipywidgets as w

from workbench.core.case import PRIORITIES
from workbench.live.case_trial import tried, try_typed_case
from workbench.live.editing import case_fields
from workbench.live.parts import Field, Notice, Panel, row, styled
from workbench.live.saving import add_case
from workbench.live.session import Session
from workbench.ui.cell_panel import live_case_view
from workbench.ui.drawn import CaseCard


class CasePanel(Panel):
    """Typing an input in: to try it on every variant, and to keep it as a case."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.fields: dict[str, Field] = {}
        self.buttons = [
            self.button("Try on all variants", partial(try_typed_case, session)),
            self.button("Add case", self._submit),
        ]
        self._form = styled(w.VBox(), "form")
        self._done = Notice("status")
        self.card = CaseCard()
        parts = [self._form, row(*self.buttons, self._done.widget), self.problem.widget, self.card]
        self.widget = styled(w.VBox(parts), "form")

    def draw(self) -> None:
        session = self.session
        typed = self.session.state.draft.new_case
        inputs, outputs = case_fields(session.state.saved)
        self._build([*inputs, "expected", *outputs])
        for name, field in self.fields.items():
            field.show(typed.get(name, "medium" if name == "priority" else ""), locked=session.busy)
        for button in self.buttons:
            button.disabled = session.busy
        run = tried(session)
        self.card.data = json.dumps(run and live_case_view(run, run.suite.cases[0].id))

    def _build(self, names: list[str]) -> None:
        if [*names, "id", "tags", "priority"] == [*self.fields]:
            return
        big = {name: Field("new", name, self.text(w.Textarea, rows=1)) for name in names}
        small = {
            "id": Field("id", "id", self.text(placeholder="optional")),
            "tags": Field("tags", "tags", self.text()),
            "priority": Field(
                "priority", "priority", w.Dropdown(options=PRIORITIES, layout={"width": "auto"})
            ),
        }
        self.fields = big | small
        for name, field in self.fields.items():
            self.watch(field.control, partial(self._type, name))
        details = styled(row(*(field.widget for field in small.values())), "fields")
        self._form.children = [*(field.widget for field in big.values()), details]

    def _type(self, name: str, text: str) -> None:
        self._done.show()
        self.session.edit(
            self.session.state.draft.put("new_case", name, text or None), f"new {name}"
        )

    def _submit(self) -> None:
        self._done.show(f"Added {add_case(self.session)}")
