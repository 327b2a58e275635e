"""Plotly charts, in colours that read on a light or a dark page."""

import html
import math
import os
from collections.abc import Iterable
from typing import NamedTuple

from plotly import graph_objects as go
from plotly.colors import qualitative

from workbench.results.figures.classes import MOST_IN_MATRIX, Classes
from workbench.results.figures.frontier import frontier, trade_offs
from workbench.results.matrix import Matrix
from workbench.results.views.matrix_view import short_names
from workbench.util.formatting import percent
from workbench.util.notebook import headless
from workbench.util.values import Json, shorten

INK = "#7f8596"
LINE = "rgba(128,134,150,.22)"
BLUE = "#4c8be8"
GOLD = "#e3ae1c"
_COLOURS = qualitative.Plotly
_AXIS = {"gridcolor": LINE, "zeroline": False, "automargin": True}
RATE_AXIS = {"tickformat": ".0%", "range": [0, 1.08]}


class _UsageAxis(NamedTuple):
    """An axis that shows what replies take."""

    attribute: str  # of a reply
    title: str
    unit: str
    scale: int  # from the attribute to the unit


_COST = _UsageAxis("cost", title="Cost", unit="dollars per 1,000 calls", scale=1000)
_TIME = _UsageAxis("latency_ms", title="Time", unit="ms per call", scale=1)


class Chart(go.Figure):  # type: ignore[misc]
    """A plotly figure that also leaves HTML when plain papermill runs the notebook.

    That is because nbconvert cannot draw plotly's own form.
    """

    def _ipython_display_(self) -> None:
        is_converted = headless() and not os.environ.get("PLOTLY_RENDERER")
        self.show(renderer="plotly_mimetype+notebook" if is_converted else None)


def labels(texts: Iterable[str]) -> list[str]:
    """Shorten and escape texts, so that plotly will not read them as markup or as a formula."""
    return [html.escape(shorten(text, 60), quote=False).replace("$", "&#36;") for text in texts]


def figure(title: str, traces: object, x: Json, y: Json, height: int = 250) -> go.Figure:
    """Make a chart in the common style. `x` and `y` are the settings of its axes."""
    layout = {
        "template": "none",
        "title": {"text": title, "x": 0.01, "font": {"size": 13}},
        "height": height,
        "margin": {"l": 10, "r": 15, "t": 36, "b": 10},
        "font": {"color": INK, "size": 12},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "xaxis": _AXIS | x,
        "yaxis": _AXIS | y,
    }
    return Chart(traces, layout)


def pass_rates(matrix: Matrix) -> go.Figure:
    totals = matrix.totals.values()
    above = [(total.pass_rate_high or 0) - (total.pass_rate or 0) for total in totals]
    below = [(total.pass_rate or 0) - (total.pass_rate_low or 0) for total in totals]
    bars = go.Bar(
        x=labels(matrix.totals),
        y=[total.pass_rate for total in totals],
        marker_color=BLUE,
        error_y={"array": above, "arrayminus": below, "color": INK},
    )
    return figure("Pass rate, with 95% intervals", bars, x=_variant_axis(matrix), y=RATE_AXIS)


def _variant_axis(matrix: Matrix) -> Json:
    short = short_names([*matrix.totals])
    return {"type": "category", "tickvals": labels(short), "ticktext": labels(short.values())}


def by_tag(matrix: Matrix) -> go.Figure:
    tags = matrix.by_tag()
    rates = [[totals.pass_rate for totals in row.values()] for row in tags.values()]
    heatmap = go.Heatmap(
        x=labels(matrix.totals),
        y=labels(tags),
        z=rates,
        text=[list(map(percent, row)) for row in rates],
        texttemplate="%{text}",
        hovertemplate="%{x} on %{y}: %{text}<extra></extra>",
        colorscale=[[0, "#f0948f"], [0.5, "#f3ead0"], [1, "#6cc79a"]],
        zmin=0,
        zmax=1,
        xgap=2,
        ygap=2,
        showscale=False,
    )
    axis = {"type": "category", "showgrid": False}
    row_height = 30 if len(tags) < 20 else 18
    return figure(
        "Pass rate by tag",
        heatmap,
        x=axis | _variant_axis(matrix),
        y=axis | {"autorange": "reversed"},
        height=80 + len(tags) * row_height,
    )


def cost_against_quality(matrix: Matrix) -> go.Figure:
    """Plot pass rate against cost or, if no variant has one, as on the embedded model, time."""
    has_cost = any(totals.cost for totals in matrix.totals.values())
    usage = _COST if has_cost else _TIME
    traces = _frontier_traces(matrix, usage)
    x_axis = {"title": {"text": usage.unit}, "rangemode": "tozero"}
    chart = figure(f"{usage.title} against quality", traces, x=x_axis, y=RATE_AXIS, height=300)
    return chart.update_layout(showlegend=True)


