"""What the suite's judge can add: a head-to-head comparison, and classes for the failures."""

from functools import partial

import ipywidgets as w

from workbench.features.pairwise.comparing import ShippingRule, compare_pair
from workbench.live.parts import CandidatePanel, Panel, labelled, row, styled
from workbench.live.session import Session
from workbench.results.run import classified
from workbench.results.views.html import render


class JudgePanel(CandidatePanel):
    """What the suite's judge can add: a head-to-head comparison, and classes for the failures."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._criteria = w.Text(
            placeholder="What makes an answer better? (optional)", layout={"width": "auto"}
        )
        self._compare = self.button("Compare", self._start)
        self._classify = self.button("Classify failures", self._name_failures)
        self.watch(self._criteria, lambda _: self.refresh())
        self._shown = w.HTML()
        pairwise = labelled(
            "Against the baseline, in both orders", row(self.candidate, self._compare)
        )
        parts = [row(self._classify), pairwise, self._criteria, self.problem.widget, self._shown]
        self.widget = styled(w.VBox(parts), "form")

    def draw(self) -> None:
        super().draw()
        session = self.session
        self._compare.disabled = not self.can_start
        self._classify.disabled = self._criteria.disabled = session.busy
        found = session.found("comparison", session.state.pair, self._criteria.value)
        self._shown.value = (
            render("features/pairwise/comparison.html", result=found) + self.scope_html()
            if found
            else self.without_finding("comparison", "")
        )

    def _start(self) -> None:
        session = self.session
        criteria = self._criteria.value
        baseline, candidate = pair = session.state.pair
        rule = ShippingRule(criteria=criteria or None)
        work = partial(compare_pair, session.run.suite, (baseline, candidate), rule)
        session.call(work, partial(session.keep, "comparison", pair, criteria), fills=True)

    def _name_failures(self) -> None:
        self.session.call(partial(classified, self.session.run), self.session.take_classes)


def tabs(session: Session) -> dict[str, Panel]:
    return {"Judge": JudgePanel(session)} if session.state.suite.judge else {}
