"""Turning production's failures into cases."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.core.errors import InputError, Place
from workbench.features.production.candidates import Candidate, find_candidates, table_entries
from workbench.features.production.case_checks import check_case
from workbench.features.production.confirming import (
    DRAFTED,
    Candidates,
    add_cases,
    as_recorded,
    new_case,
)
from workbench.features.production.trace_failures import candidates_in_traces
from workbench.files.encodings import doubts, noting_encodings
from workbench.files.export import export_form, unguarded
from workbench.files.log import LogReader, known_entries
from workbench.files.tables import read_rows
from workbench.results.dataframes import cells as frames
from workbench.runtime.log import LogWriter
from workbench.suite.suite import Suite, SuiteLike, as_suite
from workbench.traces.formats import trace_files
from workbench.util.notebook import headless
from workbench.util.values import NO, YES, Json, as_text, fold, quote

if TYPE_CHECKING:
    from ipywidgets import Widget
    from pandas import DataFrame

_LOGGER = logging.getLogger("workbench")
_SHEET_COLUMNS = ("id", "source", "why", "output", "expected", "confirm")
_FIELD_PREFIX = "case."  # before the name of a case's field that is also one of those


def mine(
    suite: SuiteLike, log: object, *, columns: Mapping[str, str] | None = None, below: float = 7
) -> Mined:
    """Find the answers that failed in production, as candidates for new cases.

    An answer failed if it has negative feedback or a low judge score. Inputs that the suite already
    has are left out. Nothing is added to the suite until you confirm it.

    Args:
        suite: The `Suite` that will get the cases, or its path.
        log: A `Log` or its path, a file of traces, or any table.
        columns: Maps your table's column names to `input`, `output`, `feedback` and `score`. For
            traces, it maps the name of a score to `feedback` or `score`.
        below: A judge score below this is a failure.

    Returns:
        A `Mined`. In JupyterLab it shows as a form.

    Example:
        wb.Log("calls.jsonl").write(input="Where is my parcel?", output="No idea.", feedback=-1)
        mined = wb.mine("my-suite", "calls.jsonl")
        print(mined.candidates)
    """
    suite = as_suite(suite)
    source: Any = log.path if isinstance(log, LogWriter) else log
    source_name = "table"
    reader = None
    if isinstance(source, str | Path):
        source_name = Path(source).name
        if files := trace_files(Path(source)):
            found, warnings = candidates_in_traces(files, suite, columns=columns or {}, below=below)
            return Mined(suite, found, source=source_name, warnings=warnings)
        if not columns:
            reader = _log_reader(Path(source))
    with noting_encodings() as decodings:
        if reader:
            entries = known_entries(reader, reader.path)
        else:
            entries = table_entries(source, columns or {})
        candidates = find_candidates(entries, suite, below)
    warnings = reader.warnings if reader else doubts(decodings)
    return Mined(suite, candidates, source=source_name, warnings=warnings)


def _log_reader(path: Path) -> LogReader | None:
    """Give a reader if the file is a log, or None if it is a table."""
    reader = LogReader(path)
    is_log = path.suffix in (".jsonl", ".log") or (path.suffix == ".json" and reader.has_updates)
    return reader if is_log else None


class Mined:
    """Possible new cases, which wait for you to confirm them. `mine` and `grow` return it.

    In JupyterLab it shows as a form.

    Attributes:
        warnings: What to check, such as lines that could not be read and labels that are new.
        complete: False if an error or a stop ended the search early.

    Example:
        wb.Log("calls.jsonl").write(input="Where is my parcel?", output="No idea.", feedback=-1)
        mined = wb.mine("my-suite", "calls.jsonl")
        mined.confirm(mined.candidates["id"][0], expected="It is on its way.")
        mined.undo()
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
        self.warnings = warnings
        self._candidates = Candidates(suite, found, source)

    @property
    def suite(self) -> Suite:
        """The suite, with the cases that have been confirmed."""
        return self._candidates.suite

    def __iter__(self) -> Iterator[Candidate]:
        """Yield the candidates that have been neither confirmed nor skipped."""
        return iter(self._candidates.waiting.values())

    @property
    def candidates(self) -> DataFrame:
        """A DataFrame of the candidates that still wait, with personal details masked."""
        if not self._candidates.waiting:
            return frames.frame([], ["id", "why", "input", "output"])
        return frames.frame(candidate_rows(self), None)

    def confirm(self, candidate: str, expected: str | None = None, **fields: str) -> None:
        """Add a candidate to the suite's files, as a new case.

        Args:
            candidate: The candidate's `id`, from `candidates`.
            expected: The right answer. You may leave it out only if `grow` drafted one.
            **fields: New values for the case's inputs, such as `input="Where is it?"`.
        """
        row = self._candidates.row(candidate, expected, fields)
        for warning in self._candidates.confirm(row):
            self.warnings.append(warning)
            _LOGGER.warning("%s It was added, and .undo() takes it back.", warning)

    def skip(self, candidate: str) -> None:
        """Set a candidate aside. It comes back if you mine the log again.

        Args:
            candidate: The candidate's `id`, from `candidates`.
        """
        self._candidates.skip(candidate)

    def undo(self) -> str:
        """Take back the last confirmation or skip, and return that candidate's id."""
        return self._candidates.undo()

    def export_sheet(self, path: str | Path) -> None:
        """Write the candidates as a spreadsheet, with `expected` and `confirm` to fill in.

        Args:
            path: The file to write. It ends in .csv or .xlsx.
        """
        rows = candidate_rows(self)
        for row in rows:
            row.setdefault("expected", None)
            row["confirm"] = None
            row["source"] = self._candidates.source
        export_form(rows, Path(path))

    @cached_property
    def widget(self) -> Widget:
        """The form, as an ipywidget."""
        from workbench.features.production.form import MiningForm

        return MiningForm(self._candidates, self.warnings).as_widget()

    def _ipython_display_(self) -> None:
        from IPython.display import display

        shown = self.candidates if headless() else self.widget
        display(shown)  # type: ignore[no-untyped-call]

    def __repr__(self) -> str:
        source = self._candidates.source
        title = "Drafted cases" if source == DRAFTED else f"Possible new cases from {source}"
        return "\n".join([f"{title}: {len(self._candidates.waiting):,}", *self.warnings])


