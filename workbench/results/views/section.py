"""A section of the place Analysis, as the data that `frontend/src/analysis` draws."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from workbench.results.views.sheets import Sheet, SheetFigure
from workbench.util.values import Json, shorten

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_LONGEST_NAME = 300
_ROOM_OF_TITLE = 28  # pixels


class Section:
    """An answer in a sentence, with the charts and tables behind it. `details` are folded away.

    The cases of each figure stay here, in `links`, and the browser gets only a key to ask with.
    """

    def __init__(
        self, answer: str, *, notes: Iterable[str] = (), details: Iterable[str] = ()
    ) -> None:
        self.answer = answer
        self.notes = [note for note in notes if note]
        self.details = [detail for detail in details if detail]
        self.blocks: list[Json] = []
        self.links: dict[str, SheetFigure] = {}

    def add_sheets(self, sheets: Iterable[Sheet]) -> None:
        for sheet in sheets:
            rows = [
                {
                    "name": shorten(row.name, _LONGEST_NAME),
                    "figures": [self._figure(sheet.title, each) for each in row.figures],
                }
                for row in sheet.rows
            ]
            self.blocks.append(sheet._asdict() | {"rows": rows})

    def add_chart(self, chart: Figure, bars: Sequence[Sequence[SheetFigure]] = ()) -> None:
        """Add a chart, whose title the page draws. `bars` has a figure for each trace's points."""
        plot = json.loads(chart.to_json())
        layout = plot["layout"]
        title = layout.pop("title")["text"]
        layout["height"] -= _ROOM_OF_TITLE
        layout["template"]["layout"]["margin"]["t"] -= _ROOM_OF_TITLE
        links = [[self._link(title, bar) for bar in trace] for trace in bars]
        self.blocks.append({"kind": "chart", "title": title, "plot": plot, "links": links})

    def to_dict(self) -> Json:
        return {
            "answer": self.answer,
            "notes": self.notes,
            "details": self.details,
            "blocks": self.blocks,
        }

    def _figure(self, title: str, figure: SheetFigure) -> Json:
        shown = figure._asdict() | {"link": self._link(title, figure)}
        del shown["cases"]
        return shown

    def _link(self, title: str, figure: SheetFigure) -> str:
        if not figure.cases:
            return ""
        key = f"{len(self.links)} {title}: {figure.about}"
        self.links[key] = figure
        return key
