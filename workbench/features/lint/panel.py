"""The suite's weaknesses."""

import ipywidgets as w

from workbench.features.lint.linting import lint_to_show
from workbench.live.parts import Panel
from workbench.live.session import Session
from workbench.results.views.html import render
from workbench.suite.suite import altered


class LintPanel(Panel):
    """The suite's weaknesses."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.widget = w.HTML()

    def draw(self) -> None:
        session = self.session
        if not session.busy:
            shown = altered(session.state.suite, graders=session.run.suite.graders)
            found = lint_to_show(shown, session.settings.folder)
            self.widget.value = render("features/lint/lint.html", findings=found)


def tabs(session: Session) -> dict[str, Panel]:
    return {"Lint": LintPanel(session)}
