"""The figures beside the matrix."""

import ipywidgets as w

from workbench.live.parts import Panel
from workbench.live.session import Session
from workbench.results.views.html import sheets_html


class FiguresPanel(Panel):
    """The figures beside the matrix."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.widget = w.HTML()

    def draw(self) -> None:
        run = self.session.run
        hint = (
            "They show once the run ends." if self.session.busy else "Click one to see its cases."
        )
        sheets = "" if self.session.busy else sheets_html(run._figures, list(run._matrix.cases))
        self.widget.value = f'<div class="soft">{hint}</div>{sheets}'
