"""The gate, on what the screen shows."""

from dataclasses import replace
from functools import partial

import ipywidgets as w

from workbench.features.gate.gating import check
from workbench.features.gate.question import ask
from workbench.features.gate.verdict import Gate
from workbench.live.parts import CandidatePanel, Panel, labelled, row, styled
from workbench.live.session import Session
from workbench.results.run import cut_short
from workbench.suite.suite import altered


class GatePanel(CandidatePanel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._strict = w.Checkbox(description="strict", indent=False, layout={"width": "auto"})
        self._check = self.button("Check the gate", self._start)
        self._verdict = w.HTML()
        bar = labelled("Candidate", row(self.candidate, self._strict, self._check))
        self.widget = styled(w.VBox([bar, self.problem.widget, self._verdict]), "form")

    def draw(self) -> None:
        remarks = self.session.run.remarks
        super().draw()
        self._check.disabled = self.session.busy or self.candidate.value is None
        self._verdict.value = (
            remarks.verdict_html()
            if remarks
            else '<div class="soft">The ▼ marks are unconfirmed. The gate samples each flipped '
            "case again, and runs the holdout cases too, so it makes calls.</div>"
        )

    def _start(self) -> None:
        session, shown = self.session, self.session.run.suite
        suite = altered(shown, cases=session.suite.cases).select(tags=session.view.tags)
        question = ask(suite, {"candidate": self.candidate.value, "strict": self._strict.value})

        work = partial(check, suite.select(variants=question.variants), question)
        session.call(work, self._show, fills=True)

    def _show(self, gate: Gate) -> None:
        marked = replace(self.session.run, remarks=gate.run.remarks)
        self.session.run = cut_short(marked, gate.run.effort.stopped)


def tabs(session: Session) -> dict[str, Panel]:
    return {"Gate": GatePanel(session)}
