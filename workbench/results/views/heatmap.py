"""A run as a page that needs no kernel. Where scripts do not run, a plain table stands in."""

import uuid
from collections.abc import Collection
from itertools import islice

from workbench.core.cell import attachments_of
from workbench.results.figures.figures import Figures
from workbench.results.matrix import Matrix
from workbench.results.regressions import GateNotes, breaks
from workbench.results.views.case_view import BRIEF, case_view
from workbench.results.views.html import LONGEST_TEXT, bundle, render, sheets_html
from workbench.results.views.matrix_view import (
    LONGEST_PREVIEW,
    columns_view,
    previews_view,
    rows_view,
)
from workbench.results.views.pictures import file_view, small_file_view
from workbench.suite.suite import Suite, recorded_fields
from workbench.util.values import Json, to_json

_CASE_BYTES = 8_000_000  # for the views of all cases together
_FILE_BYTES = 4_000_000  # for attachments at full size
_MOST_WITH_FILES = 500  # rows
_TEXT_LIMITS = (LONGEST_TEXT, 4000, 1500, 700, 300)  # characters; tried in turn, before BRIEF
_MOST_WITH_LONG_PREVIEWS = 4000  # results
_SHORT_PREVIEW = 36  # characters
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

    outputs = recorded_fields(suite)
    is_large = len(rows) * len(matrix.case_results) > _MOST_WITH_LONG_PREVIEWS
    longest_preview = _SHORT_PREVIEW if is_large else LONGEST_PREVIEW
    view = {
        "rows": rows_view([matrix.cases[case_id] for case_id in rows], outputs),
        "columns": columns_view(matrix, rows, gate_notes, variants=suite.variants),
        "previews": previews_view(matrix, rows, longest_preview),
    }
    script = ""
    clickable_rows = []
    if scripts:
        cases = _cases_json(matrix, rows, outputs)
        files = _script_json(_files(matrix, rows))
        data = f"[{_script_json(view)}, () => ({{cases: {cases}, files: {files}}})]"
        script = f"{bundle('page.js')}\nconst data = {data};"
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
        style=bundle("page.css") if scripts else "",
        element_id=f"wb-{uuid.uuid4().hex}",
        **texts,
    )


def _script_json(data: object) -> str:
    """Give JSON that cannot end the script element that it is in."""
    return to_json(data).replace("<", "\\u003c")


def _files(matrix: Matrix, rows: list[str]) -> dict[str, list[Json]]:
    """Give the rows' attachments: at full size while there is room, and then as thumbnails."""
    by_case = {}
    room = _FILE_BYTES
    for case_id in rows[:_MOST_WITH_FILES]:
        cells = (column[case_id].typical for column in matrix.case_results.values())
        describe = file_view if room > 0 else small_file_view
        if views := [describe(file) for file in attachments_of(cells)]:
            by_case[case_id] = views
            room -= sum(len(page) for view in views for page in view["pages"])
    return by_case


def _cases_json(matrix: Matrix, rows: list[str], outputs: Collection[str]) -> str:
    """Give each row's case view, with its texts cut as short as the page's size needs."""
    for longest in _TEXT_LIMITS:
        views = _views_that_fit(matrix, rows, longest, outputs=outputs)
        if views is not None:
            return f"[{','.join(views)}]"
    brief_views = [
        _script_json(case_view(matrix, case_id, BRIEF, outputs=outputs)) for case_id in rows
    ]
    return f"[{','.join(brief_views)}]"


def _views_that_fit(
    matrix: Matrix, rows: list[str], longest: int, outputs: Collection[str]
) -> list[str] | None:
    """Give each row's case view as JSON, or None if they take too much room.

    It gives up early once the views so far are over their share by a tenth of all the room.
    """
    views = []
    size = 0
    for case_id in rows:
        view = _script_json(case_view(matrix, case_id, longest, outputs=outputs))
        views.append(view)
        size += len(view.encode(errors="replace"))
        share_done = len(views) / len(rows)
        if size > _CASE_BYTES or size > _CASE_BYTES * (0.1 + share_done):
            return None
    return views
