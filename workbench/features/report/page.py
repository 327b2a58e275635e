"""An executed notebook as one HTML page with no code, which loads nothing from the network."""

import html
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from latex2mathml.converter import convert
from nbconvert.filters.ansi import strip_ansi
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode

from workbench.features.report.kernel import PLOTLY
from workbench.results.views.html import render
from workbench.util.values import Json

HIDDEN_TAG = "no-report"  # a cell with this tag is left out
_WIDGET = "application/vnd.jupyter.widget-view+json"
_IMAGES = ("image/svg+xml", "image/png", "image/jpeg")
_KINDS = (PLOTLY, "text/html", *_IMAGES, "text/markdown", "text/latex")
_NEWS = "<!--news-->"  # where a run's own page leaves room for them


class Block(NamedTuple):
    kind: str
    content: Any


class News(NamedTuple):
    """Since the last report."""

    alerts: list[str]
    changes: list[str]


def page_html(
    notebook: NotebookNode, folder: Path, title: str, subtitle: str, verdict: str, news: News
) -> str:
    """The HTML of the gate's `verdict` comes first, unless the notebook begins with that itself."""
    blocks = [block for cell in notebook.cells for block in _blocks(cell, folder)]
    first = next((block.content for block in blocks[:1] if block.kind == "text/html"), "")
    if _NEWS not in first or (verdict and "data-verdict" not in first):
        blocks.insert(0, Block("text/html", verdict or _NEWS))
    said = render("features/report/news.html", news=news)
    blocks[0] = blocks[0]._replace(content=blocks[0].content.replace(_NEWS, said, 1))
    plotly = ""
    if any(block.kind == PLOTLY for block in blocks):
        from plotly.offline import get_plotlyjs

        plotly = get_plotlyjs()
    return render(
        "features/report/page.html", title=title, subtitle=subtitle, blocks=blocks, plotly=plotly
    )


def _blocks(cell: NotebookNode, folder: Path) -> Iterator[Block]:
    if HIDDEN_TAG in cell.metadata.get("tags", ()):
        return
    if cell.cell_type == "markdown":
        yield _markdown(cell.source, cell.get("attachments", {}), folder)
    for output in cell.get("outputs", ()):
        data = output.get("data", {})
        kind = next((kind for kind in _KINDS if kind in data), None)
        if kind in ("text/markdown", "text/latex"):
            yield _markdown(data[kind], {}, folder)
        elif kind is not None:
            yield Block(kind, data[kind])
        elif _WIDGET in data:
            name = re.split(r"\W", data.get("text/plain", ""))[0]
            yield Block(
                "text/plain", f"(A live {name} widget is left out here: it needs a kernel.)"
            )
        elif text := output.text if output.get("name") == "stdout" else data.get("text/plain"):
            yield Block("text/plain", strip_ansi(text))  # type: ignore[no-untyped-call]


class _Renderer(IPythonRenderer):
    """With formulas as MathML, which a browser draws with no script."""

    def inline_math(self, body: str) -> str:
        return _mathml(body, "inline")

    def block_math(self, body: str) -> str:
        return _mathml(body, "block")

    def latex_environment(self, name: str, body: str) -> str:
        return _mathml(f"\\begin{{{name}}}{body}\\end{{{name}}}", "block")


def _mathml(tex: str, display: str) -> str:
    try:
        return convert(tex, display=display)
    except Exception:  # it has no one kind of error for what it cannot read
        return f"<code>{html.escape(tex)}</code>"


def _markdown(source: str, attachments: Json, folder: Path) -> Block:
    options: Json = {"exclude_anchor_links": True, "embed_images": True, "path": str(folder)}
    renderer = _Renderer(escape=False, attachments=attachments, **options)
    return Block("text/html", MarkdownWithMath(renderer=renderer).render(source))
