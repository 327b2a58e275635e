"""The gate, on what the screen shows."""

from functools import partial

import ipywidgets as w

from workbench.features.gate.gating import check
from workbench.features.gate.question import ask
from workbench.features.gate.verdict import Gate
from workbench.live.parts import CandidatePanel, Panel, labelled, row, styled
from workbench.live.session import GATE, Session
from workbench.suite.suite import altered


class GatePanel(CandidatePanel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._strict = w.Checkbox(description="strict", indent=False, layout={"width": "auto"})
        self.watch(self._strict, lambda on: session.pick(strict=on))
        self._check = self.button("Check the gate", self._start)
        self._verdict = w.HTML()
        bar = labelled("Candidate", row(self.candidate, self._strict, self._check))
        self.widget = styled(w.VBox([bar, self.problem.widget, self._verdict]), "form")

    def draw(self) -> None:
        super().draw()
        session, remarks = self.session, self.session.run.remarks
        self._strict.value, self._strict.disabled = session.state.view.strict, session.busy
        self._check.disabled = not self.can_start
        hint = (
            "The ▼ marks are unconfirmed. The gate samples each flipped case again, and runs the "
            "holdout cases too, so it makes calls."
        )
        self._verdict.value = (
            remarks.verdict_html() if remarks else self.without_finding(GATE, hint)
        )

    def _start(self) -> None:
        session, state, scope = self.session, self.session.state, self.scope_html()
        suite = altered(state.shown, cases=state.suite.cases).select(tags=state.tags)
        question = ask(suite, {"candidate": state.pair[1], "strict": state.view.strict})

        def keep(gate: Gate) -> None:
            remarks = gate.run.remarks
            assert remarks is not None
            verdict = remarks.verdict_html() + scope
            session.keep(
                GATE, state.pair, state.view.strict, remarks._replace(verdict_html=lambda: verdict)
            )

        session.call(partial(check, question.part_of(suite), question), keep, fills=True)


def tabs(session: Session) -> dict[str, Panel]:
    return {"Gate": GatePanel(session)}
