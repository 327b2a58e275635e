"""The live workbench, as users hold it."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from workbench.core.notebook import headless
from workbench.core.options import CallOptions
from workbench.features.history.history import History
from workbench.features.lint.linting import lint_to_show
from workbench.features.report.contents import run_for_report
from workbench.live.session import Session
from workbench.results.run import Run
from workbench.suite.suite import Suite, SuiteLike, as_suite

if TYPE_CHECKING:
    from ipywidgets import Widget

    from workbench.ui.screen import Screen

_LOADED_AT_ONCE = 20_000  # cells; a larger matrix shows first, and is graded while it does


class Workbench:
    """The live matrix and its controls, for JupyterLab. It takes the options of `run`.

    Opening it shows what is stored, and calls nothing until Run is pressed. Where nobody can press
    Run, as under papermill, it runs and gates the suite at once, and shows as a static report.
    """

    def __init__(self, suite: SuiteLike, **options: Unpack[CallOptions]) -> None:
        suite = as_suite(suite)
        self._session = session = Session(suite, options)
        self._headless, settings = headless(), session.asked
        if self._headless:
            session.run, session.loaded = run_for_report(suite, settings), True
        elif len(suite.cases) * len(suite.variants) * settings.repeats <= _LOADED_AT_ONCE:
            self._session.load()

    @property
    def run(self) -> Run:
        """What the screen shows, with the variants, graders, tags and baseline picked there."""
        self._session.load()
        return self._session.run

    @property
    def suite(self) -> Suite:
        """The whole suite, with the edits made here."""
        return self._session.suite

    @property
    def widget(self) -> Widget:
        """The ipywidget, to place in a layout of your own."""
        widget = self._screen.widget
        self._session.load(wait=False)
        return widget

    def start(self) -> None:
        """Press Run. It returns at once."""
        self._session.start()

    def stop(self) -> None:
        """Press Stop. Calls under way finish and are stored, unless it is pressed again."""
        self._session.stop()

    def wait(self) -> Run:
        """Wait until the run ends, and return it. An interrupt stops it."""
        while self._session.busy:
            try:
                self._session.wait()
            except KeyboardInterrupt:
                self._session.stop()
        self._session.wait()
        return self.run

    def save(self) -> list[Path]:
        """Press Save, and return the files written."""
        return self._session.save()

    @cached_property
    def _screen(self) -> Screen:
        from workbench.ui.screen import Screen

        return Screen(self._session)

    def _ipython_display_(self) -> None:
        from IPython.display import display

        if self._headless:
            settings = self._session.settings
            shown = (
                self.run,
                History(self.suite, settings),
                lint_to_show(self.suite, settings.folder),
            )
            display(*shown)  # type: ignore[no-untyped-call]
        else:
            self._screen.display()
            self._session.load(wait=False)

    def __repr__(self) -> str:
        return repr(self.run)
