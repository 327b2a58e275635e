"""The gate, on what the screen shows."""

from functools import partial

import ipywidgets as w

from workbench.features.gate.changes import PickedCommit
from workbench.features.gate.gating import check
from workbench.features.gate.plan import make_plan
from workbench.features.gate.verdict import Gate
from workbench.live.parts import Panel, labelled, named, row, set_options, styled
from workbench.live.saving import pick_commit
from workbench.live.session import GATE, Gated, Session
from workbench.live.state import State
from workbench.suite.suite import altered

_HINT = (
    "The ▼ marks are unconfirmed. The gate samples each flipped case again, and runs the holdout "
    "cases too, so it makes calls."
)


class GatePanel(Panel):
    """The gate, on what the screen shows."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.candidate = named(w.Dropdown(layout={"width": "auto"}), "Candidate")
        self.watch(self.candidate, lambda name: session.pick(candidate=name))
        self._strict = w.Checkbox(description="strict", indent=False, layout={"width": "auto"})
        self.watch(self._strict, lambda on: session.pick(strict=on))
        self._check = self.button("Check the gate", self._start)
        self._verdict = w.HTML()
        bar = labelled("Candidate", row(self.candidate, self._strict, self._check))
        self.widget = styled(w.VBox([bar, self.problem.widget, self._verdict]), "form")

    def draw(self) -> None:
        session = self.session
        state = self.session.state
        gate_notes = self.session.run._gate_notes
        usual = "all that changed" if state.view.commit else "the latest"
        choices = [(usual, ""), *((name, name) for name in state.candidates)]
        set_options(self.candidate, choices, state.candidate or "")
        self._strict.value = state.view.strict
        self.candidate.disabled = self._strict.disabled = session.busy
        can_compare = bool(state.pair or state.view.commit)
        self._check.disabled = not can_compare or session.busy or bool(state.resolved.problems)
        self._verdict.value = (
            gate_notes.verdict_html() if gate_notes else self.without_finding(GATE, _HINT)
        )

    def _start(self) -> None:
        if picked := self.session.state.view.commit:
            pick_commit(self.session, picked.ref, PickedCommit.of)
        state = self.session.state
        commit = self.session.state.view.commit
        suite = altered(state.picked, cases=state.suite.cases).select(tags=state.tags)
        options = {
            "candidate": state.candidate,
            "strict": state.view.strict,
            "against": commit and commit.ref,
        }
        if state.candidate and state.view.baseline and not commit:
            options["baseline"] = state.picked.baseline
        at_hand = commit.commit if isinstance(commit, PickedCommit) else None
        plan = make_plan(suite, options, commit=at_hand).only_its_variants()
        keep = partial(self._keep, state, self.scope_html())
        self.session.call(partial(check, plan), keep, fills=True)

    def _keep(self, state: State, scope: str, gate: Gate) -> None:
        gate_notes = gate.run._gate_notes
        suite = gate.run.suite
        assert gate_notes is not None
        verdict = gate_notes.verdict_html() + scope
        gated = Gated(
            gate_notes._replace(verdict_html=lambda: verdict),
            {**state.shown._baselines, **suite._baselines},
        )
        self.session.keep_verdict(
            state, [n for n in suite.variants if n in state.shown.variants], gated
        )


def tabs(session: Session) -> dict[str, Panel]:
    return {"Gate": GatePanel(session)}
