"""Plotly charts, in colours that read on a light or a dark page."""

import html
import os
from collections.abc import Iterable

from plotly import graph_objects as go
from plotly.colors import qualitative

from workbench.results.figures.classes import MOST_IN_MATRIX, Classes
from workbench.results.figures.frontier import frontier, points_of
from workbench.results.matrix import Matrix
from workbench.results.views.matrix_view import short_names
from workbench.util.formatting import percent
from workbench.util.notebook import headless
from workbench.util.values import Json, shorten

INK, LINE, BLUE, GOLD = "#7f8596", "rgba(128,134,150,.22)", "#4c8be8", "#e3ae1c"
_COLOURS = qualitative.Plotly
_USAGES = {
    "cost": ("Cost", "dollars per 1,000 calls", 1000),
    "latency_ms": ("Time", "ms per call", 1),
}
RATE_AXIS = {"tickformat": ".0%", "range": [0, 1.08]}


class Chart(go.Figure):  # type: ignore[misc]
    """Under plain papermill it leaves HTML too, since nbconvert cannot draw plotly's own form."""

    def _ipython_display_(self) -> None:
        is_converted = headless() and not os.environ.get("PLOTLY_RENDERER")
        self.show(renderer="plotly_mimetype+notebook" if is_converted else None)


def labels(texts: Iterable[str]) -> list[str]:
    """Texts that plotly will not read as markup or as a formula."""
    return [html.escape(shorten(text, 60), quote=False).replace("$", "&#36;") for text in texts]


def figure(title: str, traces: object, x: Json, y: Json, height: int = 250) -> go.Figure:
    axis = {"gridcolor": LINE, "zeroline": False, "automargin": True}
    layout = {
        "template": "none",
        "title": {"text": title, "x": 0.01, "font": {"size": 13}},
        "height": height,
        "margin": {"l": 10, "r": 15, "t": 36, "b": 10},
        "font": {"color": INK, "size": 12},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "xaxis": axis | x,
        "yaxis": axis | y,
    }
    return Chart(traces, layout)


def pass_rates(matrix: Matrix) -> go.Figure:
    totals = matrix.totals
    rates = [t.pass_rate or 0 for t in totals.values()]
    ends = [
        ((t.pass_rate_high or 0) - r, r - (t.pass_rate_low or 0))
        for t, r in zip(totals.values(), rates, strict=True)
    ]
    bars = go.Bar(
        x=labels(totals),
        y=[t.pass_rate for t in totals.values()],
        marker_color=BLUE,
        error_y={
            "array": [up for up, _ in ends],
            "arrayminus": [down for _, down in ends],
            "color": INK,
        },
    )
    return figure("Pass rate, with 95% intervals", bars, _variant_axis(matrix), RATE_AXIS)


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
    height = 80 + len(tags) * (30 if len(tags) < 20 else 18)
    return figure(
        "Pass rate by tag",
        heatmap,
        axis | _variant_axis(matrix),
        axis | {"autorange": "reversed"},
        height,
    )


def cost_against_quality(matrix: Matrix) -> go.Figure:
    """Where no variant has a cost, as on the embedded model, time stands in for it."""
    usage = "cost" if any(totals.cost for totals in matrix.totals.values()) else "latency_ms"
    title, unit, _ = _USAGES[usage]
    x = {"title": {"text": unit}, "rangemode": "tozero"}
    chart = figure(f"{title} against quality", _trade_off(matrix, usage), x, RATE_AXIS, 300)
    return chart.update_layout(showlegend=True)


def frontiers(matrix: Matrix) -> go.Figure:
    """Quality against cost, and against time."""
    chart = figure("The frontier: no other variant is better on both counts", [], {}, {}, 540)
    chart.set_subplots(2, 1, vertical_spacing=0.16)
    for row, (usage, (_, unit, _)) in enumerate(_USAGES.items(), 1):
        for trace in _trade_off(matrix, usage):
            is_new = all(other.name != trace.name for other in chart.data)
            chart.add_trace(trace.update(showlegend=is_new), row, 1)
        axis = {"gridcolor": LINE, "zeroline": False, "automargin": True}
        chart.update_xaxes(axis, title_text=unit, rangemode="tozero", row=row)
        chart.update_yaxes(axis | RATE_AXIS, row=row)
    return chart.update_layout(showlegend=True)


