"""Drives the workbench's widgets as a user would, with no browser."""

import workbench as wb


class User:
    """Presses and types only what is enabled, on the tab that is open."""

    def __init__(self, suite=".", **options):
        self.bench = wb.Workbench(suite, retries=0, **options)
        self.screen, self.session = self.bench._screen, self.bench._session
        self.bar, self.pickers = self.screen.run_bar, self.screen.pickers

    def tab(self, name):
        self.screen.side.selected_index = list(self.screen.tabs).index(name)
        return self.screen.tabs[name]

    def press(self, button):
        button = self.bar.buttons[button] if isinstance(button, str) else button
        if was_enabled := not button.disabled:
            button.click()
            self.bench.wait()
        return was_enabled

    def type(self, tab, field, value):
        if field in (panel := self.tab(tab)).fields:
            panel.fields[field].control.value = value

    def act(self, **action):
        (panel := self.tab("Case")).attempt(lambda: panel.act(action), panel.problem)
        return panel.problem.widget.value

    def save(self):
        return self.press("Save") and self.bar._planned and self.press("Confirm save")

    def way_out(self, label):
        return next(
            b
            for line in self.bar.problems.children
            for b in line.children[1:]
            if b.description == label
        )

    def gate(self):
        self.press(self.tab("Gate")._check)
        return self.verdict

    @property
    def verdict(self):
        return self.tab("Gate")._verdict.value

    @property
    def trouble(self):
        return " ".join(map(str, self.session.state.resolved.problems))
