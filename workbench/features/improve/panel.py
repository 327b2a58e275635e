"""A search for a better prompt, whose proposal can become a new column."""

from functools import partial
from typing import Any

import ipywidgets as w

from workbench.live.editing import with_copy
from workbench.live.parts import Panel, labelled, named, row, set_options, styled
from workbench.live.session import Session
from workbench.suite.suite import altered


class ImprovePanel(Panel):
    """A search for a better prompt, whose proposal can become a new column."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.variant = self.watch(
            named(w.Dropdown(layout={"width": "auto"}), "Variant"), lambda _: self.refresh()
        )
        self.budget = named(
            w.BoundedIntText(2000, min=1, max=10**6, step=100, layout={"width": "90px"}), "Calls"
        )
        self.start = self.button("Search", self._start)
        self.result = w.HTML()
        self.add = self.button("Add it as a column", self._add, button_style="primary")
        bar = labelled(
            "Variant, and the most calls", row(self.variant, self.budget, self.start, self.add)
        )
        self.widget = styled(w.VBox([bar, self.problem.widget, self.result]), "form")

    def draw(self) -> None:
        session = self.session
        state = self.session.state
        names = [
            name
            for name, variant in state.shown.variants.items()
            if variant.recorded is None and name in state.suite.variants
        ]
        picked = self.variant.value
        set_options(self.variant, names, picked if picked in names else next(reversed(names), None))
        self.start.disabled = session.busy or not names or bool(state.resolved.problems)
        found = self._found()
        self.add.layout.display = None if found and found.improvement.proposal else "none"
        self.add.disabled = session.busy
        hint = (
            "The suite's judge rewrites the prompt, and cases are tried as example turns."
            if state.suite.judge
            else "Cases are tried as example turns. Give the suite a judge to rewrite the prompt."
        )
        self.result.value = (
            found.improvement._repr_html_() + self.scope_html()
            if found
            else self.without_finding("improvement", hint)
        )

    def _found(self) -> Any:
        return self.variant.value and self.session.found("improvement", [self.variant.value], None)

    def _start(self) -> None:
        from workbench.features.improve.improving import ImproveRules, search_for_better

        session = self.session
        state = self.session.state
        name = self.variant.value
        suite = altered(state.shown, cases=state.suite.cases).select(tags=state.tags)
        rules = ImproveRules(variant=name, max_calls=self.budget.value)
        work = partial(search_for_better, suite, rules, suite.judge)
        session.call(work, partial(session.keep, "improvement", [name], None), fills=True)

    def _add(self) -> None:
        state = self.session.state
        self.session.edit(
            with_copy(state.draft, state.saved, self.variant.value, self._found().best)[0]
        )


def tabs(session: Session) -> dict[str, Panel]:
    return {"Improve": ImprovePanel(session)}
