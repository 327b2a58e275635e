"""Lays the panels out, and keeps them showing the session."""

import html
import json
from asyncio import TimerHandle
from typing import Any

import ipywidgets as w
from IPython.display import DisplayHandle, display

from workbench import features
from workbench.live.background import running_loop
from workbench.live.parts import Notice, Panel, styled
from workbench.live.session import Session
from workbench.results.run import Run, headline_of, page_of
from workbench.ui.case_panel import CasePanel
from workbench.ui.cell_panel import CellPanel
from workbench.ui.chart_panel import ChartPanel
from workbench.ui.drawn import Grid
from workbench.ui.figures_panel import FiguresPanel
from workbench.ui.grader_panel import GraderPanel
from workbench.ui.pickers import Pickers
from workbench.ui.prompt_panel import PromptPanel
from workbench.ui.run_bar import RunBar
from workbench.util.values import Json, encodable

_SNAPSHOT_SQUARES = 1000
_SNAPSHOT_DELAY = 1.0  # seconds of quiet before the static copy is drawn again
# With no kernel, the widget's output is only an error message.
_HIDE_DEAD_WIDGET = (
    "<style>.jp-OutputArea-child:has(+ .jp-OutputArea-child .wb-snapshot):not(:has(.wb-app))"
    "{display: none}</style>"
)


class Screen:
    """Lays the panels out, and keeps them showing the session."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.grid = Grid()
        self.headline = w.HTML()
        prompts = PromptPanel(session, self._picked)
        self._cell = CellPanel(session, prompts.add)
        self.run_bar = RunBar(session)
        self.pickers = Pickers(session)
        panels = features.modules("panel")
        of_features = {name: tab for each in panels for name, tab in each.tabs(session).items()}
        self.tabs: dict[str, Panel] = {
            "Case": self._cell,
            "Figures": FiguresPanel(session),
            "Prompts": prompts,
            "Graders": GraderPanel(session),
            "New case": CasePanel(session),
            **dict(sorted(of_features.items())),
            "Charts": ChartPanel(session),
        }
        self.side = w.Tab([panel.widget for panel in self.tabs.values()], titles=list(self.tabs))
        main = styled(w.HBox([self.grid, styled(self.side, "side")]), "main")
        self.widget = styled(
            w.VBox([self.run_bar.widget, self.pickers.widget, self.headline, main]), "app"
        )
        for name in ("wb", "tex2jax_ignore", "mathjax_ignore"):
            self.widget.add_class(name)
        self._drawn: tuple[Run, bool] | None = None
        self._snapshot: Any = None
        self._timer: TimerHandle | None = None
        self.grid.on_msg(lambda _, cell, __: self.open(cell["variant"], cell["case"]))
        self.side.observe(lambda _: self._draw(), "selected_index")
        session.listeners.append(self._draw)
        self._draw()

    def display(self) -> None:
        """Show the widget, and after it a static copy for when the notebook has no kernel."""
        display(self.widget)  # type: ignore[no-untyped-call]
        self._snapshot = DisplayHandle()  # type: ignore[no-untyped-call]
        self._snapshot.display(self._static(), raw=True)

    def open(self, variant: str, case_id: str) -> None:
        with self._session.background.lock:
            self._cell.open(variant, case_id)
            self.side.selected_index = 0

    def _picked(self) -> dict[str, list[str]]:
        selected = [self._cell.case_id] * (self._cell.case_id in self._session.run._matrix.cases)
        return {"selected case": selected, "filtered cases": self.grid.filtered_ids}

    def _draw(self) -> None:
        session = self._session
        with session.background.lock:
            if session.replaced:
                (notice := Notice("status")).show(
                    "This suite has been opened again, with your edits."
                )
                self.widget.children = [notice.widget]
                return
            if (session.run, session.busy) != self._drawn:
                self._drawn = session.run, session.busy
                self.grid.show(session.run, session.busy)
                self._schedule_snapshot()
                run = session.run
                scope = session.state.left_out
                texts = (
                    html.escape(encodable(str(text or "")))
                    for text in (headline_of(run), run.lead, scope)
                )
                self.headline.value = (
                    '<b class="headline">{}</b> <span class="soft">{}</span> <b>{}</b>'.format(
                        *texts
                    )
                )
            for panel in (
                self.run_bar,
                self.pickers,
                [*self.tabs.values()][self.side.selected_index or 0],
            ):
                panel.refresh()

    def _static(self) -> Json:
        run = self._session.run
        is_whole = self._session.loaded
        page = (
            page_of(run, _SNAPSHOT_SQUARES, scripts=False) + _HIDE_DEAD_WIDGET if is_whole else ""
        )
        wrapped = f'<div class="wb-snapshot {self.grid.snapshot_class}">{page}</div>'
        return {"text/html": wrapped, "text/plain": repr(run) if is_whole else ""}

    def _schedule_snapshot(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
        if self._snapshot is not None and not self._session.busy and (loop := running_loop()):
            self._timer = loop.call_later(_SNAPSHOT_DELAY, self._update_snapshot)

    def _update_snapshot(self) -> None:
        with self._session.background.lock:
            self._snapshot.update(data := self._static(), raw=True)
            self.grid.snapshot = json.dumps(data)