def frontiers(matrix: Matrix) -> go.Figure:
    """Plot pass rate against cost, and below that against time."""
    title = "The frontier: no other variant is better on both counts"
    chart = figure(title, [], x={}, y={}, height=540)
    chart.set_subplots(rows=2, cols=1, vertical_spacing=0.16)
    for row, usage in enumerate([_COST, _TIME], start=1):
        for trace in _frontier_traces(matrix, usage):
            is_new = all(other.name != trace.name for other in chart.data)
            chart.add_trace(trace.update(showlegend=is_new), row=row, col=1)
        chart.update_xaxes(_AXIS, title_text=usage.unit, rangemode="tozero", row=row)
        chart.update_yaxes(_AXIS | RATE_AXIS, row=row)
    return chart.update_layout(showlegend=True)


def _frontier_traces(matrix: Matrix, usage: _UsageAxis) -> list[go.Scatter]:
    """Give a line along the frontier, and then a dot for each variant."""
    points = trade_offs(matrix, usage.attribute)
    best = frontier(points)
    line = go.Scatter(
        x=[points[name].usage * usage.scale for name in best],
        y=[points[name].pass_rate for name in best],
        text=labels(best),
        name="frontier",
        mode="lines",
        line={"color": GOLD, "dash": "dot", "shape": "hv"},
    )
    traces = [line]
    short = short_names(list(matrix.totals))
    for index, name in enumerate(matrix.totals):
        if name not in points:
            continue
        dot = go.Scatter(
            x=[points[name].usage * usage.scale],
            y=[points[name].pass_rate],
            name=labels([short[name]])[0],
            legendgroup=str(index),
            mode="markers",
            cliponaxis=False,
            marker=_marker(index, is_on_frontier=name in best),
        )
        traces.append(dot)
    return traces


def _marker(index: int, is_on_frontier: bool) -> Json:
    """Style a variant's dot. Each time that the colours run out, the symbol changes."""
    lap, colour = divmod(index, len(_COLOURS))
    marker = {"symbol": lap % 12, "color": _COLOURS[colour]}
    if is_on_frontier:
        return marker | {"size": 12, "line": {"color": GOLD, "width": 2}}
    return marker | {"size": 8, "line": {"color": GOLD, "width": 0}}


def failure_classes(matrix: Matrix) -> go.Figure:
    counts = matrix.failure_counts()
    names = list(matrix.totals)
    bars = [
        go.Bar(name=label, x=labels(names), y=[count[name] for name in names])
        for label, count in zip(labels(counts), counts.values(), strict=True)
    ]
    chart = figure("Failures by class", bars, x=_variant_axis(matrix), y={})
    return chart.update_layout(barmode="stack", showlegend=True)


def confusion(classes: Classes) -> go.Figure:
    """Draw each variant's confusion matrix or, with too many labels, the pairs that matter most."""
    if len(classes.labels) > MOST_IN_MATRIX:
        return _confused_pairs(classes)
    expected = list(dict.fromkeys(label for label, _ in classes.pairs))
    predicted = [*classes.labels, None]
    across = min(len(classes.variants), 3)
    down = math.ceil(len(classes.variants) / across)
    height = down * (150 + 28 * len(expected))
    chart = figure("Expected (down) against predicted", [], x={}, y={}, height=height)
    chart.set_subplots(down, across, subplot_titles=labels(classes.variants), shared_yaxes=True)
    for index, counts in enumerate(classes.variants.values()):
        heatmap = go.Heatmap(
            x=labels(map(classes.named, predicted)),
            y=labels(expected),
            z=[[counts.count((label, answer)) for answer in predicted] for label in expected],
            texttemplate="%{z}",
            hovertemplate="%{y} taken for %{x}: %{z}<extra></extra>",
            coloraxis="coloraxis",
            xgap=2,
            ygap=2,
        )
        row, column = divmod(index, across)
        chart.add_trace(heatmap, row=row + 1, col=column + 1)
    axis = {"type": "category", "showgrid": False, "automargin": True}
    chart.update_xaxes(axis)
    chart.update_yaxes(axis, autorange="reversed")
    chart.update_annotations(font_size=12)
    scale = {"colorscale": [[0, "#eef2f9"], [1, "#2f6fd0"]], "showscale": False}
    return chart.update_layout(coloraxis=scale, margin_t=60)


def _confused_pairs(classes: Classes) -> go.Figure:
    pairs = list(dict.fromkeys([*classes.most_confused(10), *classes.made_worse(5)]))
    names = [
        " → ".join(labels([expected, classes.named(predicted)])) for expected, predicted in pairs
    ]
    bars = [
        go.Bar(name=label, y=names, x=[counts.count(pair) for pair in pairs], orientation="h")
        for label, counts in zip(labels(classes.variants), classes.variants.values(), strict=True)
    ]
    title = "Most confused, and made worse: expected → predicted"
    height = 90 + len(pairs) * (12 + 10 * len(bars))
    return figure(title, bars, x={}, y={"type": "category", "autorange": "reversed"}, height=height)


CHARTS = {
    "pass_rate": pass_rates,
    "tags": by_tag,
    "cost": cost_against_quality,
    "frontier": frontiers,
    "failures": failure_classes,
}
