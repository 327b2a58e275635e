"""Takes each edit of a case to the file that holds the case.

`root` is an editable copy of the suite's keys, inherited ones too. It is changed in place.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from workbench.core.case import Case
from workbench.core.errors import InputError, Place
from workbench.files.encodings import encoding_of
from workbench.files.nesting import leads_into
from workbench.files.tables import read_rows
from workbench.files.text import read_bytes, read_text
from workbench.suite.case_columns import CaseColumns
from workbench.suite.case_edits import (
    REMOVED,
    CaseFileEdits,
    can_take,
    edit_case_file,
    edit_case_list,
    is_text,
    spelled_json,
)
from workbench.suite.cases import KNOWN_FIELDS, folded_field_names
from workbench.suite.edits import Edits
from workbench.suite.keys import read_merged_keys
from workbench.suite.sources import ADDED, columns_for
from workbench.suite.suite import Suite
from workbench.traces.formats import is_trace_file
from workbench.util.values import Json, fold


def encoding_in(suite: Suite, path: Path) -> str:
    """Give the encoding in which the suite reads a file, and so the one in which it is written."""
    if path in suite._decodings:
        return suite._decodings[path].encoding
    if path.exists():
        return encoding_of(read_bytes(path, Place()))
    return "utf-8"


def check_rewritable(suite: Suite, cases: Iterable[Case]) -> None:
    """Raise InputError if a change to one of these cases could not be saved."""
    if suite.path is not None:
        root = read_merged_keys(suite.path)
        _check_rewritable(root, cases)


def edit_cases(suite: Suite, root: Any, edits: Edits) -> dict[Path, str]:
    """Edit each case where it came from. New cases go into the last file, if it can take them."""
    added = [fields | edits.corrected.get(fields.get("id", ""), {}) for fields in edits.cases]
    touched = [
        case for case in suite.cases if case.id in edits.removed or case.id in edits.corrected
    ]
    _check_rewritable(root, touched)

    files: dict[Path, str] = {}
    new_rows = _rows_for_last_file(suite, root, added) if added else []
    last_file = suite.cases[-1].place.file
    sample_by_file = {case.place.file: case for case in suite.cases}
    for file, sample in sample_by_file.items():
        own = [case for case in touched if case.place.file == file]
        own_rows = new_rows if file == last_file else []
        if not (own or own_rows):
            continue
        path = _source_path(suite, file)
        columns = _columns_of(suite, root, sample)
        corrections = {case: _correction(case, suite, edits, columns=columns) for case in own}
        file_edits = CaseFileEdits(corrections, own_rows)
        if _holds_keys(suite, path):
            edit_case_list(root["cases"], file_edits)
        else:
            text = read_text(path, Place(), encoding_in(suite, path))
            names = [columns.column_of(name) or name for name in (*sample.fields, "expected")]
            files[path] = edit_case_file(path, text, file_edits, columns=names)
    if added and not new_rows:
        files[suite.folder / ADDED] = _file_of_added(suite, root, added, planned=files)
    return files


def wrapping_fields(suite: Suite) -> set[str]:
    """Give the folded names of the fields out of which `columns` takes another, by a path."""
    assert suite.path is not None
    root = read_merged_keys(suite.path)
    columns = dict(suite.columns)
    for keys in _file_keys(root):
        columns |= keys.get("columns") or {}
    names = folded_field_names(suite.cases) - set(map(fold, columns.values()))
    return {name for name in names if any(leads_into(path, name) for path in columns)}


def _sources(root: Any) -> list[Any]:
    cases = root.get("cases")
    return cases if isinstance(cases, list) else [cases]


def _file_keys(root: Any) -> list[Any]:
    return [source for source in _sources(root) if isinstance(source, Mapping) and "file" in source]


def _has_nested_rows(root: Any) -> bool:
    return any("rows" in keys for keys in _file_keys(root))


def _check_rewritable(root: Any, cases: Iterable[Case]) -> None:
    for file in {Path(case.place.file) for case in cases}:
        if _has_nested_rows(root) and file.name != ADDED:
            raise InputError(
                "these cases come from a nested list (`rows`), which Save cannot rewrite. "
                "Edit their file by hand."
            )
        if is_trace_file(file):
            raise InputError(
                f"{file.name} holds traces, which Save never rewrites. "
                "Add a new case with your changes instead."
            )
        if not is_text(file):
            raise InputError(
                f"{file.name} is not a text file, so Save cannot rewrite it. "
                "Make the change in that file, or convert the file to CSV."
            )


def _file_of_added(
    suite: Suite, root: Any, added: Sequence[Json], *, planned: Mapping[Path, str]
) -> str:
    """Give the text of the file for new cases, which the suite may still list from earlier ones."""
    path = suite.folder / ADDED
    old = planned.get(path, read_text(path, Place()) if path.exists() else "").strip()
    if ADDED not in _sources(root):
        if old:
            raise InputError(
                f"new cases go into {path}, but another file already has that name. "
                "Nothing was saved. Rename that file, and save again."
            )
        root["cases"] = [*_sources(root), ADDED]
    lines = [old] if old else []
    lines += [spelled_json(fields) for fields in added]
    return "\n".join(lines) + "\n"


def _columns_of(suite: Suite, root: Any, sample: Case) -> CaseColumns:
    """Find how the file that holds a case is read. With no `columns`, it need not be opened."""
    path = _source_path(suite, sample.place.file)
    columns = {**suite.columns, **columns_for(path, root.get("cases"), suite.folder)}
    if not columns:
        return CaseColumns([], columns)
    wanted = {*KNOWN_FIELDS, *map(fold, [*sample.fields, *columns, *columns.values()])}
    if _holds_keys(suite, path):
        rows = read_rows(root["cases"], path.parent, wanted, place=Place(path="cases"))
    else:
        rows = read_rows(
            path, path.parent, wanted, place=Place(), encoding=encoding_in(suite, path)
        )
    return CaseColumns(list(rows), columns)


def _correction(case: Case, suite: Suite, edits: Edits, *, columns: CaseColumns) -> object:
    if case.id in edits.removed:
        return REMOVED
    changes = edits.corrected[case.id]
    histories = {fold(variant.history) for variant in suite.variants.values() if variant.history}
    if case.expected is not None and not histories.isdisjoint(map(fold, changes)):
        changes = {
            "expected": case.fields["expected"]
        } | changes  # which may have been its last turn
    return columns.corrections(case, changes)


def _rows_for_last_file(suite: Suite, root: Any, added: Sequence[Json]) -> list[Json]:
    """Give new cases as rows of the last case's file, or none if they need a file of their own."""
    last = suite.cases[-1]
    path = _source_path(suite, last.place.file)
    if not is_text(path) or is_trace_file(path) or (_has_nested_rows(root) and path.name != ADDED):
        return []
    columns = _columns_of(suite, root, last)
    rows = [row for fields in added if (row := columns.new_row(fields))]
    if len(rows) < len(added):
        return []
    if _holds_keys(suite, path):
        return rows
    encoding_is_guessed = any(
        decoding.samples for file, decoding in suite._decodings.items() if file.name == path.name
    )
    return rows if not encoding_is_guessed and can_take(path, rows) else []


def _holds_keys(suite: Suite, path: Path) -> bool:
    """Tell whether a file is the suite's or a base, whose cases are those in `root`."""
    return path == suite.path or path in suite._bases


def _source_path(suite: Suite, file: str) -> Path:
    """Find the absolute path of the file that a case's place names."""
    parts = Path(file).parts
    return next(path for path in suite._sources if path.parts[-len(parts) :] == parts)
