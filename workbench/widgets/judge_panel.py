"""What the suite's judge can add: a head-to-head comparison, and classes for the failures."""

from __future__ import annotations

import ipywidgets as w

from workbench.analysis.pairwise import Comparison
from workbench.api.comparing import ShippingRule, compare_pair
from workbench.engine.caller import Caller
from workbench.engine.classifying import classify
from workbench.views.html import render
from workbench.widgets.parts import CandidatePanel, labelled, row, styled
from workbench.widgets.session import Session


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
            render("comparison.html", result=self._comparison) if self._comparison else ""
        )

    def _start(self) -> None:
        suite, rule = (
            self.session.results.suite,
            ShippingRule(criteria=self._criteria.value or None),
        )
        names = suite.baseline, self.candidate.value

        async def work(caller: Caller) -> None:
            self._comparison = await compare_pair(suite, names, rule, caller)
            await self.session.look_again(caller)

        self.session.background(work)

    def _name_failures(self) -> None:
        async def work(caller: Caller) -> None:
            self.session.results = await classify(caller, self.session.results)

        self.session.background(work)
