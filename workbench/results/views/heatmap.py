"""A run as static HTML. It needs no kernel, and only its filters and cell details need scripts."""

import uuid

from workbench.core.attachments import Attachment
from workbench.core.values import as_text, shorten, to_json
from workbench.results.breaks import Remarks, breaks
from workbench.results.figures.figures import Figures
from workbench.results.matrix import Matrix
from workbench.results.views.conversation import files_of, parting
from workbench.results.views.html import render, sheets_html

_MOST_WITH_THUMBNAILS = 500  # rows
_SHORTEST = 100  # characters of a text; at this, conversations are left out
_DETAIL_BYTES = 8_000_000


def heatmap_html(
    figures: Figures, remarks: Remarks | None, most_squares: int, scripts: bool, **texts: object
) -> str:
    matrix = figures.matrix
    found = breaks(matrix, remarks)
    broken = {item.cell.case.id for item in found}
    rows = sorted(matrix.cases, key=lambda case_id: case_id not in broken)
    rows = rows[: max(len(broken), most_squares // len(matrix.squares))]
    return render(
        "results.html",
        matrix=matrix,
        remarks=remarks,
        rows=rows,
        files=_files(matrix, rows[:_MOST_WITH_THUMBNAILS]),
        breaks=found,
        sheets=sheets_html(figures, rows if scripts else ()),
        details=_details(matrix, rows) if scripts else None,
        element_id=f"wb-{uuid.uuid4().hex}",
        **texts,
    )


def _files(matrix: Matrix, rows: list[str]) -> dict[str, list[Attachment]]:
    columns = matrix.squares.values()
    found = {case_id: files_of(column[case_id].typical for column in columns) for case_id in rows}
    return {case_id: files for case_id, files in found.items() if files}


def _details(matrix: Matrix, rows: list[str]) -> str:
    """The texts behind each square, as JSON for a script, cut as short as the page's size needs."""

    def row(case_id: str, longest: int) -> list[str]:
        case, cells = matrix.cases[case_id], (c[case_id].typical for c in matrix.squares.values())
        texts = [
            shorten(t, longest) for t in (case.input, as_text(case.expected), ", ".join(case.tags))
        ]
        before = matrix.squares[matrix.baseline][case_id].typical.transcript
        for cell in cells:
            output, thinking = (cell.reply.shown, cell.reply.thinking) if cell.reply else ("", "")
            texts += [shorten(text, longest) for text in (output, cell.reason, thinking)]
            talk = cell.transcript if longest > _SHORTEST else None
            talk = talk if talk and talk.has_more else None
            parts = parting(before, talk)[1]
            marks = [
                m for m in cell.marks if m.kind == "fields" and m.details and longest > _SHORTEST
            ]
            more = {"transcript": talk, "marks": marks, "parts": parts, "longest": longest}
            texts.append(render("talk.html", **more) if talk or marks else "")
        return texts

    for longest in (20_000, 4000, 1500, 700, 300, _SHORTEST):
        texts, room = [], _DETAIL_BYTES
        for case_id in rows:
            texts.append(to_json(row(case_id, longest)).replace("<", "\\u003c"))
            if (
                room := room - len(texts[-1].encode(errors="replace")) - 1
            ) < 0 and longest > _SHORTEST:
                break
        else:
            break
    return f"[{','.join(texts)}]"
