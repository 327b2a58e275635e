"""Lays the panels out, and keeps them showing the session."""

import threading
from typing import Any

import ipywidgets as w
from IPython.display import DisplayHandle, display
from traitlets import Bunch

from workbench import features
from workbench.live.parts import Panel, styled
from workbench.live.session import Session
from workbench.results.run import Run, page_of
from workbench.ui.case_panel import CasePanel
from workbench.ui.cell_panel import CellPanel
from workbench.ui.chart_panel import ChartPanel
from workbench.ui.controls import Pickers, RunBar
from workbench.ui.figures_panel import FiguresPanel
from workbench.ui.grader_panel import GraderPanel
from workbench.ui.grid import Grid
from workbench.ui.prompt_panel import PromptPanel

_SNAPSHOT_SQUARES = 1000
_SNAPSHOT_DELAY = 0.5  # seconds of quiet before the static copy is drawn again


class Screen:
    def __init__(self, session: Session) -> None:
        self._session = session
        prompts = PromptPanel(session)
        self._grid, self._cell = Grid(), CellPanel(session, prompts.add)
        self._bars: list[Panel] = [RunBar(session), Pickers(session)]
        panels = features.modules("panel")
        of_features = {name: tab for each in panels for name, tab in each.tabs(session).items()}
        self._tabs: dict[str, Panel] = {
            "Cell": self._cell,
            "Figures": FiguresPanel(session),
            "Prompts": prompts,
            "Graders": GraderPanel(session),
            "New case": CasePanel(session),
            **dict(sorted(of_features.items())),
            "Charts": ChartPanel(session),
        }
        self._side = w.Tab([panel.widget for panel in self._tabs.values()], titles=list(self._tabs))
        main = styled(w.HBox([self._grid, styled(self._side, "side")]), "main")
        self.widget = styled(w.VBox([*(bar.widget for bar in self._bars), main]), "app")
        for name in ("wb", "tex2jax_ignore", "mathjax_ignore"):
            self.widget.add_class(name)
        self._lock = threading.RLock()
        self._drawn: tuple[Run, bool] | None = None
        self._snapshot: Any = None
        self._timer: threading.Timer | None = None
        self._grid.observe(self._open_cell, "selected")
        self._side.observe(lambda _: self._draw(), "selected_index")
        session.listeners.append(self._draw)
        self._draw()

    def display(self) -> None:
        """Show the widget, and after it a static copy for when the notebook has no kernel."""
        display(self.widget)  # type: ignore[no-untyped-call]
        self._snapshot = DisplayHandle()  # type: ignore[no-untyped-call]
        self._snapshot.display(
            self._static() if self._session.loaded else {"text/plain": ""}, raw=True
        )

    def _draw(self) -> None:
        with self._lock:
            state = self._session.run, self._session.busy
            if state != self._drawn:
                self._drawn = state
                self._grid.show(*state)
                self._schedule_snapshot()
            for panel in (*self._bars, list(self._tabs.values())[self._side.selected_index or 0]):
                panel.refresh()

    def _open_cell(self, change: Bunch) -> None:
        with self._lock:
            self._cell.open(*change.new)
            self._side.selected_index = 0

    def _static(self) -> dict[str, str]:
        run = self._session.run
        page = page_of(run, _SNAPSHOT_SQUARES, scripts=False)
        wrapped = f'<div class="{self._grid.snapshot_class}">{page}</div>'
        return {"text/html": wrapped, "text/plain": repr(run)}

    def _schedule_snapshot(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
        if self._snapshot is not None and not self._session.busy:
            self._timer = threading.Timer(
                _SNAPSHOT_DELAY, lambda: self._snapshot.update(self._static(), raw=True)
            )
            self._timer.daemon = True
            self._timer.start()
