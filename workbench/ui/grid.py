"""The live matrix. Python decides every status and change; the browser only draws them."""

import json
import uuid
from pathlib import Path

import anywidget
from traitlets import List, Unicode

from workbench.core.case import Case, title
from workbench.core.formatting import counted, decimal, dollars, percent
from workbench.core.gc_pause import gc_paused
from workbench.core.values import Json
from workbench.results.matrix import Matrix
from workbench.results.run import Run
from workbench.results.views.html import CHANGE_GLYPHS, GLYPHS, TEMPLATES
from workbench.results.views.text import headline
from workbench.results.views.words import caption

_HERE = Path(__file__).parent
_ANSWERS_UP_TO = 20_000  # squares; above this, an answer is fetched only when its cell is opened
_STATUS_CODES = {status: str(index) for index, status in enumerate(GLYPHS)}
_CHANGE_CODES = {None: " "} | {change: str(index) for index, change in enumerate(CHANGE_GLYPHS)}


class Grid(anywidget.AnyWidget):
    _esm = _HERE / "grid.js"
    _css = "".join(
        file.read_text(encoding="utf-8")
        for file in (TEMPLATES / "theme.css", TEMPLATES / "controls.css", _HERE / "workbench.css")
    )

    # JSON as text, which traitlets need not walk. `news` is what changed since `columns` was sent.
    rows = Unicode("{}").tag(sync=True)
    columns = Unicode("{}").tag(sync=True)
    news = Unicode("").tag(sync=True)
    selected = List(Unicode()).tag(sync=True)  # a variant and a case id
    glyphs = Unicode(json.dumps([list(GLYPHS.items()), list(CHANGE_GLYPHS.items())])).tag(sync=True)
    snapshot_class = Unicode().tag(sync=True)

    def __init__(self) -> None:
        super().__init__(snapshot_class=f"wb-snapshot-{uuid.uuid4().hex}")
        self._cases: list[Case] = []
        self._captions: list[list[str]] = []

    @gc_paused()
    def show(self, run: Run, running: bool) -> None:
        matrix = run.grid
        cases = list(matrix.cases.values())
        columns = [_column(matrix, name) for name in matrix.squares]
        state = {"headline": [headline(matrix), str(run.lead or "")], "columns": columns}
        captions = [column["captions"] for column in columns]
        with self.hold_sync():
            if running and cases == self._cases and len(captions) == len(self._captions):
                for column, old in zip(columns, self._captions, strict=True):
                    new = enumerate(column["captions"])
                    column["captions"] = {row: text for row, text in new if text != old[row]}
                self.news = json.dumps(state)
            else:
                if cases != self._cases:
                    ids, tags = [case.id for case in cases], [case.tags for case in cases]
                    labels = [title(case)[:200] for case in cases]
                    self.rows = json.dumps({"ids": ids, "labels": labels, "tags": tags})
                self.columns, self.news = json.dumps(state), ""
        self._cases, self._captions = cases, captions


def _column(matrix: Matrix, name: str) -> Json:
    changes = matrix.against_baseline[name]
    squares, totals = matrix.squares[name].values(), matrix.totals[name]
    with_answers = len(matrix.cases) * len(matrix.squares) <= _ANSWERS_UP_TO
    is_baseline = name == matrix.baseline
    regressed, fixed = (len(matrix.changed(name, kind)) for kind in ("regressed", "fixed"))
    graded = totals.passed + totals.failed
    cost = "" if totals.cost is None else f" · {dollars(totals.cost)}"
    return {
        "name": name,
        "winner": name == matrix.winner,
        "baseline": is_baseline,
        "rate": percent(totals.pass_rate),
        "share": totals.pass_rate or 0,
        "facts": [
            f"{totals.passed:,} of {graded:,} · {counted(totals.errors, 'error')}",
            f"score {decimal(totals.mean_score)}{cost}",
            "" if is_baseline else f"▼ {regressed:,} · ▲ {fixed:,}",
        ],
        "statuses": "".join([_STATUS_CODES[square.status] for square in squares]),
        "changes": "".join([_CHANGE_CODES[changes.get(case_id)] for case_id in matrix.cases]),
        "classes": _failure_classes(matrix, name),
        "captions": [caption(square, with_answers) for square in squares],
    }


def _failure_classes(matrix: Matrix, name: str) -> dict[str, list[int]]:
    """The rows that have each class of failure."""
    rows: dict[str, list[int]] = {}
    for row, square in enumerate(matrix.squares[name].values()):
        if square.status != "pass" and (kind := matrix.failure_class(square.typical)):
            rows.setdefault(kind, []).append(row)
    return rows
