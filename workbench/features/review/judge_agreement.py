"""How far the judge agrees with people."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from workbench.core.formatting import counted
from workbench.core.values import Json
from workbench.features.review.agreement import Agreement
from workbench.results.views import frames

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure


class JudgeAgreement(Agreement):
    """The judge against people. `worst` lists their disagreements, and `plot()` draws them all."""

    def __init__(self, rows: list[Json]) -> None:
        super().__init__(
            {r["item"]: {k: r[k] for k in ("judge", "people")} for r in rows}, "interval"
        )
        self._rows = sorted(rows, key=lambda row: -abs(row["judge"] - row["people"]))

    @property
    def worst(self) -> DataFrame:
        """The ten outputs on which the judge is furthest from people."""
        differing = [row for row in self._rows if row["judge"] != row["people"]]
        return frames.frame(differing[:10], ["case_id", "judge", "people", "output", "reason"])

    def plot(self) -> Figure:
        """A plotly figure of the judge's scores against people's."""
        from plotly import graph_objects as go

        from workbench.results.views.charts import BLUE, INK, figure

        counts = Counter((row["people"], row["judge"]) for row in self._rows)
        ends = [0, 1] if self._rows and all(set(point) <= {0, 1} for point in counts) else [1, 5]
        points = go.Scatter(
            x=[people for people, _ in counts],
            y=[judge for _, judge in counts],
            text=list(counts.values()),
            mode="markers+text",
            textposition="middle right",
            marker={"color": BLUE, "size": [8 + 4 * count**0.5 for count in counts.values()]},
        )
        diagonal = go.Scatter(x=ends, y=ends, mode="lines", line={"color": INK, "dash": "dot"})
        x, y = ({"title": {"text": who}, "dtick": 1} for who in ("people", "the judge"))
        chart = figure("The judge against people, with counts", [diagonal, points], x, y, 340)
        return chart.update_layout(showlegend=False, width=480)

    def __repr__(self) -> str:
        items = counted(self.items, "item")
        return f"The judge against people, on {items}: {self.trust}{self._figures()}"