def _trade_off(matrix: Matrix, usage: str) -> list[go.Scatter]:
    points, scale = points_of(matrix, usage), _USAGES[usage][2]
    best, short = frontier(points), short_names([*matrix.totals])
    dots = [
        go.Scatter(
            x=[points[name][0] * scale],
            y=[points[name][1]],
            name=labels([short[name]])[0],
            legendgroup=str(index),
            mode="markers",
            cliponaxis=False,
            marker={
                "size": 12 if name in best else 8,
                "symbol": index // len(_COLOURS) % 12,
                "color": _COLOURS[index % len(_COLOURS)],
                "line": {"color": GOLD, "width": 2 * (name in best)},
            },
        )
        for index, name in enumerate(matrix.totals)
        if name in points
    ]
    x, y = [points[name][0] * scale for name in best], [points[name][1] for name in best]
    line = {"color": GOLD, "dash": "dot", "shape": "hv"}
    return [
        go.Scatter(x=x, y=y, text=labels(best), name="frontier", mode="lines", line=line),
        *dots,
    ]


def failure_classes(matrix: Matrix) -> go.Figure:
    counts, names = matrix.failure_counts(), list(matrix.totals)
    bars = [
        go.Bar(name=label, x=labels(names), y=[count[name] for name in names])
        for label, count in zip(labels(counts), counts.values(), strict=True)
    ]
    chart = figure("Failures by class", bars, _variant_axis(matrix), {})
    return chart.update_layout(barmode="stack", showlegend=True)


def confusion(classes: Classes) -> go.Figure:
    """A matrix for each variant or, with too many labels for that, the pairs that matter most."""
    if len(classes.labels) > MOST_IN_MATRIX:
        return _confused_pairs(classes)
    expected = list(dict.fromkeys(label for label, _ in classes.pairs))
    predicted, across = [*classes.labels, None], min(len(classes.variants), 3)
    down = -(-len(classes.variants) // across)
    axis = {"type": "category", "showgrid": False, "automargin": True}
    chart = figure(
        "Expected (down) against predicted", [], {}, {}, down * (150 + 28 * len(expected))
    )
    chart.set_subplots(down, across, subplot_titles=labels(classes.variants), shared_yaxes=True)
    for index, own in enumerate(classes.variants.values()):
        heatmap = go.Heatmap(
            x=labels(map(classes.named, predicted)),
            y=labels(expected),
            z=[[own.count((wanted, said)) for said in predicted] for wanted in expected],
            texttemplate="%{z}",
            hovertemplate="%{y} taken for %{x}: %{z}<extra></extra>",
            coloraxis="coloraxis",
            xgap=2,
            ygap=2,
        )
        chart.add_trace(heatmap, index // across + 1, index % across + 1)
    chart.update_xaxes(axis).update_yaxes(axis, autorange="reversed").update_annotations(
        font_size=12
    )
    scale = {"colorscale": [[0, "#eef2f9"], [1, "#2f6fd0"]], "showscale": False}
    return chart.update_layout(coloraxis=scale, margin_t=60)


def _confused_pairs(classes: Classes) -> go.Figure:
    pairs = list(dict.fromkeys([*classes.most_confused(10), *classes.made_worse(5)]))
    names = [" → ".join(labels([wanted, classes.named(said)])) for wanted, said in pairs]
    bars = [
        go.Bar(name=label, y=names, x=[own.count(pair) for pair in pairs], orientation="h")
        for label, own in zip(labels(classes.variants), classes.variants.values(), strict=True)
    ]
    height = 90 + len(pairs) * (12 + 10 * len(bars))
    y = {"type": "category", "autorange": "reversed"}
    return figure("Most confused, and made worse: expected → predicted", bars, {}, y, height)


CHARTS = {
    "pass_rate": pass_rates,
    "tags": by_tag,
    "cost": cost_against_quality,
    "frontier": frontiers,
    "failures": failure_classes,
}
