"""What the suite's judge can add: a head-to-head comparison, and classes for the failures."""

from functools import partial

import ipywidgets as w

from workbench.features.pairwise.comparing import ShippingRule, compare_pair
from workbench.features.pairwise.tallies import Comparison
from workbench.live.parts import CandidatePanel, Panel, labelled, row, styled
from workbench.live.session import Session
from workbench.results.run import classified
from workbench.results.views.html import render


class JudgePanel(CandidatePanel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._criteria = w.Text(
            placeholder="What makes an answer better? (optional)", layout={"width": "auto"}
        )
        self._compare = self.button("Compare", self._start)
        self._classify = self.button("Classify failures", self._name_failures)
        self._comparison: Comparison | None = None
        self._shown = w.HTML()
        pairwise = labelled(
            "Against the baseline, in both orders", row(self.candidate, self._compare)
        )
        parts = [row(self._classify), pairwise, self._criteria, self.problem.widget, self._shown]
        self.widget = styled(w.VBox(parts), "form")

    def draw(self) -> None:
        super().draw()
        self._compare.disabled = self.session.busy or self.candidate.value is None
        self._classify.disabled = self.session.busy
        self._shown.value = (
            render("features/pairwise/comparison.html", result=self._comparison)
            if self._comparison
            else ""
        )

    def _start(self) -> None:
        suite, rule = self.session.run.suite, ShippingRule(criteria=self._criteria.value or None)
        work = partial(compare_pair, suite, (suite.baseline, self.candidate.value), rule)
        self.session.call(work, partial(setattr, self, "_comparison"), fills=True)

    def _name_failures(self) -> None:
        session = self.session
        session.call(partial(classified, session.run), partial(setattr, session, "run"))


def tabs(session: Session) -> dict[str, Panel]:
    return {"Judge": JudgePanel(session)} if session.suite.judge else {}
