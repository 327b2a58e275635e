"""A run as a page that needs no kernel. Where scripts do not run, a plain table stands in."""

import uuid
from itertools import islice

from workbench.results.figures.figures import Figures
from workbench.results.matrix import Matrix
from workbench.results.regressions import GateNotes, breaks
from workbench.results.views.case_view import BRIEF, case_view
from workbench.results.views.html import LONGEST_TEXT, render, renderer, sheets_html
from workbench.results.views.matrix_view import columns_view, rows_view, thumbnails_view
from workbench.suite.suite import Suite
from workbench.util.values import to_json

_CASE_BYTES = 8_000_000
_FOR_BREAKS = 2  # times the usual number of rows, where that many have a regression


def heatmap_html(
    figures: Figures,
    suite: Suite,
    gate_notes: GateNotes | None,
    most_squares: int,
    scripts: bool,
    **texts: object,
) -> str:
    matrix = figures.matrix
    found = breaks(matrix, gate_notes)
    broken = dict.fromkeys(item.cell.case.id for item in found)
    fit = max(most_squares // len(matrix.case_results), 1)
    kept = {*islice(broken, _FOR_BREAKS * fit)}
    rows = sorted(matrix.cases, key=lambda case_id: case_id not in kept)[: max(len(kept), fit)]
    view = rows_view([matrix.cases[case_id] for case_id in rows])
    view |= {
        "columns": columns_view(matrix, rows, gate_notes, suite.variants),
        "thumbnails": thumbnails_view(matrix, rows),
    }
    return render(
        "results.html",
        matrix=matrix,
        suite=suite,
        gate_notes=gate_notes,
        view=view,
        breaks=found,
        has_every_break=len(kept) == len(broken),
        sheets=sheets_html(figures, rows if scripts else ()),
        script=scripts
        and f"{renderer('page')}\nconst data = [{_safe(view)}, () => {_cases(matrix, rows)}];",
        element_id=f"wb-{uuid.uuid4().hex}",
        **texts,
    )


def _safe(data: object) -> str:
    return to_json(data).replace("<", "\\u003c")


def _cases(matrix: Matrix, rows: list[str]) -> str:
    """Each row's case view, with its texts cut as short as the page's size needs."""
    for longest in (LONGEST_TEXT, 4000, 1500, 700, 300, BRIEF):
        texts, room = [], _CASE_BYTES
        for case_id in rows:
            texts.append(_safe(case_view(matrix, case_id, longest)))
            room -= len(texts[-1].encode(errors="replace"))
            is_hopeless = _CASE_BYTES - room > _CASE_BYTES * (0.1 + len(texts) / len(rows))
            if (room < 0 or is_hopeless) and longest > BRIEF:
                break
        else:
            break
    return f"[{','.join(texts)}]"
