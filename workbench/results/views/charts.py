"""A run's plotly charts."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from plotly import graph_objects as go
from rich.cells import cell_len

from workbench.results.figures.classes import MOST_IN_MATRIX, Classes
from workbench.results.figures.frontier import frontier, trade_offs
from workbench.results.matrix import Matrix
from workbench.results.views.chart_style import (
    BLUE,
    CHARACTER_WIDTH,
    COLOURS,
    GOLD,
    INK,
    LABEL_WIDTH,
    figure,
    height_of,
    labels,
    with_legend,
)
from workbench.util.formatting import percent
from workbench.util.values import Json

_RATE_AXIS = {"title": {"text": "Pass rate"}, "tickformat": ".0%", "range": [0, 1.04]}
_NAMES_ACROSS = {"type": "category", "showgrid": False, "dtick": 1, "ticks": ""}
_NAMES_DOWN = _NAMES_ACROSS | {"autorange": "reversed"}
_FRAME = 90  # pixels, for a title and a horizontal axis
_MOST_WRAPPED_COLUMNS = 9  # more have room for only one line of an upright label


class _UsageAxis(NamedTuple):
    """An axis that shows what replies take."""

    attribute: str  # of a reply
    title: str
    unit: str
    scale: int  # from the attribute to the unit


_COST = _UsageAxis("cost", title="Cost", unit="Cost, in dollars per 1,000 calls", scale=1000)
_TIME = _UsageAxis("latency_ms", title="Time", unit="Time, in ms per call", scale=1)


def _height_of_rows(names: Sequence[str], padding: int = 14) -> int:
    return len(names) * (height_of(names) + padding)


def _names_across(names: Sequence[str]) -> tuple[list[str], int, int]:
    """Give the labels of columns, their angle and their height. Long ones are turned upright."""
    longest = max(map(cell_len, names))
    if longest * len(names) <= 36:
        level = labels(names, width=36)
        return level, 0, height_of(level)
    width = longest
    if len(names) <= _MOST_WRAPPED_COLUMNS:
        width = min(longest, longest // 2 + 10)  # which makes two lines
    return labels(names, width), -90, CHARACTER_WIDTH * width


def _count_axis(title: str, most: int) -> Json:
    """Give an axis that has no tick between two whole numbers."""
    return {"title": {"text": title}, "dtick": 1 if most < 8 else None}


def pass_rates(matrix: Matrix, label_width: int = LABEL_WIDTH) -> go.Figure:
    totals = matrix.totals.values()
    above = [(total.pass_rate_high or 0) - (total.pass_rate or 0) for total in totals]
    below = [(total.pass_rate or 0) - (total.pass_rate_low or 0) for total in totals]
    names = labels(matrix.totals, label_width)
    bars = go.Bar(
        x=[total.pass_rate for total in totals],
        y=names,
        orientation="h",
        marker={"color": BLUE, "opacity": 0.55},
        error_x={"array": above, "arrayminus": below, "color": INK, "thickness": 1.5},
        hovertemplate="%{y}: %{x:.1%}<extra></extra>",
    )
    height = _FRAME + _height_of_rows(names)
    return figure("Pass rate, with 95% intervals", bars, x=_RATE_AXIS, y=_NAMES_DOWN, height=height)


def by_tag(matrix: Matrix) -> go.Figure:
    tags = matrix.by_tag()
    rates = [[totals.pass_rate for totals in row.values()] for row in tags.values()]
    columns, angle, heading = _names_across(list(matrix.totals))
    rows = labels(tags)
    heatmap = go.Heatmap(
        x=columns,
        y=rows,
        z=rates,
        text=[list(map(percent, row)) for row in rates],
        texttemplate="%{text}",
        hovertemplate="%{x} on %{y}: %{text}<extra></extra>",
        colorscale=[[0, "#f3b1ad"], [0.5, "#fdf1cf"], [1, "#a9dfbf"]],
        zmin=0,
        zmax=1,
        xgap=2,
        ygap=2,
        showscale=False,
    )
    return figure(
        "Pass rate by tag",
        heatmap,
        x=_NAMES_ACROSS | {"title": {"text": "Variant"}, "tickangle": angle},
        y=_NAMES_DOWN | {"title": {"text": "Tag"}},
        height=_FRAME + heading + _height_of_rows(rows, padding=8),
    )


def cost_against_quality(matrix: Matrix) -> go.Figure:
    """Plot pass rate against cost or, if no variant has one, as on the embedded model, time."""
    has_cost = any(totals.cost for totals in matrix.totals.values())
    return _against_quality(matrix, _COST if has_cost else _TIME)


def time_against_quality(matrix: Matrix) -> go.Figure:
    return _against_quality(matrix, _TIME)


def _against_quality(matrix: Matrix, usage: _UsageAxis) -> go.Figure:
    traces = _frontier_traces(matrix, usage)
    x_axis = {"title": {"text": usage.unit}, "rangemode": "tozero"}
    chart = figure(f"{usage.title} against quality", traces, x=x_axis, y=_RATE_AXIS, height=300)
    return with_legend(chart)


def frontiers(matrix: Matrix) -> go.Figure:
    """Plot pass rate against cost, and below that against time."""
    title = "The frontier: variants that no other beats on both axes"
    chart = figure(title, [], x={}, y={}, height=540)
    chart.set_subplots(rows=2, cols=1, vertical_spacing=0.16)
    for row, usage in enumerate([_COST, _TIME], start=1):
        for trace in _frontier_traces(matrix, usage):
            is_new = all(other.name != trace.name for other in chart.data)
            chart.add_trace(trace.update(showlegend=is_new), row=row, col=1)
        chart.update_xaxes(title_text=usage.unit, rangemode="tozero", row=row)
        chart.update_yaxes(_RATE_AXIS, row=row)
    return with_legend(chart)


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
    for index, name in enumerate(matrix.totals):
        if name not in points:
            continue
        dot = go.Scatter(
            x=[points[name].usage * usage.scale],
            y=[points[name].pass_rate],
            name=labels([name], width=44)[0],
            legendgroup=str(index),
            mode="markers",
            cliponaxis=False,
            marker=_marker(index, is_on_frontier=name in best),
        )
        traces.append(dot)
    return traces


def _marker(index: int, is_on_frontier: bool) -> Json:
    """Style a variant's dot. Each time that the colours run out, the symbol changes."""
    lap, colour = divmod(index, len(COLOURS))
    marker = {"symbol": lap % 12, "color": COLOURS[colour]}
    if is_on_frontier:
        return marker | {"size": 12, "line": {"color": GOLD, "width": 2}}
    return marker | {"size": 8, "line": {"color": GOLD, "width": 0}}


