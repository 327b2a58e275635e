"""A run as static HTML. It needs no kernel, and only its filters and cell details need scripts."""

import uuid

from workbench.core.values import as_text, shorten, to_json
from workbench.results.breaks import Remarks, breaks
from workbench.results.matrix import Matrix
from workbench.results.views.html import render

_DETAIL_BYTES = 8_000_000


def heatmap_html(
    matrix: Matrix, remarks: Remarks | None, most_squares: int, scripts: bool, **texts: object
) -> str:
    found = breaks(matrix, remarks)
    broken = {item.cell.case.id for item in found}
    rows = sorted(matrix.cases, key=lambda case_id: case_id not in broken)
    rows = rows[: max(len(broken), most_squares // len(matrix.squares))]
    return render(
        "results.html",
        matrix=matrix,
        remarks=remarks,
        rows=rows,
        breaks=found,
        details=_details(matrix, rows) if scripts else None,
        element_id=f"wb-{uuid.uuid4().hex}",
        **texts,
    )


def _details(matrix: Matrix, rows: list[str]) -> str:
    """The texts behind each square, as JSON for a script, cut as short as the page's size needs."""

    def row(case_id: str, longest: int) -> list[str]:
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
