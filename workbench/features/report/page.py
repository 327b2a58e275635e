"""An executed notebook as one HTML page with no code, which loads nothing from the network."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from nbconvert.filters.ansi import strip_ansi
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode

from workbench.core.values import Json
from workbench.results.views.html import render

HIDDEN_TAG = "no-report"  # a cell with this tag is left out
_PLOTLY = "application/vnd.plotly.v1+json"
_KINDS = (_PLOTLY, "text/html", "image/svg+xml", "image/png", "image/jpeg", "text/markdown")


class Block(NamedTuple):
    kind: str
    content: Any


def page_html(notebook: NotebookNode, title: str, subtitle: str, opening: str = "") -> str:
    """`opening` is HTML that comes before the notebook's own output."""
    blocks = [Block("text/html", opening)] if opening else []
    blocks += [block for cell in notebook.cells for block in _blocks(cell)]
    plotly = ""
    if any(block.kind == _PLOTLY for block in blocks):
        from plotly.offline import get_plotlyjs

        plotly = get_plotlyjs()
    return render(
        "features/report/page.html", title=title, subtitle=subtitle, blocks=blocks, plotly=plotly
    )


def _blocks(cell: NotebookNode) -> Iterator[Block]:
    if HIDDEN_TAG in cell.metadata.get("tags", ()):
        return
    if cell.cell_type == "markdown":
        yield _markdown(cell.source, cell.get("attachments", {}))
    for output in cell.get("outputs", ()):
        data = output.get("data", {})
        kind = next((kind for kind in _KINDS if kind in data), None)
        if kind == "text/markdown":
            yield _markdown(data[kind], {})
        elif kind is not None:
            yield Block(kind, data[kind])
        elif "application/vnd.jupyter.widget-view+json" in data:
            continue
        elif text := output.text if output.get("name") == "stdout" else data.get("text/plain"):
            yield Block("text/plain", strip_ansi(text))  # type: ignore[no-untyped-call]


def _markdown(source: str, attachments: Json) -> Block:
    renderer = IPythonRenderer(escape=False, exclude_anchor_links=True, attachments=attachments)
    return Block("text/html", MarkdownWithMath(renderer=renderer).render(source))
