"""Blame, on the regressed cell that is open."""

from collections.abc import Callable
from functools import partial

import ipywidgets as w

from workbench.core.variant import Variant
from workbench.features.blame.blaming import blame_cell
from workbench.features.blame.diagnose import obstacle
from workbench.features.blame.diagnosis import Diagnosis
from workbench.features.blame.prompt_edits import PromptEdits
from workbench.features.blame.search import calls_to_search
from workbench.live.parts import CellPart, Notice, row
from workbench.live.session import Session


class InCell(CellPart):
    """Blame, on the regressed cell that is open."""

    def __init__(self, session: Session, add_variant: Callable[[str, Variant], None]) -> None:
        super().__init__(session, add_variant)
        self._why = self.button("Why?", self._start, button_style="primary")
        self._add = self.button("Add the prompt without it", partial(self._propose, add_variant))
        self._cost = Notice("status")
        self._shown = w.HTML()
        self.widget = w.VBox(
            [row(self._why, self._cost.widget), self._shown, row(self._add), self.problem.widget]
        )

    def draw(self) -> None:
        run = self.session.run
        (variant, case_id) = self.cell
        regressed = run._matrix.against_baseline.get(variant, {}).get(case_id) == "regressed"
        self.widget.layout.display = None if regressed else "none"
        if not regressed:
            return
        found = self._found()
        pair = self._pair()
        hindrance = obstacle(*pair)
        calls = 0 if hindrance else calls_to_search(len(PromptEdits(*pair).edits), steady=True)
        price = "" if found else f"About {calls} calls, once the flip is confirmed"
        self._cost.say(hindrance or price)
        self._why.disabled = self.session.busy or bool(hindrance)
        self._why.layout.display = "none" if found and found.guilty else None
        self._add.disabled = self.session.busy
        self._add.layout.display = None if found and found.guilty else "none"
        self._shown.value = found.html() if found else ""

    def _pair(self) -> tuple[Variant, Variant]:
        run = self.session.run
        name = self.cell[0]
        return run.suite.variants[run._matrix.baseline_of(name)], run.suite.variants[name]

    def _found(self) -> Diagnosis | None:
        """Of the open cell, as the variants and the graders are now."""
        found: Diagnosis | None = self.session.found(
            "blame", [v.name for v in self._pair()], self.cell[1]
        )
        return found

    def _propose(self, add_variant: Callable[[str, Variant], None]) -> None:
        if found := self._found():
            add_variant(self.cell[0], found.without_guilty(""))

    def _start(self) -> None:
        run = self.session.run
        (variant, case_id) = self.cell
        work = partial(blame_cell, run.suite, variant, run._matrix.cases[case_id])
        self.session.call(
            work,
            partial(
                self.session.keep, "blame", [run._matrix.baseline_of(variant), variant], case_id
            ),
        )
