"""The open cell."""

from collections.abc import Callable

import ipywidgets as w

from workbench import features
from workbench.core.errors import Place
from workbench.core.values import as_text
from workbench.core.variant import Variant
from workbench.files.tables import parse_json
from workbench.live.parts import CellPart, Panel, labelled, row, styled
from workbench.live.session import Session
from workbench.ui.detail import detail_html


class CellPanel(Panel):
    def __init__(self, session: Session, add_variant: Callable[[Variant], None]) -> None:
        super().__init__(session)
        self.variant = self.case_id = ""
        self._detail = w.HTML()
        self._expected = w.Textarea(rows=1, layout={"width": "auto", "flex": "1"})
        self._correct = self.button("Correct", self._set_expected)
        self._form = labelled("Expected value", row(self._expected, self._correct))
        self._parts: list[CellPart] = [
            feature.InCell(session, add_variant) for feature in features.modules("in_cell")
        ]
        parts = [
            *(part.widget for part in self._parts),
            self._detail,
            self._form,
            self.problem.widget,
        ]
        self.widget = styled(w.VBox(parts), "form")

    def open(self, variant: str, case_id: str) -> None:
        self.variant, self.case_id = variant, case_id
        if case := self.session.run.grid.cases.get(case_id):
            self._expected.value = as_text(case.expected)
        self.problem.show()
        self.refresh()

    def draw(self) -> None:
        run = self.session.run
        for part in self._parts:
            part.cell = self.variant, self.case_id
            part.refresh()
        is_open = self.case_id in run.grid.squares.get(self.variant, ())
        self._form.layout.display = None if is_open else "none"
        self._correct.disabled = self.session.busy
        self._detail.value = (
            detail_html(run, self.variant, self.case_id)
            if is_open
            else '<div class="soft">Click a cell, or move through the matrix with the arrow keys, '
            "to see its prompt, its output and why it passed or failed.</div>"
        )

    def _set_expected(self) -> None:
        value = self._expected.value
        if isinstance(self.session.run.grid.cases[self.case_id].expected, list | dict):
            value = parse_json(value, Place())
        self.session.edit(expected={**self.session.edits.expected, self.case_id: value})
