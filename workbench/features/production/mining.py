"""Turning production's failures into cases."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from workbench.core.errors import InputError, Place
from workbench.core.variant import RecordedVariant
from workbench.features.production.candidates import Candidate, find_candidates, table_entries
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

_SHEET_COLUMNS = ("id", "source", "why", "output", "expected", "confirm")
_FIELD_PREFIX = "case."  # before the name of a case's field that is also one of those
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
    source_name = "table"
    reader = None
    if isinstance(source, str | Path):
        source_name = Path(source).name
        if not columns:
            reader = _log_reader(Path(source))
    with noting_encodings() as decodings:
        entries = reader or table_entries(source, columns or {})
        candidates = find_candidates(entries, suite, below)
    warnings = reader.warnings if reader else doubts(decodings)
    return Mined(suite, candidates, source=source_name, warnings=warnings)


def _log_reader(path: Path) -> LogReader | None:
    """Give a reader if the file is a log, or None if it is a table."""
    reader = LogReader(path)
    is_log = path.suffix in (".jsonl", ".log") or (path.suffix == ".json" and reader.has_updates)
    return reader if is_log else None


class _Decision(NamedTuple):
    """A candidate that was confirmed or skipped, kept for `undo`."""

    candidate: Candidate
    was_confirmed: bool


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
        self.suite = suite
        self.warnings = warnings
        self._source = source
        self._waiting = {candidate.id: candidate for candidate in found}
        self._decisions: list[_Decision] = []

    def __iter__(self) -> Iterator[Candidate]:
        """Yield the candidates that have been neither confirmed nor skipped."""
        return iter(self._waiting.values())

    @property
    def candidates(self) -> DataFrame:
        """What has been neither confirmed nor skipped, with personal details masked."""
        if not self._waiting:
            return frames.frame([], ["id", "why", "input", "output"])
        return frames.frame(candidate_rows(self), None)

    def confirm(self, candidate: str, expected: str | None = None, **fields: str) -> None:
        """Add a candidate to the suite's files. `fields` replace its inputs."""
        if candidate not in self._waiting:
            raise InputError(f"there is no candidate {candidate!r}. See .candidates.")
        waiting = self._waiting[candidate]
        inputs = waiting.fields | fields | _as_recorded(self.suite, waiting.output)
        if expected is None:
            expected = waiting.expected
        case = _new_case(candidate, inputs, expected=expected, source=self._source)
        self.suite = load(add_cases(self._on_disk(), [case]))
        self._decisions.append(_Decision(self._waiting.pop(candidate), was_confirmed=True))

    def skip(self, candidate: str) -> None:
        """Set a candidate aside. Mining the log again brings it back."""
        if candidate in self._waiting:
            self._decisions.append(_Decision(self._waiting.pop(candidate), was_confirmed=False))

    def undo(self) -> str:
        """Take back the last confirmation or skip, and return that candidate's id."""
        if not self._decisions:
            raise InputError("there is nothing to undo.")
        candidate, was_confirmed = self._decisions[-1]
        if was_confirmed:
            save_edits(self._on_disk(), Edits(removed=frozenset([candidate.id])))
            self.suite = self._on_disk()
        self._decisions.pop()
        self._waiting = {candidate.id: candidate} | self._waiting
        return candidate.id

    def _on_disk(self) -> Suite:
        return load(self.suite.path) if self.suite.path else self.suite

    def export_sheet(self, path: str | Path) -> None:
        """Write the candidates as CSV or XLSX, with `expected` and `confirm` to fill in."""
        rows = candidate_rows(self)
        for row in rows:
            row.setdefault("expected", None)
            row["confirm"] = None
            row["source"] = self._source
        export_form(rows, Path(path))

    @cached_property
    def widget(self) -> Widget:
        """The form, as an ipywidget."""
        from workbench.features.production.form import mining_form

        return mining_form(
            upcoming=lambda: next(iter(self), None),
            on_confirm=self.confirm,
            on_skip=self.skip,
            on_undo=self.undo,
            summary=self.__repr__,
        )

    def _ipython_display_(self) -> None:
        from IPython.display import display

        shown = self.candidates if headless() else self.widget
        display(shown)  # type: ignore[no-untyped-call]

    def __repr__(self) -> str:
        title = "Drafted cases" if self._source == DRAFTED else f"Candidates from {self._source}"
        return "\n".join([f"{title}: {len(self._waiting):,}", *self.warnings])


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


def confirm_sheet(suite: SuiteLike, path: Path) -> list[str]:
    """Add the confirmed rows of a filled sheet, all or none, and return their ids."""
    suite = as_suite(suite)
    known_ids = {case.id for case in suite.cases}
    cases = []
    for fields, place in read_rows(path, Path(), wanted=_SHEET_COLUMNS, place=Place()):
        row = {fold(name): unguarded(as_text(value)) for name, value in fields.items()}
        if _is_confirmed(row, place) and row["id"] not in known_ids:
            try:
                cases.append(_case_in_row(row, suite, default_source=path.name))
            except InputError as error:
                raise place.error(f"{error} Nothing was added.") from None
    if cases:
        add_cases(suite, cases)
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
    inputs |= _as_recorded(suite, row.get("output", ""))
    source = row.get("source", default_source)
    return _new_case(row["id"], inputs, expected=row.get("expected", ""), source=source)


def add_cases(suite: SuiteLike, cases: list[Json]) -> Path:
    """Save new cases in a suite's files, and return the suite's path."""
    suite = as_suite(suite)
    edits = Edits(cases=tuple(cases))
    edited = edits.applied_to(suite)
    for case in edited.cases[-len(cases) :]:
        graders_for(case, edited)  # raises, before anything is saved, if it cannot be graded
    save_edits(suite, edits)
    assert suite.path is not None
    return suite.path


def _as_recorded(suite: Suite, output: str) -> dict[str, str]:
    """Put a logged output under the columns of the recorded variant that stands for production.

    That is the baseline if it is recorded, or else the suite's only recorded variant.
    """
    recorded = {
        name: variant
        for name, variant in suite.variants.items()
        if isinstance(variant, RecordedVariant) and not variant.holds_conversations
    }
    in_production = recorded.get(suite.baseline)
    if in_production is None and len(recorded) == 1:
        [in_production] = recorded.values()
    if in_production is None or not output:
        return {}
    return dict.fromkeys(in_production.outputs, output)


def _new_case(case_id: str, inputs: Mapping[str, object], *, expected: str, source: str) -> Json:
    if is_blank(expected):
        raise InputError("a confirmed case needs what was expected. Write that first.")
    tags = [DRAFTED] if source == DRAFTED else ["past-failure", f"source:{source}"]
    return {"id": case_id, **inputs, "expected": expected, "tags": tags}
