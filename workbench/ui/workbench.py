"""The live workbench, as users hold it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, Unpack

from workbench.core.options import CallOptions
from workbench.features.lint.linting import lint_to_show
from workbench.features.report.contents import history_with_news, run_for_report
from workbench.live.open_session import open_session
from workbench.live.saving import follow_files, save
from workbench.results.run import Run
from workbench.suite.suite import Suite, SuiteLike, as_suite
from workbench.util.interrupts import on_interrupt
from workbench.util.notebook import headless

if TYPE_CHECKING:
    from ipywidgets import Widget

    from workbench.ui.screen import Screen

T = TypeVar("T")
_LOADED_AT_ONCE = 20_000  # cells; a larger matrix shows first, and is graded while it does


class Workbench:
    """The live screen on which you edit prompts, run them and read the answers, in JupyterLab.

    Make it the last line of a notebook cell to show it. It opens with the stored results, and calls
    no model until you press a button. If you open the same suite again, you get back your unsaved
    edits, and any run that is still going.

    Under papermill nobody can press Run. There it runs and gates the suite at once, and shows a
    static report.

    Args:
        suite: A `Suite`, or the path of a suite's file or folder.
        **options: How to call models: `store`, `max_cost` and the other call options.

    Example:
        screen = wb.Workbench("my-suite")
        screen.start()
        print(screen.wait().summary)
    """

    def __init__(self, suite: SuiteLike, **options: Unpack[CallOptions]) -> None:
        suite = as_suite(suite)
        self._session = session = open_session(suite, options)
        self._headless = headless()
        settings = session.asked
        if self._headless:
            session.run = run_for_report(suite, settings)
            session.loaded = True
        elif len(suite.cases) * len(suite.variants) * settings.repeats <= _LOADED_AT_ONCE:
            self._locked(session.load)

    @property
    def run(self) -> Run:
        """The `Run` on the screen, with the variants, graders, tags and baseline picked there."""
        self._locked(self._session.load)
        return self._session.run

    @property
    def suite(self) -> Suite:
        """The suite with your valid edits. An unsaved edit of `v1` is the variant `v1 (edited)`."""
        return self._session.state.suite

    @property
    def widget(self) -> Widget:
        """The screen as an ipywidget, which you can place in your own layout."""
        return self._screen

    def start(self) -> None:
        """Start a run in the background, as the Run button does, and return at once."""
        self._locked(partial(follow_files, self._session))
        self._locked(self._session.start)

    def stop(self) -> None:
        """Start no more calls. Calls in progress finish and are stored, unless you stop again."""
        self._session.stop()

    def wait(self) -> Run:
        """Wait until the run ends, and return the `Run`. Interrupting the wait stops the run."""
        with on_interrupt(self._session.stop):
            while self._session.busy:
                self._session.background.wait()
        return self.run

    def save(self) -> list[Path]:
        """Write your edits to the suite's files, and return the paths of those files."""
        return self._locked(partial(save, self._session))

    def _locked(self, action: Callable[[], T]) -> T:
        with self._session.background.lock:
            return action()

    @cached_property
    def _screen(self) -> Screen:
        from workbench.ui.screen import Screen

        return Screen(self._session)

    def _ipython_display_(self) -> None:
        from IPython.display import display

        if self._headless:
            run = self.run
            settings = self._session.settings
            past = history_with_news(run, self.suite, settings)
            is_swept = any(variant.swept for variant in self.suite.variants.values())
            charts = [run.chart("frontier")] if is_swept else []
            shown = run, *charts, past, lint_to_show(self.suite, settings.folder, run)
            display(*shown)  # type: ignore[no-untyped-call]
        else:
            self._screen.display()

    def __repr__(self) -> str:
        return repr(self.run)