def candidate_rows(candidates: Iterable[Candidate]) -> list[Json]:
    """Lay candidates out as a table. Each row has a column for every field of any candidate."""
    candidates = list(candidates)
    columns: dict[str, str] = {}
    for candidate in candidates:
        columns |= {field: _column_for(field) for field in candidate.fields}
    rows = []
    for candidate in candidates:
        row: Json = {"id": candidate.id, "why": candidate.why}
        for field, column in columns.items():
            row[column] = candidate.fields.get(field)
        row["output"] = candidate.output
        if candidate.expected:
            row["expected"] = candidate.expected
        rows.append(row)
    return rows


def _column_for(field: str) -> str:
    if fold(field) in _SHEET_COLUMNS:
        return _FIELD_PREFIX + field
    return field


def confirm_sheet(
    suite: SuiteLike, path: Path, warn: Callable[[str], None] = _LOGGER.warning
) -> list[str]:
    """Add the confirmed rows of a filled sheet, all or none, and return their ids.

    `warn` is told of each label that is new.
    """
    suite = as_suite(suite)
    known_ids = {case.id for case in suite.cases}
    cases = []
    warnings = []
    for fields, place in read_rows(path, Path(), wanted=_SHEET_COLUMNS, place=Place()):
        row = {fold(name): unguarded(as_text(value)) for name, value in fields.items()}
        if _is_confirmed(row, place) and row["id"] not in known_ids:
            case = _case_in_row(row, suite, default_source=path.name)
            cases.append(case)
            try:
                warnings += [f"{place}: {warning}" for warning in check_case(case, suite)]
            except InputError as error:
                raise place.error(f"{error} Nothing was added.") from None
    if cases:
        add_cases(suite, cases)
    for warning in warnings:
        warn(warning)
    return [case["id"] for case in cases]


def _is_confirmed(row: Mapping[str, str], place: Place) -> bool:
    if "id" not in row or "confirm" not in row:
        raise place.error(
            "there is no `id` or `confirm` column. Use a sheet from `mine` or `grow`."
        )
    answer = fold(row["confirm"])
    if answer not in (*YES, *NO, ""):
        raise place.error(f"confirm is {quote(row['confirm'])}. Write yes, or leave it empty.")
    return answer in YES


def _case_in_row(row: Mapping[str, str], suite: Suite, default_source: str) -> Json:
    inputs = {
        column.removeprefix(_FIELD_PREFIX): value
        for column, value in row.items()
        if column not in _SHEET_COLUMNS
    }
    inputs |= as_recorded(suite, row.get("output", ""))
    source = row.get("source", default_source)
    return new_case(row["id"], inputs, expected=row.get("expected", ""), source=source)
