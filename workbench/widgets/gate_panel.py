"""The gate, on what the screen shows."""

from __future__ import annotations

from dataclasses import replace

import ipywidgets as w

from workbench.api.gating import ask, check
from workbench.api.suite import Suite
from workbench.engine.caller import Caller
from workbench.views.html import render
from workbench.widgets.parts import CandidatePanel, labelled, row, styled
from workbench.widgets.session import Session


class GatePanel(CandidatePanel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._strict = w.Checkbox(description="strict", indent=False, layout={"width": "auto"})
        self._check = self.button("Check the gate", self._start)
        self._verdict = w.HTML()
        bar = labelled("Candidate", row(self.candidate, self._strict, self._check))
        self.widget = styled(w.VBox([bar, self.problem.widget, self._verdict]), "form")

    def draw(self) -> None:
        results = self.session.results
        super().draw()
        self._check.disabled = self.session.busy or self.candidate.value is None
        self._verdict.value = (
            render("verdict.html", decision=results.decision)
            if results.decision
            else '<div class="soft">The ▼ marks are unconfirmed. The gate samples each flipped '
            "case again, and runs the holdout cases too, so it makes calls.</div>"
        )

    def _start(self) -> None:
        session, shown = self.session, self.session.results.suite
        suite = Suite._of(shown)._with(cases=session.suite.cases).select(tags=session.view.tags)
        question = ask(suite, {"candidate": self.candidate.value, "strict": self._strict.value})

        async def work(caller: Caller) -> None:
            results = (
                await check(suite.select(variants=question.variants), question, caller)
            ).run._results
            await session.look_again(caller)
            session.results = replace(
                session.results, decision=results.decision, stopped=results.stopped
            )

        session.background(work)
