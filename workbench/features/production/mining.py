"""Turning production's failures into cases."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.core.errors import InputError, Place
from workbench.core.variant import RecordedVariant
from workbench.features.production.candidates import Candidate, candidates, table_entries
from workbench.features.production.log import Log
from workbench.files.encodings import doubts, noting_encodings
from workbench.files.export import export_form, unguarded
from workbench.files.log import LogReader
from workbench.files.tables import read_rows
from workbench.results.dataframes import cells as frames
from workbench.suite.edits import Edits
from workbench.suite.graders import graders_for
from workbench.suite.saving import save_edits
from workbench.suite.suite import Suite, SuiteLike, as_suite, load
from workbench.util.notebook import headless
from workbench.util.values import NO, YES, Json, as_text, fold, is_blank, quote

if TYPE_CHECKING:
    from ipywidgets import Widget
    from pandas import DataFrame

_SHEET = ("id", "source", "why", "output", "expected", "confirm")
_FIELD = "case."  # before the name of a case's field that is also one of those
DRAFTED = "model-labelled"  # the source and the tag of cases that a model wrote


def mine(
    suite: SuiteLike, log: object, *, columns: Mapping[str, str] | None = None, below: float = 7
) -> Mined:
    """Find the entries with negative feedback, or a judge score under `below`, in a log or table.

    `columns` maps a table's names to `input`, `output`, `feedback` and `score`. In JupyterLab the
    result shows as a form. Nothing joins the suite until it is confirmed.
    """
    suite = as_suite(suite)
    source: Any = log.path if isinstance(log, Log) else log
    is_file = isinstance(source, str | Path)
    reader = _log_in(Path(source)) if is_file and not columns else None
    with noting_encodings() as decodings:
        found = candidates(reader or table_entries(source, columns or {}), suite, below)
    warnings = reader.warnings if reader else doubts(decodings)
    return Mined(suite, found, Path(source).name if is_file else "table", warnings)


def _log_in(path: Path) -> LogReader | None:
    reader = LogReader(path)
    is_log = path.suffix in (".jsonl", ".log") or (path.suffix == ".json" and reader.has_updates)
    return reader if is_log else None


class Mined:
    """Cases from a log or a model, waiting to be confirmed. In JupyterLab it shows as a form.

    `warnings` names unreadable lines. It is not `complete` if errors or a stop left it short.
    """

    def __init__(
        self,
        suite: Suite,
        found: Sequence[Candidate],
        source: str,
        warnings: list[str],
        complete: bool = True,
    ) -> None:
        self.complete = complete
        self.suite, self._source, self.warnings = suite, source, warnings
        self._waiting = {candidate.id: candidate for candidate in found}
        self._done: list[tuple[Candidate, bool]] = []  # each with whether it was confirmed

    @property
    def candidates(self) -> DataFrame:
        """What has been neither confirmed nor skipped, with personal details masked."""
        return frames.frame(
            self.rows(), None if self._waiting else ["id", "why", "input", "output"]
        )

    def confirm(self, candidate: str, expected: str | None = None, **fields: str) -> None:
        """Add a candidate to the suite's files. `fields` replace its inputs."""
        if candidate not in self._waiting:
            raise InputError(f"there is no candidate {candidate!r}. See .candidates.")
        waiting = self._waiting[candidate]
        inputs = waiting.fields | fields | _as_recorded(self.suite, waiting.output)
        expected = waiting.expected if expected is None else expected
        case = _case(candidate, inputs, expected, self._source)
        self.suite = load(add_cases(self._on_disk(), [case]))
        self._done.append((self._waiting.pop(candidate), True))

    def skip(self, candidate: str) -> None:
        """Set a candidate aside. Mining the log again brings it back."""
        if candidate in self._waiting:
            self._done.append((self._waiting.pop(candidate), False))

    def undo(self) -> str:
        """Take back the last confirmation or skip, and return that candidate's id."""
        if not self._done:
            raise InputError("there is nothing to undo.")
        candidate, was_confirmed = self._done[-1]
        if was_confirmed:
            save_edits(self._on_disk(), Edits(removed=frozenset([candidate.id])))
            self.suite = self._on_disk()
        self._done.pop()
        self._waiting = {candidate.id: candidate} | self._waiting
        return candidate.id

    def _on_disk(self) -> Suite:
        return load(self.suite.path) if self.suite.path else self.suite

    def export_sheet(self, path: str | Path) -> None:
        """Write the candidates as CSV or XLSX, with `expected` and `confirm` to fill in."""
        blanks = {"confirm": None, "source": self._source}
        export_form(
            [row | {"expected": row.get("expected")} | blanks for row in self.rows()], Path(path)
        )

    @cached_property
    def widget(self) -> Widget:
        """The ipywidget."""
        from workbench.features.production.form import mining_form

        return mining_form(
            lambda: next(iter(self._waiting.values()), None),
            self.confirm,
            self.skip,
            self.undo,
            self.__repr__,
        )

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display(self.candidates if headless() else self.widget)  # type: ignore[no-untyped-call]

    def __repr__(self) -> str:
        what = "Drafted cases" if self._source == DRAFTED else f"Candidates from {self._source}"
        return "\n".join([f"{what}: {len(self._waiting):,}", *self.warnings])

    def rows(self) -> list[Json]:
        found = self._waiting.values()
        columns = {n: _FIELD * (fold(n) in _SHEET) + n for c in found for n in c.fields}
        return [
            {"id": c.id, "why": c.why}
            | {column: c.fields.get(name) for name, column in columns.items()}
            | {"output": c.output}
            | ({"expected": c.expected} if c.expected else {})
            for c in found
        ]


