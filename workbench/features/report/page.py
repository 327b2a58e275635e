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
_KINDS = (PLOTLY, "text/html", *_IMAGES, "text/markdown", "text/latex")  # the best first
_NEWS = "<!--news-->"  # where a run's own page leaves room for the news


class Block(NamedTuple):
    """One section of the page: a Markdown cell, or an output of a code cell."""

    kind: str  # a MIME type
    content: Any


class News(NamedTuple):
    """The alerts and the changes since the last report."""

    alerts: list[str]
    changes: list[str]
    html: str = ""  # both, as the page shows them

    def to_dict(self) -> Json:
        return {"alerts": self.alerts, "changes": self.changes}


def page_html(
    notebook: NotebookNode,
    folder: Path,
    *,
    title: str,
    subtitle: str,
    verdict: str,
    news: News,
    coverage: str = "",
) -> str:
    """Make the page. It opens with the `verdict`'s HTML, unless the notebook does that itself."""
    blocks = [block for cell in notebook.cells for block in _blocks(cell, folder)]
    if not _has_own_opening(blocks, needs_verdict=bool(verdict)):
        blocks.insert(0, Block("text/html", verdict or _NEWS))
    blocks[0] = Block("text/html", blocks[0].content.replace(_NEWS, news.html, 1))
    if coverage:
        blocks.append(Block("text/html", coverage))
    plotly = ""
    if any(block.kind == PLOTLY for block in blocks):
        from plotly.offline import get_plotlyjs

        plotly = get_plotlyjs()
    return render(
        "features/report/page.html", title=title, subtitle=subtitle, blocks=blocks, plotly=plotly
    )


def _has_own_opening(blocks: list[Block], *, needs_verdict: bool) -> bool:
    """Tell whether the first block has room for the news, and the verdict if one is needed."""
    if not blocks or blocks[0].kind != "text/html":
        return False
    content = blocks[0].content
    if needs_verdict and "data-verdict" not in content:
        return False
    return _NEWS in content


def _blocks(cell: NotebookNode, folder: Path) -> Iterator[Block]:
    if HIDDEN_TAG in cell.metadata.get("tags", ()):
        return
    if cell.cell_type == "markdown":
        yield _markdown(cell.source, cell.get("attachments", {}), folder)
    for output in cell.get("outputs", ()):
        if block := _output_block(output, folder):
            yield block


def _output_block(output: NotebookNode, folder: Path) -> Block | None:
    """Choose the richest form of an output that a page can show, if it has any."""
    data = output.get("data", {})
    kind = next((kind for kind in _KINDS if kind in data), None)
    if kind in ("text/markdown", "text/latex"):
        return _markdown(data[kind], {}, folder)
    if kind is not None:
        return Block(kind, data[kind])
    text = data.get("text/plain", "")
    if _WIDGET in data:
        name = re.split(r"\W", text)[0]  # "IntSlider", of "IntSlider(value=0)"
        return Block("text/plain", f"(A live {name} widget is left out here: it needs a kernel.)")
    if output.get("name") == "stdout":
        text = output.text
    if not text:
        return None
    return Block("text/plain", strip_ansi(text))  # type: ignore[no-untyped-call]


class _Renderer(IPythonRenderer):
    """Renders Markdown with formulas as MathML, which a browser draws with no script."""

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
