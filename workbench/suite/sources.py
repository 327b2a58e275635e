"""Where a suite's cases come from, and what their columns are called there."""

import glob
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, Field

from workbench.conversations.turns import as_written, turns_in
from workbench.core.errors import InputError, Place, suggest
from workbench.core.options import Options
from workbench.core.variant import Variant
from workbench.files.encodings import codec_of
from workbench.files.nesting import ABSENT, rows_at, value_at
from workbench.files.rows import Row
from workbench.files.tables import TABLE_SUFFIXES, read_rows
from workbench.suite.cases import KNOWN_FIELDS
from workbench.traces.cases import TRACE_FIELDS, trace_rows
from workbench.traces.formats import trace_files
from workbench.util.values import Json, fold, is_blank

ADDED = "added.jsonl"  # for new cases, where the suite's own file cannot take them


class FileKeys(Options):
    """A case file with options for reading it. Write these keys under the suite's `cases`."""

    file: Path = Field(
        description="The path of the case file, or a glob that matches several files.",
        examples=["cases.csv"],
    )
    sheet: str | None = Field(
        default=None,
        description=(
            "The name of the sheet to read from a workbook. You need it when several sheets could "
            "hold the cases."
        ),
        examples=["Tests"],
    )
    columns: dict[str, str] | None = Field(
        default=None,
        description=(
            "Renames the columns of this file only, as `your column: field`. These pairs are "
            "added to the suite's `columns`."
        ),
        examples=[{"question": "input"}],
    )
    rows: str | None = Field(
        default=None,
        description=(
            "The dotted path of a list inside each row, for nested data. Each item of that list "
            "becomes a case. It also gets the fields of the levels above it, except their `id`."
        ),
        examples=["paragraphs.qas"],
    )
    encoding: Annotated[str, AfterValidator(codec_of)] | None = Field(
        default=None,
        description=(
            "The file's text encoding, by any name that Python knows. Without this key, UTF-8 and "
            "UTF-16 are recognised, and any other encoding is guessed with a warning."
        ),
        examples=["gb18030"],
    )


def case_rows(
    source: object, columns: Mapping[str, str], folder: Path, wanted: Collection[str], place: Place
) -> Iterator[Row]:
    """Read a file, a glob, `{file, sheet}`, a list of those or of cases, or a DataFrame.

    `columns` renames columns. `wanted` holds the folded names by which a header is recognised.
    """
    if isinstance(source, list) and source and all(map(names_files, source)):
        for index, item in enumerate(source):
            yield from case_rows(
                item, columns, folder, wanted=wanted, place=place.at(source, index)
            )
        return
    sheet = None
    nested_list = None
    encoding = None
    if isinstance(source, Mapping):
        keys = FileKeys.parse(source, place)
        source = keys.file
        columns = {**columns, **(keys.columns or {})}
        sheet = keys.sheet
        nested_list = keys.rows
        encoding = keys.encoding
    wanted = {*wanted, *map(fold, columns), *map(fold, columns.values())}
    parts = _expand_glob(source, folder, place)
    traces = [] if nested_list else _trace_files(parts, folder, columns)
    for part in parts[:1] if traces else parts:
        if traces:  # a session may be spread over the files
            rows = trace_rows(traces, wanted)
        else:
            rows = list(
                read_rows(part, folder, wanted, place=place, sheet=sheet, encoding=encoding)
            )
        if nested_list:
            rows = list(rows_at(rows, nested_list))
        if columns and rows:
            renames = column_renames(rows, columns)
            yield from (_renamed_row(row, renames) for row in rows)
        else:
            yield from rows


def _trace_files(parts: Sequence[object], folder: Path, columns: Mapping[str, str]) -> list[Path]:
    """List the files if all hold traces. `columns` that name a file's own keys make it a table."""
    if not TRACE_FIELDS.issuperset(map(fold, columns)):
        return []
    files = []
    for part in parts:
        if not isinstance(part, str | Path):
            return []
        found = trace_files(folder / Path(part).expanduser())
        if not found:
            return []
        files += found
    return files


def columns_for(file: Path, source: object, folder: Path) -> dict[str, str]:
    """Give the `columns` that `cases` has for one of its files alone."""
    for item in source if isinstance(source, list) else [source]:
        if isinstance(item, Mapping) and names_files(item):
            keys = FileKeys.parse(item, Place())
            names = _expand_glob(keys.file, folder, Place())
            if file.resolve() in [(folder / Path(name).expanduser()).resolve() for name in names]:
                return keys.columns or {}
    return {}


def globs_in(source: object) -> tuple[str, ...]:
    """Give the patterns, such as `cases/*.csv`, by which a suite finds its case files."""
    items = source if isinstance(source, list) else [source]
    patterns = []
    for item in filter(names_files, items):
        name = item["file"] if isinstance(item, Mapping) else item
        if glob.has_magic(str(name)):
            patterns.append(str(name))
    return tuple(patterns)


def names_files(item: object) -> bool:
    """Tell whether an item of `cases` names case files, rather than being a case."""
    if isinstance(item, Mapping):
        has_only_file_keys = set(item) <= set(FileKeys.model_fields)
        return "file" in item and has_only_file_keys and names_files(item["file"])
    if isinstance(item, str):
        return item.lower().endswith(TABLE_SUFFIXES)
    return isinstance(item, Path)


