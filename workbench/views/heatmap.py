"""A run as static HTML. It needs no kernel, and only its filters and cell details need scripts."""

from __future__ import annotations

import uuid
from typing import Any

from workbench.analysis.results import Results
from workbench.core.values import as_text, shorten, to_json
from workbench.views.breaks import breaks
from workbench.views.html import render

MOST_SQUARES = 20_000
MOST_EXPLAINED = 50  # breaks shown with both outputs
_DETAIL_BYTES = 8_000_000


def heatmap_html(results: Results, most_squares: int = MOST_SQUARES, scripts: bool = True) -> str:
    found = breaks(results)
    broken = {item.cell.case.id for item in found}
    rows = sorted(results.matrix.cases, key=lambda case_id: case_id not in broken)
    rows = rows[: max(len(broken), most_squares // len(results.suite.variants))]
    return render(
        "results.html",
        results=results,
        rows=rows,
        breaks=found[:MOST_EXPLAINED],
        more_breaks=len(found[MOST_EXPLAINED:]),
        details=_details(results, rows) if scripts else None,
        element_id=f"wb-{uuid.uuid4().hex}",
    )


def _details(results: Results, rows: list[str]) -> str:
    """The texts behind each square, as JSON for a script, cut as short as the page's size needs."""
    matrix = results.matrix

    def row(case_id: str, longest: int) -> list[Any]:
        case, cells = matrix.cases[case_id], (c[case_id].typical for c in matrix.squares.values())
        texts = [case.input, as_text(case.expected), ", ".join(case.tags)]
        for cell in cells:
            texts += [cell.reply.shown if cell.reply else "", cell.reason]
            texts.append(cell.reply.thinking if cell.reply else "")
        return [shorten(text, longest) for text in texts]

    for longest in (20_000, 4000, 1500, 700, 300, 100):
        text = to_json([row(case_id, longest) for case_id in rows]).replace("<", "\\u003c")
        if len(text.encode(errors="replace")) <= _DETAIL_BYTES:
            break
    return text


def verdict_html(results: Results) -> str:
    """The gate's verdict and the breaks behind it, without the matrix."""
    found = breaks(results)
    return render(
        "opening.html",
        decision=results.decision,
        blame=results.blame,
        breaks=found[:MOST_EXPLAINED],
        more_breaks=len(found[MOST_EXPLAINED:]),
    )