def failure_classes(matrix: Matrix, label_width: int = LABEL_WIDTH) -> go.Figure:
    counts = matrix.failure_counts()
    names = labels(matrix.totals, label_width)
    bars = [
        go.Bar(name=label, y=names, x=[count[name] for name in matrix.totals], orientation="h")
        for label, count in zip(labels(counts, width=44), counts.values(), strict=True)
    ]
    height = _FRAME + _height_of_rows(names)
    x_axis = _count_axis(
        "Failed answers", most=max(total.failed for total in matrix.totals.values())
    )
    chart = figure("Failures by mode", bars, x=x_axis, y=_NAMES_DOWN, height=height)
    return with_legend(chart.update_layout(barmode="stack", legend_traceorder="normal"))


def confusion(classes: Classes) -> go.Figure:
    """Draw each variant's confusion matrix or, with too many labels, the pairs that matter most."""
    if len(classes.labels) > MOST_IN_MATRIX:
        return _confused_pairs(classes)
    expected = list(dict.fromkeys(label for label, _ in classes.pairs))
    predicted = [*classes.labels, None]
    columns, angle, heading = _names_across([classes.named(label) for label in predicted])
    rows = labels(expected)
    across = min(len(classes.variants), 1 if angle else 2)
    down = math.ceil(len(classes.variants) / across)
    titles = labels(classes.variants, width=44 // across)

    # Plotly makes room only around the whole chart, so the gaps inside it are worked out here.
    top = 40 + height_of(titles)
    bottom = heading + 40
    gap = bottom + height_of(titles) + 12
    plots = down * _height_of_rows(rows, padding=10) + (down - 1) * gap
    chart = figure("Confusion matrix, in cases", [], x={}, y={}, height=top + plots + bottom)
    chart.set_subplots(
        down,
        across,
        subplot_titles=titles,
        shared_yaxes=True,
        vertical_spacing=gap / plots,
        horizontal_spacing=0.04,
    )
    for index, counts in enumerate(classes.variants.values()):
        heatmap = go.Heatmap(
            x=columns,
            y=rows,
            z=[[counts.count((label, answer)) for answer in predicted] for label in expected],
            texttemplate="%{z}",
            hovertemplate="%{y} taken for %{x}: %{z}<extra></extra>",
            coloraxis="coloraxis",
            xgap=2,
            ygap=2,
        )
        row, column = divmod(index, across)
        chart.add_trace(heatmap, row=row + 1, col=column + 1)
    chart.update_xaxes(_NAMES_ACROSS, tickangle=angle, title_text="Predicted")
    chart.update_yaxes(_NAMES_DOWN)
    chart.update_yaxes(title_text="Expected", col=1)
    chart.update_annotations(font_size=12)
    scale = {"colorscale": [[0, "#eef2f9"], [1, "#2456d6"]], "showscale": False}
    return chart.update_layout(coloraxis=scale, margin={"t": top, "b": bottom})


def _confused_pairs(classes: Classes) -> go.Figure:
    pairs = list(dict.fromkeys([*classes.most_confused(10), *classes.made_worse(5)]))
    names = labels(f"{expected} → {classes.named(predicted)}" for expected, predicted in pairs)
    variants = labels(classes.variants, width=44)
    bars = [
        go.Bar(name=label, y=names, x=[counts.count(pair) for pair in pairs], orientation="h")
        for label, counts in zip(variants, classes.variants.values(), strict=True)
    ]
    chart = figure(
        "Most confused, and made worse",
        bars,
        x=_count_axis("Cases", most=max((max(bar.x, default=0) for bar in bars), default=0)),
        y=_NAMES_DOWN | {"title": {"text": "Expected → predicted"}},
        height=_FRAME + len(pairs) * (12 + max(height_of(names), 8 * len(bars))),
    )
    return with_legend(chart)


CHARTS = {
    "pass_rate": pass_rates,
    "tags": by_tag,
    "cost": cost_against_quality,
    "frontier": frontiers,
    "failures": failure_classes,
}
