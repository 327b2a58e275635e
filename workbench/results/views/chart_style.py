"""What all charts share: a plotly template, and labels that are whole and are plain text."""

import html
import os
import re
from collections.abc import Iterable

from plotly import graph_objects as go
from rich.cells import cell_len, chop_cells

from workbench.util.notebook import headless
from workbench.util.values import Json

INK = "#6f778a"  # which reads on a light or a dark page
LINE = "rgba(128,134,150,.18)"
BLUE = "#4c7fe8"
GOLD = "#e3ae1c"
COLOURS = (BLUE, "#e6807a", "#3fae7a", "#9674e8", "#e8963a", "#35aec2", "#d670b0", "#8a93a6")
LINE_HEIGHT = 16  # pixels
CHARACTER_WIDTH = 7
LABEL_WIDTH = 28  # characters
_CLEAR = "rgba(0,0,0,0)"
_BREAK = "<br>"
_WORD = re.compile(r"[^\s_/,=-]*[\s_/,=-]+|[^\s_/,=-]+")  # a line may end after any of those

_AXIS = {
    "gridcolor": LINE,
    "zeroline": False,
    "automargin": True,
    "ticklabelstandoff": 4,
    "title": {"font": {"size": 12}, "standoff": 8},
}
# `font` has the only colour of text, so that a page can set it for its theme.
TEMPLATE = {
    "layout": {
        "font": {"color": INK, "size": 12, "family": "Inter, system-ui, sans-serif"},
        "title": {
            "x": 0,
            "y": 1,
            "yanchor": "top",
            "pad": {"t": 8},
            "font": {"size": 13, "weight": 600},
        },
        "margin": {"l": 10, "r": 15, "t": 36, "b": 10},
        "paper_bgcolor": _CLEAR,
        "plot_bgcolor": _CLEAR,
        "colorway": COLOURS,
        "bargap": 0.35,
        "barcornerradius": 3,
        "hoverlabel": {"namelength": -1},
        "legend": {
            "x": 0,
            "y": 0,
            "yref": "container",
            "yanchor": "bottom",
            "tracegroupgap": 0,
        },
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}


class Chart(go.Figure):  # type: ignore[misc]
    """A plotly figure that also leaves HTML when plain papermill runs the notebook.

    That is because nbconvert cannot draw plotly's own form.
    """

    def _ipython_display_(self) -> None:
        is_converted = headless() and not os.environ.get("PLOTLY_RENDERER")
        self.show(renderer="plotly_mimetype+notebook" if is_converted else None)


def figure(title: str, traces: object, x: Json, y: Json, height: int = 250) -> go.Figure:
    """Make a chart in the common style. `x` and `y` are the settings of its axes."""
    layout = {
        "template": TEMPLATE,
        "title": {"text": title},
        "height": height,
        "xaxis": x,
        "yaxis": y,
    }
    return Chart(traces, layout)


def with_legend(chart: go.Figure) -> go.Figure:
    """Show the legend under a chart, which grows to make room for it."""
    names = [trace.name for trace in chart.data if trace.showlegend is not False]
    room = sum(height_of([name]) + 4 for name in names) + 12
    return chart.update_layout(showlegend=True, height=chart.layout.height + room)


def labels(texts: Iterable[str], width: int = LABEL_WIDTH) -> list[str]:
    """Wrap and escape texts, so that plotly shows all of each, and not as markup or a formula.

    >>> labels(["card_not_working", "<b>$1"], width=10)
    ['card_not_<br>working', '&lt;b&gt;&#36;1']
    """
    return [_BREAK.join(map(_escaped, _lines(_in_words(text), width))) for text in texts]


def height_of(wrapped: Iterable[str]) -> int:
    """Give the height in pixels of the tallest of these labels."""
    return LINE_HEIGHT * max((label.count(_BREAK) + 1 for label in wrapped), default=1)


def _in_words(name: str) -> str:
    """Name a sweep's column as in "v1 · openai:gpt-5 · temperature 0". Other names stay."""
    prompt, _, axes = name.partition("@")
    if not re.match(r"[\w.]+=", axes):
        return name
    settings = [axis.removeprefix("model=").replace("=", " ", 1) for axis in axes.split(",")]
    return " · ".join([prompt, *settings])


def _lines(text: str, width: int) -> list[str]:
    lines = [""]
    for word in _WORD.findall(text):
        for piece in chop_cells(word, width):
            if lines[-1] and cell_len(lines[-1] + piece.rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return lines


def _escaped(text: str) -> str:
    return html.escape(text, quote=False).replace("$", "&#36;")
