"""A race between the variants that are shown. A dropped one's column stops filling."""

from functools import partial

import ipywidgets as w

from workbench.features.race.outcome import race_html
from workbench.features.race.racing import RaceRules, hold_race
from workbench.live.parts import Panel, labelled, named, row, styled
from workbench.live.session import Session


class RacePanel(Panel):
    """A race between the variants that are shown. A dropped one's column stops filling."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.points = named(
            w.BoundedFloatText(1, min=0, max=100, step=0.5, layout={"width": "70px"}), "Points"
        )
        self.cheapest = w.Checkbox(
            description="the cheapest", indent=False, layout={"width": "auto"}
        )
        for control in self.points, self.cheapest:
            self.watch(control, lambda _: self.refresh())
        self.start = self.button("Start the race", self._start)
        self.result = w.HTML()
        bar = labelled(
            "Within so many points of the best", row(self.points, self.cheapest, self.start)
        )
        self.widget = styled(w.VBox([bar, self.problem.widget, self.result]), "form")

    def draw(self) -> None:
        session = self.session
        state = self.session.state
        self.start.disabled = session.busy or not state.pair or bool(state.resolved.problems)
        found = session.found("race", [*state.shown.variants], self._rules().model_dump())
        hint = "It fills the matrix only as far as it takes to find the best of the variants shown."
        self.result.value = (
            race_html(found) + self.scope_html() if found else self.without_finding("race", hint)
        )

    def _rules(self) -> RaceRules:
        return RaceRules(within=self.points.value / 100, cheapest=self.cheapest.value)

    def _start(self) -> None:
        session = self.session
        shown = self.session.state.shown
        rules = self._rules()
        session.follow(
            partial(hold_race, shown, rules),
            partial(session.keep, "race", [*shown.variants], rules.model_dump()),
        )


def tabs(session: Session) -> dict[str, Panel]:
    return {"Race": RacePanel(session)}
