"""Writes rows as CSV, JSONL or XLSX, so that text stays text in a spreadsheet."""

import csv
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from workbench.core.errors import InputError
from workbench.files.log import first_entry
from workbench.files.output import check_writable, replacing
from workbench.util.secrets import Secrets, without_keys
from workbench.util.values import as_text, shorten, to_json

Rows = Sequence[Mapping[str, object]]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_LONGEST_XLSX_CELL = 32_767
_MOST_XLSX_ROWS = 1_048_575


def check_export(path: Path) -> None:
    """Raise InputError if rows could not be written there."""
    if path.suffix.lower() not in _WRITERS:
        raise InputError(
            f"{path} cannot be written. End its name with one of {', '.join(_WRITERS)}."
        )
    check_writable(path)
    if "input_hash" in (first_entry(path) or {}):
        raise InputError(f"{path} is a log of calls, which this would replace. Name another file.")


def export_rows(rows: Rows, path: Path) -> None:
    """Write rows in the format that the file's suffix names, with any API keys hidden."""
    check_export(path)
    if keys := Secrets().keys:
        rows = without_keys(rows, keys)
    write = _WRITERS[path.suffix.lower()]
    with replacing(path) as draft:
        write(rows, draft)


def export_form(rows: Rows, path: Path) -> None:
    """Write a sheet for people to fill in. It never replaces one, which they may have filled."""
    if path.exists():
        raise InputError(
            f"{path} exists, and may hold somebody's ratings or notes. Name a new file."
        )
    export_rows(rows, path)


def is_formula(value: object) -> bool:
    """Whether a spreadsheet program might run this cell of a CSV."""
    return isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS)


def unguarded(cell: str) -> str:
    """A cell of a CSV that we wrote, without the quote that kept it from being a formula."""
    if cell.startswith("'") and is_formula(cell[1:]):
        return cell[1:]
    return cell


def _guarded(value: object) -> object:
    if is_formula(value):
        return f"'{value}"
    return value


def _as_cell(value: object) -> object:
    """A list or a mapping as one text. Any other value stays as it is."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    if isinstance(value, list | dict):
        return as_text(value)
    return value


def _header_and_values(rows: Rows) -> Iterator[Iterable[object]]:
    if rows:
        yield rows[0].keys()
    for row in rows:
        yield row.values()


def _write_csv(rows: Rows, path: Path) -> None:
    # Excel reads a file as UTF-8 only if it starts with a byte-order mark.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file)
        for values in _header_and_values(rows):
            writer.writerow([_guarded(_as_cell(value)) for value in values])


def _write_jsonl(rows: Rows, path: Path) -> None:
    with path.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(to_json(row) + "\n" for row in rows)


def _write_xlsx(rows: Rows, path: Path) -> None:
    from xlsxwriter import Workbook

    if len(rows) > _MOST_XLSX_ROWS:
        raise InputError(
            f"a sheet holds at most {_MOST_XLSX_ROWS:,} rows. Write CSV or JSONL instead."
        )
    with Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for line, values in enumerate(_header_and_values(rows)):
            for column, value in enumerate(map(_as_cell, values)):
                if isinstance(value, str):
                    sheet.write_string(line, column, shorten(value, _LONGEST_XLSX_CELL))
                elif value is not None:
                    sheet.write(line, column, value)


_WRITERS: dict[str, Callable[[Rows, Path], None]] = {
    ".csv": _write_csv,
    ".jsonl": _write_jsonl,
    ".xlsx": _write_xlsx,
}