def _expand_glob(source: object, folder: Path, place: Place) -> list[Any]:
    """List the files that a glob matches. Any other source stands for itself."""
    if not isinstance(source, str | Path):
        return [source]
    if not glob.has_magic(str(source)) or (folder / source).exists():
        return [source]
    matches = glob.glob(str(source), root_dir=folder, recursive=True)  # noqa: PTH207
    files = []
    for name in sorted(matches):
        is_excel_lock = Path(name).name.startswith("~$")
        if (folder / name).is_file() and not is_excel_lock:
            files.append(name)
    if not files:
        raise place.error(f"no file matches {folder / source}. Paths are relative to the suite.")
    return files


class _ColumnRenames(NamedTuple):
    """What `columns` means for the rows of one file."""

    new_names: dict[str, str]  # by the folded name of the file's column
    nested_paths: dict[str, str]  # a path such as `meta.answer`, by the field that gets its value


def column_renames(rows: Sequence[Row], columns: Mapping[str, str]) -> _ColumnRenames:
    """Match `columns`, which is pairs of `column: field` or the reverse, to the file's columns."""
    renames = _ColumnRenames(new_names={}, nested_paths={})
    if not rows:
        return renames
    present = {}  # the file's columns, by their folded names
    for row in rows:
        for name in row.fields:
            present[fold(name)] = name
    file = rows[0].place.file
    # Save writes that file with the names of fields. Someone may have filled it from the table.
    table_names = set(map(fold, columns)) - KNOWN_FIELDS - set(map(fold, columns.values()))
    lacking = [key for key in columns if fold(key) in KNOWN_FIELDS and fold(key) not in present]
    table_names |= {fold(columns[key]) for key in lacking} - KNOWN_FIELDS  # pairs in reverse
    if Path(file).name == ADDED and table_names.isdisjoint(present):
        return renames
    for column, field in columns.items():
        has_column = fold(column) in present
        has_field = fold(field) in present
        # Where the file has both names, `input: text` is read as `text: input`.
        prefers_reverse = has_field and fold(column) in ("input", "expected")
        if "." in column and not has_column and _any_row_has_path(rows, column):
            renames.nested_paths[field] = column
        elif has_column and not prefers_reverse:
            renames.new_names[fold(column)] = field
        elif has_field and fold(column) in KNOWN_FIELDS:  # written the other way round
            renames.new_names[fold(field)] = column
        elif not has_field and Path(file).name != ADDED:
            raise Place(file).error(
                f"`columns` names {column!r}, and there is no such column. "
                + suggest(column, present.values())
            )
    return renames


def _any_row_has_path(rows: Sequence[Row], path: str) -> bool:
    return any(value_at(row.fields, path) is not ABSENT for row in rows)


def _renamed_row(row: Row, renames: _ColumnRenames) -> Row:
    """Rename a row's fields. Two may get the same name only if one of them is blank."""
    fields: Json = {}
    for column, value in row.fields.items():
        name = renames.new_names.get(fold(column), column)
        clash = next((other for other in fields if fold(other) == fold(name)), None)
        if clash is None:
            fields[name] = value
        elif not is_blank(value):
            if not is_blank(fields[clash]):
                raise row.place.error(
                    f"after `columns` is applied, two columns are named {name!r}. "
                    "Rename the other one under `columns` too."
                )
            fields[clash or name] = value
    for name, path in renames.nested_paths.items():
        value = value_at(row.fields, path)
        if value is not ABSENT:
            fields = {other: kept for other, kept in fields.items() if fold(other) != fold(name)}
            fields[name] = value
        elif path.rpartition(".")[2].isdecimal():  # a list may be shorter, or left out
            fields[name] = None
    return Row(fields, row.place)


def without_last_answers(rows: Iterable[Row], variants: Collection[Variant]) -> Iterator[Row]:
    """Take the assistant's last turn off each history that no input follows, and expect it."""
    histories = {fold(variant.history) for variant in variants if variant.history}
    followed_by_user = {
        fold(variant.history or "") for variant in variants if variant.user is not None
    }
    histories -= followed_by_user
    if not histories:
        yield from rows
        return
    for row in rows:
        spellings = {fold(name): name for name in row.fields}
        input_field = spellings.get("input", "")
        expected_field = spellings.get("expected", "expected")
        for history in histories.intersection(spellings):
            if history == "input" or is_blank(row.fields.get(input_field)):
                row = _without_last_answer(row, spellings[history], expected_field)
        yield row


def _without_last_answer(row: Row, history_field: str, expected_field: str) -> Row:
    try:
        turns = turns_in(row.fields[history_field])
    except InputError:  # it is reported when the variant is checked
        return row
    if [turn.role for turn in turns[-2:]] not in (["user", "assistant"], ["tool", "assistant"]):
        return row
    expected = row.fields.get(expected_field)
    if is_blank(expected):
        expected = turns[-1].content
    history = [as_written(turn) for turn in turns[:-1]]
    return Row(row.fields | {history_field: history, expected_field: expected}, row.place)
