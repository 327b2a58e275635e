"""Where a suite's cases come from, and what their columns are called there."""

import glob
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator

from workbench.conversations.turns import turns_in
from workbench.core.errors import InputError, Place, suggest
from workbench.core.options import Options
from workbench.core.variant import Variant
from workbench.files.encodings import codec_of
from workbench.files.nesting import ABSENT, rows_at, value_at
from workbench.files.rows import Row
from workbench.files.tables import TABLE_SUFFIXES, read_rows
from workbench.suite.cases import KNOWN_FIELDS
from workbench.util.values import Json, fold, is_blank

ADDED = "added.jsonl"  # for new cases, where the suite's own file cannot take them


class FileKeys(Options):
    file: Path
    sheet: str | None = None
    columns: dict[str, str] | None = None
    rows: str | None = None  # the path of a nested list, whose items are the cases
    encoding: Annotated[str, AfterValidator(codec_of)] | None = None


def case_rows(
    source: object, columns: Mapping[str, str], folder: Path, wanted: Collection[str], place: Place
) -> Iterator[Row]:
    """Rows from a file, a glob, `{file, sheet}`, a list of those or of cases, or a DataFrame."""
    if isinstance(source, list) and source and all(map(_names_files, source)):
        for index, item in enumerate(source):
            yield from case_rows(item, columns, folder, wanted, place.at(source, index))
        return
    sheet = level = encoding = None
    if isinstance(source, Mapping):
        keys = FileKeys.parse(source, place)
        source, sheet, columns = keys.file, keys.sheet, {**columns, **(keys.columns or {})}
        level = keys.rows
        encoding = keys.encoding
    wanted = {*wanted, *map(fold, columns), *map(fold, columns.values())}
    for part in _expanded(source, folder, place):
        rows = list(read_rows(part, folder, wanted, place, sheet, encoding))
        rows = list(rows_at(rows, level)) if level else rows
        yield from _renamed(rows, columns) if columns and rows else rows


def globs_in(source: object) -> tuple[str, ...]:
    """The patterns, such as `cases/*.csv`, by which a suite finds its case files."""
    items = source if isinstance(source, list) else [source]
    names = (
        item["file"] if isinstance(item, Mapping) else item for item in filter(_names_files, items)
    )
    return tuple(str(name) for name in names if glob.has_magic(str(name)))


def _names_files(item: object) -> bool:
    if isinstance(item, Mapping):
        return (
            "file" in item
            and set(item) <= set(FileKeys.model_fields)
            and _names_files(item["file"])
        )
    return isinstance(item, Path) or (
        isinstance(item, str) and item.lower().endswith(TABLE_SUFFIXES)
    )


def _expanded(source: object, folder: Path, place: Place) -> list[Any]:
    if (
        not isinstance(source, str | Path)
        or not glob.has_magic(str(source))
        or (folder / source).exists()
    ):
        return [source]
    found = glob.glob(str(source), root_dir=folder, recursive=True)  # noqa: PTH207
    files = [
        f for f in sorted(found) if (folder / f).is_file() and not Path(f).name.startswith("~$")
    ]
    if not files:
        raise place.error(f"no file matches {folder / source}. Paths are relative to the suite.")
    return files


def _renamed(rows: list[Row], columns: Mapping[str, str]) -> Iterator[Row]:
    present = {fold(name): name for row in rows for name in row.fields}
    names, paths = {}, {}
    for theirs, ours in columns.items():
        if "." in theirs and fold(theirs) not in present and _reaches(rows, theirs):
            paths[ours] = theirs
        elif fold(theirs) in present and (
            fold(ours) not in present or fold(theirs) not in ("input", "expected")
        ):
            names[fold(theirs)] = ours
        elif fold(ours) in present and fold(theirs) in KNOWN_FIELDS:  # written the other way round
            names[fold(ours)] = theirs
        elif fold(ours) not in present and Path(rows[0].place.file).name != ADDED:
            raise Place(rows[0].place.file).error(
                f"`columns` names {theirs!r}, and there is no such column. "
                + suggest(theirs, present.values())
            )
    for fields, place in rows:
        renamed: Json = {}
        for key, value in fields.items():
            name = names.get(fold(key), key)
            clash = next((other for other in renamed if fold(other) == fold(name)), None)
            if clash is not None and not is_blank(value) and not is_blank(renamed[clash]):
                raise place.error(
                    f"with `columns`, two columns are {name!r}. Rename the other one too."
                )
            if clash is None or not is_blank(value):
                renamed[clash or name] = value
        for ours, path in paths.items():
            if (value := value_at(fields, path)) is not ABSENT:
                renamed = {k: v for k, v in renamed.items() if fold(k) != fold(ours)} | {
                    ours: value
                }
            elif path.rpartition(".")[2].isdecimal():  # a list may be shorter, or left out
                renamed[ours] = None
        yield Row(renamed, place)


def _reaches(rows: list[Row], path: str) -> bool:
    return any(value_at(row.fields, path) is not ABSENT for row in rows)


def without_last_answers(rows: Iterable[Row], variants: Collection[Variant]) -> Iterator[Row]:
    """Where no input follows a history that ends with the assistant, that turn is expected."""
    asked = {fold(v.history or "") for v in variants if v.user is not None}
    histories = {fold(v.history) for v in variants if v.history} - asked
    for row in rows:
        names = {fold(name): name for name in row.fields} if histories else {}
        for key in histories.intersection(names):
            if key == "input" or is_blank(row.fields.get(names.get("input", ""))):
                row = _answer_taken_off(row, names[key], names.get("expected", "expected"))
        yield row


def _answer_taken_off(row: Row, history: str, expected: str) -> Row:
    with suppress(InputError):  # it is reported when the variant is checked
        turns = turns_in(row.fields[history])
        if [turn.role for turn in turns[-2:]] == ["user", "assistant"]:
            own = row.fields.get(expected)
            taken = {expected: turns[-1].content if is_blank(own) else own}
            return Row(
                row.fields | {history: [t.role_and_content() for t in turns[:-1]]} | taken,
                row.place,
            )
    return row