def confirm_sheet(suite: SuiteLike, path: Path) -> list[str]:
    """Add the confirmed rows of a filled sheet, all or none, and return their ids."""
    suite, cases = as_suite(suite), []
    known = {case.id for case in suite.cases}
    for fields, place in read_rows(path, Path(), _SHEET, Place()):
        row = {fold(name): unguarded(as_text(value)) for name, value in fields.items()}
        if not {"id", "confirm"} <= set(row):
            raise place.error(
                "there is no `id` or `confirm` column. Use a sheet from `mine` or `grow`."
            )
        if fold(row["confirm"]) not in (*YES, *NO, ""):
            raise place.error(f"confirm is {quote(row['confirm'])}. Write yes, or leave it empty.")
        if fold(row["confirm"]) in YES and row["id"] not in known:
            inputs = {n.removeprefix(_FIELD): value for n, value in row.items() if n not in _SHEET}
            inputs |= _as_recorded(suite, row.get("output", ""))
            try:
                cases.append(
                    _case(row["id"], inputs, row.get("expected", ""), row.get("source", path.name))
                )
            except InputError as error:
                raise place.error(f"{error} Nothing was added.") from None
    if cases:
        add_cases(suite, cases)
    return [case["id"] for case in cases]


def add_cases(suite: SuiteLike, cases: list[Json]) -> Path:
    suite, edits = as_suite(suite), Edits(cases=tuple(cases))
    edited = edits.applied_to(suite)
    for case in edited.cases[-len(cases) :]:
        graders_for(case, edited)
    save_edits(suite, edits)
    assert suite.path is not None
    return suite.path


def _as_recorded(suite: Suite, output: str) -> dict[str, str]:
    """The logged output under the columns of the recorded variant that stands for production.

    That is the baseline if it is recorded, or else the suite's only recorded variant.
    """
    recorded = {
        name: v
        for name, v in suite.variants.items()
        if isinstance(v, RecordedVariant) and not v.holds_conversations
    }
    live = recorded.get(suite.baseline)
    if live is None and len(recorded) == 1:
        [live] = recorded.values()
    return dict.fromkeys(live.outputs, output) if live and output else {}


def _case(case_id: str, inputs: Mapping[str, object], expected: str, source: str) -> Json:
    if is_blank(expected):
        raise InputError("a confirmed case needs what was expected. Write that first.")
    if source == DRAFTED:
        return {"id": case_id, **inputs, "expected": expected, "tags": [DRAFTED]}
    tags = ["past-failure", f"source:{source}"]
    return {"id": case_id, **inputs, "expected": expected, "tags": tags}
