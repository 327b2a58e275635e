"""The judge against people, drawn."""

from __future__ import annotations

from collections import Counter

from plotly import graph_objects as go

from workbench.core.values import Json
from workbench.results.views.charts import BLUE, INK, figure


def judge_against_people(rows: list[Json]) -> go.Figure:
    counts = Counter((row["people"], row["judge"]) for row in rows)
    ends = [0, 1] if rows and all(set(point) <= {0, 1} for point in counts) else [1, 5]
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
