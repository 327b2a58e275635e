"""Blame, on the regressed cell that is open."""

from __future__ import annotations

from collections.abc import Callable

import ipywidgets as w

from workbench.analysis.blame import Explanation, calls_to_search
from workbench.analysis.prompt_edits import PromptEdits
from workbench.analysis.question import Question
from workbench.core.variant import Variant
from workbench.engine.blaming import explain, obstacle
from workbench.engine.caller import Caller
from workbench.engine.evaluation import Evaluation
from workbench.engine.resampling import decide
from workbench.views.html import render
from workbench.widgets.parts import Message, Panel, row
from workbench.widgets.session import Session


class WhyPanel(Panel):
    def __init__(self, session: Session, add_variant: Callable[[Variant], None]) -> None:
        super().__init__(session)
        self.cell = "", ""  # the variant and the case
        self._found: dict[tuple[str, str, str], Explanation] = {}
        self._why = self.button("Why?", self._start, button_style="primary")
        self._add = self.button(
            "Add the prompt without it",
            lambda: add_variant(self._found[self._key()].without_guilty(self.cell[0])),
        )
        self._cost, self._shown = Message("status"), w.HTML()
        self.widget = w.VBox(
            [row(self._why, self._cost.widget), self._shown, row(self._add), self.problem.widget]
        )

    def draw(self) -> None:
        results, (variant, case_id) = self.session.results, self.cell
        regressed = results.changes.get(variant, {}).get(case_id) == "regressed"
        self.widget.layout.display = None if regressed else "none"
        if not regressed:
            return
        found, pair = self._found.get(self._key()), self._pair()
        hindrance = obstacle(*pair)
        calls = 0 if hindrance else calls_to_search(len(PromptEdits(*pair).edits), steady=True)
        price = "" if found else f"About {calls} calls, once the flip is confirmed"
        self._cost.say(hindrance or price)
        self._why.disabled = self.session.busy or bool(hindrance)
        self._why.layout.display = "none" if found and found.guilty else None
        self._add.disabled = self.session.busy
        self._add.layout.display = None if found and found.guilty else "none"
        self._shown.value = render("blame.html", blame=found) if found else ""

    def _pair(self) -> tuple[Variant, Variant]:
        suite = self.session.results.suite
        return suite.variants[suite.baseline], suite.variants[self.cell[0]]

    def _key(self) -> tuple[str, str, str]:
        baseline, candidate = self._pair()
        return baseline.version, candidate.version, self.cell[1]

    def _start(self) -> None:
        results, key, names = self.session.results, self._key(), [v.name for v in self._pair()]
        suite = results.suite.select(variants=names)._with(
            cases=(results.matrix.cases[self.cell[1]],)
        )

        async def work(caller: Caller) -> None:
            evaluation = Evaluation(suite, caller)
            await evaluation.fill()
            decision = await decide(evaluation, Question(names[0], names[1]), thorough=True)
            found = await explain(decision, caller, propose=False)
            unstable = [
                f"This case is unstable. {f.evidence}"
                for f in decision.flips.values()
                if f.outcome == "unstable"
            ]
            self._found[key] = Explanation(unstable[0]) if unstable else found

        self.session.background(work)
