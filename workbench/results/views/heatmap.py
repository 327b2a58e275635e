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

_CASE_BYTES = 8_000_000  # for the views of all cases together
_TEXT_LIMITS = (LONGEST_TEXT, 4000, 1500, 700, 300)  # characters; tried in turn, before BRIEF
_FOR_BREAKS = 2  # times the usual number of rows, where that many have a regression


def heatmap_html(
    figures: Figures,
    suite: Suite,
    gate_notes: GateNotes | None,
    most_results: int,
    scripts: bool,
    **texts: object,
) -> str:
    """Render a run's page. `texts` go to the template as they are.

    If the matrix has over `most_results` case results, rows are left out, regressions last.
    """
    matrix = figures.matrix
    all_breaks = breaks(matrix, gate_notes)
    broken_cases = dict.fromkeys(item.cell.case.id for item in all_breaks)
    usual_rows = max(most_results // len(matrix.case_results), 1)
    shown_broken = set(islice(broken_cases, _FOR_BREAKS * usual_rows))
    broken_first = sorted(matrix.cases, key=lambda case_id: case_id not in shown_broken)
    rows = broken_first[: max(len(shown_broken), usual_rows)]

    view = rows_view([matrix.cases[case_id] for case_id in rows])
    view["columns"] = columns_view(matrix, rows, gate_notes, variants=suite.variants)
    view["thumbnails"] = thumbnails_view(matrix, rows)
    script = ""
    clickable_rows = []
    if scripts:
        data = f"[{_script_json(view)}, () => {_cases_json(matrix, rows)}]"
        script = f"{renderer('page')}\nconst data = {data};"
        clickable_rows = rows
    return render(
        "results.html",
        matrix=matrix,
        suite=suite,
        gate_notes=gate_notes,
        view=view,
        breaks=all_breaks,
        has_every_break=len(shown_broken) == len(broken_cases),
        sheets=sheets_html(figures, clickable_rows),
        script=script,
        element_id=f"wb-{uuid.uuid4().hex}",
        **texts,
    )


def _script_json(data: object) -> str:
    """Give JSON that cannot end the script element that it is in."""
    return to_json(data).replace("<", "\\u003c")


def _cases_json(matrix: Matrix, rows: list[str]) -> str:
    """Give each row's case view, with its texts cut as short as the page's size needs."""
    for longest in _TEXT_LIMITS:
        views = _views_that_fit(matrix, rows, longest)
        if views is not None:
            return f"[{','.join(views)}]"
    brief_views = [_script_json(case_view(matrix, case_id, BRIEF)) for case_id in rows]
    return f"[{','.join(brief_views)}]"


def _views_that_fit(matrix: Matrix, rows: list[str], longest: int) -> list[str] | None:
    """Give each row's case view as JSON, or None if they take too much room.

    It gives up early once the views so far are over their share by a tenth of all the room.
    """
    views = []
    size = 0
    for case_id in rows:
        view = _script_json(case_view(matrix, case_id, longest))
        views.append(view)
        size += len(view.encode(errors="replace"))
        share_done = len(views) / len(rows)
        if size > _CASE_BYTES or size > _CASE_BYTES * (0.1 + share_done):
            return None
    return views
