"""Writes rows as CSV, JSONL or XLSX, so that text stays text in a spreadsheet."""

import csv
from collections.abc import Callable, Mapping, Sequence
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
        raise InputError(f"{path} cannot be written. End its name with {', '.join(_WRITERS)}.")
    check_writable(path)
    if "input_hash" in (first_entry(path) or {}):
        raise InputError(f"{path} is a log of calls, which this would replace. Name another file.")


def export_rows(rows: Rows, path: Path) -> None:
    check_export(path)
    if keys := Secrets().keys:
        rows = without_keys(rows, keys)
    with replacing(path) as draft:
        _WRITERS[path.suffix.lower()](rows, draft)


def export_form(rows: Rows, path: Path) -> None:
    """A sheet for people to fill in, which must not replace one that they have filled."""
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
    return cell[1:] if cell.startswith("'") and is_formula(cell[1:]) else cell


def _flat(value: object) -> object:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return as_text(value) if isinstance(value, list | dict) else value


def _write_csv(rows: Rows, path: Path) -> None:
    def cell(value: object) -> object:
        value = _flat(value)
        return f"'{value}" if is_formula(value) else value

    # Excel reads a file as UTF-8 only if it starts with a byte-order mark.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerows([map(cell, row) for row in rows[:1]])
        writer.writerows(map(cell, row.values()) for row in rows)


def _write_jsonl(rows: Rows, path: Path) -> None:
    with path.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(to_json(row) + "\n" for row in rows)


def _write_xlsx(rows: Rows, path: Path) -> None:
    from xlsxwriter import Workbook

    if len(rows) > _MOST_XLSX_ROWS:
        raise InputError(f"a sheet holds {_MOST_XLSX_ROWS:,} rows. Write CSV or JSONL instead.")
    with Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        lines = [*(list(row) for row in rows[:1]), *(row.values() for row in rows)]
        for line, values in enumerate(lines):
            for column, value in enumerate(map(_flat, values)):
                if isinstance(value, str):
                    sheet.write_string(line, column, shorten(value, _LONGEST_XLSX_CELL))
                elif value is not None:
                    sheet.write(line, column, value)


_WRITERS: dict[str, Callable[[Rows, Path], None]] = {
    ".csv": _write_csv,
    ".jsonl": _write_jsonl,
    ".xlsx": _write_xlsx,
}
