"""Takes each edit of a case to the file that holds the case.

`root` is an editable copy of what the suite's file holds, and is changed in place.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from workbench.core.case import Case
from workbench.core.errors import InputError, Place
from workbench.files.encodings import encoding_of
from workbench.files.text import read_bytes, read_text
from workbench.suite.case_edits import (
    REMOVED,
    CaseFileEdits,
    can_take,
    edit_case_file,
    edit_case_list,
    is_text,
    spelled_json,
)
from workbench.suite.cases import KNOWN_FIELDS
from workbench.suite.edits import Edits
from workbench.suite.keys import read_keys
from workbench.suite.sources import ADDED
from workbench.suite.suite import Suite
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
        root, _ = read_keys(suite.path)
        _check_rewritable(root, cases)


def edit_cases(suite: Suite, root: Any, edits: Edits) -> dict[Path, str]:
    """Edit each case where it came from. New cases go into the last file, if it can take them."""
    added = [fields | edits.corrected.get(fields["id"], {}) for fields in edits.cases]
    touched = [
        case for case in suite.cases if case.id in edits.removed or case.id in edits.corrected
    ]
    _check_rewritable(root, touched)
    file_keys = _file_keys(root)

    files: dict[Path, str] = {}
    if added and not _last_file_can_take(suite, added, has_file_keys=bool(file_keys)):
        files[suite.folder / ADDED] = _file_of_added(suite, root, added)
        added = []
    last_file = suite.cases[-1].place.file
    sample_by_file = {case.place.file: case for case in suite.cases}
    for file, sample in sample_by_file.items():
        path = _source_path(suite, file)
        renames = [suite.columns, *(keys.get("columns") or {} for keys in file_keys)]
        if path.name == ADDED:
            renames = []
        corrections = {
            case: _correction(case, edits, renames) for case in touched if case.place.file == file
        }
        file_edits = CaseFileEdits(corrections, added if file == last_file else [])
        if path == suite.path:
            edit_case_list(root["cases"], file_edits)
        elif file_edits.corrections or file_edits.added:
            text = read_text(path, Place(), encoding_in(suite, path))
            columns = [_column_of(name, renames) for name in (*sample.fields, "expected")]
            files[path] = edit_case_file(path, text, file_edits, columns=columns)
    return files


def _sources(root: Any) -> list[Any]:
    cases = root.get("cases")
    return cases if isinstance(cases, list) else [cases]


def _file_keys(root: Any) -> list[Any]:
    return [source for source in _sources(root) if isinstance(source, Mapping) and "file" in source]


def _check_rewritable(root: Any, cases: Iterable[Case]) -> None:
    for file in {Path(case.place.file) for case in cases}:
        if any("rows" in keys for keys in _file_keys(root)) and file.name != ADDED:
            raise InputError(
                "cases that are nested in their rows are never rewritten. Edit their file."
            )
        if not is_text(file):
            raise InputError(
                f"{file.name} is not a text file, so it is never rewritten. "
                "Make the change there, or save it as CSV."
            )


def _file_of_added(suite: Suite, root: Any, added: Sequence[Json]) -> str:
    """Give the text of the file for new cases, which the suite may still list from earlier ones."""
    path = suite.folder / ADDED
    old = read_text(path, Place()).strip() if path.exists() else ""
    if ADDED not in _sources(root):
        if old:
            raise InputError(f"{path} is in the way. Nothing was saved. Rename it, then save.")
        root["cases"] = [*_sources(root), ADDED]
    lines = [old] if old else []
    lines += [spelled_json(fields) for fields in added]
    return "\n".join(lines) + "\n"


def _correction(case: Case, edits: Edits, renames: Sequence[Mapping[str, str]]) -> object:
    if case.id in edits.removed:
        return REMOVED
    return {_column_of(name, renames): value for name, value in edits.corrected[case.id].items()}


def _last_file_can_take(suite: Suite, added: Sequence[Json], *, has_file_keys: bool) -> bool:
    """Tell whether new cases can join the last case, rather than go into a file of their own."""
    assert suite.path is not None
    last_file = Path(suite.cases[-1].place.file)
    if last_file.name in (ADDED, suite.path.name):
        return True
    if suite.columns or has_file_keys:  # its rows are not read as they stand
        return False
    encoding_is_guessed = any(
        decoding.samples
        for path, decoding in suite._decodings.items()
        if path.name == last_file.name
    )
    return not encoding_is_guessed and can_take(last_file, added)


def _source_path(suite: Suite, file: str) -> Path:
    """Find the absolute path of the file that a case's place names."""
    parts = Path(file).parts
    return next(path for path in suite._sources if path.parts[-len(parts) :] == parts)


def _column_of(field: str, renames: Sequence[Mapping[str, str]]) -> str:
    """Find what the case files call a field. `columns` may be written either way round."""
    pairs: list[tuple[str, str]] = []
    for columns in renames:
        pairs.extend((str(key), str(value)) for key, value in columns.items())
    for key, value in pairs:
        if fold(value) == fold(field):
            return key
    for key, value in pairs:
        # `expected: other_expected` only moves a column out of the way.
        if fold(key) == field and field in KNOWN_FIELDS and not value.startswith("other_"):
            return value
    return field
