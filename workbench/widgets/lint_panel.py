"""The suite's weaknesses."""

from __future__ import annotations

import ipywidgets as w

from workbench.api.linting import lint_to_show
from workbench.widgets.parts import Panel
from workbench.widgets.session import Session


class LintPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.widget = w.HTML()

    def draw(self) -> None:
        session = self.session
        if not session.busy:
            shown = session.suite._with(graders=session.results.suite.graders)
            self.widget.value = lint_to_show(shown, session.settings.folder)._repr_html_()
