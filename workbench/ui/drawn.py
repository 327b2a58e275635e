"""The widgets that the one renderer draws: the matrix, and a case."""

import json
import uuid

import anywidget
from traitlets import Bool, Unicode

from workbench.core.case import Case
from workbench.results.matrix import Matrix
from workbench.results.run import Run
from workbench.results.views.html import TEMPLATES, renderer
from workbench.results.views.matrix_view import columns_view, rows_view, rows_with, thumbnails_view
from workbench.util.gc_pause import gc_paused

_SOURCE = renderer("widget") + "\nexport default { render };\n"


class Grid(anywidget.AnyWidget):
    """Its data is JSON as text, which traitlets need not walk."""

    _esm = _SOURCE
    _css = "".join(
        (TEMPLATES / f"{name}.css").read_text(encoding="utf-8")
        for name in ("theme", "matrix", "controls")
    )

    part = Unicode("matrix").tag(sync=True)
    rows = Unicode("{}").tag(sync=True)
    columns = Unicode("[]").tag(sync=True)
    thumbnails = Unicode("{}").tag(sync=True)
    news = Unicode("").tag(sync=True)  # what changed since `columns` was sent
    query = Unicode("").tag(sync=True)  # from the browser, and answered in `matches`
    matches = Unicode("null").tag(sync=True)
    filtered = Unicode("null").tag(sync=True)  # from the browser: the rows shown, unless all are
    snapshot = Unicode("{}").tag(sync=True)
    snapshot_class = Unicode().tag(sync=True)

    def __init__(self) -> None:
        super().__init__(snapshot_class=f"wb-snapshot-{uuid.uuid4().hex}")
        self._matrix = Matrix(())
        self._cases: list[Case] = []
        self._sent: list[list[str]] = []
        self.observe(lambda _: self._search(), "query")

    @property
    def filtered_ids(self) -> list[str]:
        """Empty unless a filter is on."""
        rows = json.loads(self.filtered) or ()
        return [self._cases[row].id for row in rows if row < len(self._cases)]

    @gc_paused()
    def show(self, run: Run, running: bool) -> None:
        matrix = run._matrix
        cases = list(matrix.cases.values())
        case_ids = list(matrix.cases)
        columns = columns_view(matrix, case_ids, run._gate_notes, run.suite.variants)
        answers = [column["answers"] for column in columns]
        with self.hold_sync():
            if running and cases == self._cases and len(answers) == len(self._sent):
                for column, old in zip(columns, self._sent, strict=True):
                    new = enumerate(column["answers"])
                    column["answers"] = {row: text for row, text in new if text != old[row]}
                self.news = json.dumps(columns)
            else:
                if cases != self._cases:
                    self.rows = json.dumps(rows_view(cases))
                self.columns = json.dumps(columns)
                self.news = ""
                self.thumbnails = json.dumps(thumbnails_view(matrix, case_ids))
            self._matrix = matrix
            self._cases = cases
            self._sent = answers
            self._search()

    def _search(self) -> None:
        self.matches = json.dumps(rows_with(self._matrix, self.query) if self.query else None)


class CaseCard(anywidget.AnyWidget):
    """One that `walks` is the matrix's open case, and sends what the user does with it."""

    _esm = _SOURCE

    part = Unicode("case").tag(sync=True)
    walks = Bool().tag(sync=True)
    data = Unicode("null").tag(sync=True)
