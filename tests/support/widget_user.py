"""Drives the workbench's widgets as a user would, with no browser."""

import workbench as wb


class User:
    """A user who presses and types only what is enabled, on the tab that is open."""

    def __init__(self, suite=".", **options):
        self.bench = wb.Workbench(suite, retries=0, **options)
        self.screen = self.bench._screen
        self.session = self.bench._session
        self.bar = self.screen.run_bar
        self.pickers = self.screen.pickers

    def tab(self, name):
        self.screen.side.selected_index = list(self.screen.tabs).index(name)
        return self.screen.tabs[name]

    def press(self, button):
        """Press a button, or the run bar's button of that name, and say whether it was enabled."""
        if isinstance(button, str):
            button = self.bar.buttons[button]
        if button.disabled:
            return False
        button.click()
        self.bench.wait()
        return True

    def type(self, tab, field, value):
        panel = self.tab(tab)
        if field in panel.fields:
            panel.fields[field].control.value = value

    def act(self, **action):
        """Take an action on the Case tab, and give the problem that it shows, if any."""
        panel = self.tab("Case")
        panel.attempt(lambda: panel.act(action), panel.problem)
        return panel.problem.widget.value

    def save(self):
        return self.press("Save") and self.bar._planned and self.press("Confirm save")

    def way_out(self, label):
        """Give the button with this label that is offered beside a problem."""
        for line in self.bar.problems.children:
            for button in line.children[1:]:
                if button.description == label:
                    return button
        raise AssertionError(f"no problem offers {label!r}")

    def gate(self):
        self.press(self.tab("Gate")._check)
        return self.verdict

    @property
    def verdict(self):
        return self.tab("Gate")._verdict.value

    @property
    def trouble(self):
        return " ".join(map(str, self.session.state.resolved.problems))
