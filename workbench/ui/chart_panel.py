"""The charts beside the matrix."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING

import ipywidgets as w

from workbench.live.parts import Panel
from workbench.live.session import Session

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


def show_figures(output: w.Output, figures: Iterable[Figure]) -> None:
    """Put figures into an Output, from any thread. It is far lighter than a FigureWidget."""
    config = {"config": {"displayModeBar": False, "responsive": True}}
    output.outputs = tuple(
        {
            "output_type": "display_data",
            "data": {"application/vnd.plotly.v1+json": json.loads(figure.to_json()) | config},
            "metadata": {},
        }
        for figure in figures
    )


class ChartPanel(Panel):
    """The charts beside the matrix."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.widget = w.Output()

    def draw(self) -> None:
        if not self.session.busy or not self.widget.outputs:
            run = self.session.run
            priced = any(totals.cost for totals in run._matrix.totals.values())
            kinds = [
                "pass_rate",
                "tags",
                "frontier" if priced else "cost",
                "failures",
                *["confusion"] * run._figures.classes.has_pairs,
            ]
            show_figures(self.widget, map(run.chart, kinds))
