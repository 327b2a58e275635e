"""Rows from one sheet of a workbook."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from workbench.core.errors import Place, suggest
from workbench.core.values import as_text, fold, is_blank
from workbench.files.grid import HEADER_WITHIN, Line, Row, find_header, named_rows
from workbench.files.text import LARGEST_FILE, read_bytes

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")


def workbook_rows(
    path: Path, sheet: str | None, wanted: Collection[str], named_at: Place
) -> Iterator[Row]:
    """With no `sheet`, it is the only one that has a known column, or else the only one in use."""
    sheets = _read(path, named_at)
    if sheet is None:
        used = [name for name, lines in sheets.items() if lines]
        likely = [n for n in used if find_header(sheets[n][:HEADER_WITHIN], wanted)[0][0]] or used
        if len(likely) > 1:
            raise named_at.error(
                f"{path} has rows in the sheets {', '.join(likely)}. "
                f"Choose one, as in {{file: {path.name}, sheet: {likely[0]}}}."
            )
        sheet = next(iter(likely or sheets))
    name = next((name for name in sheets if fold(name) == fold(sheet)), None)
    if name is None:
        raise named_at.error(f"{path} has no sheet {sheet!r}. {suggest(sheet, sheets)}")
    return named_rows(sheets[name], wanted, Place(str(path), None, f"sheet {name}"))


def _read(path: Path, named_at: Place) -> dict[str, list[Line]]:
    from python_calamine import CalamineError, CalamineWorkbook

    content = io.BytesIO(read_bytes(path, named_at))
    try:
        if zipfile.is_zipfile(content):
            unpacked = sum(part.file_size for part in zipfile.ZipFile(content).infolist())
            if unpacked > LARGEST_FILE:
                raise named_at.error(
                    f"{path} unpacks to over {LARGEST_FILE // 2**20} MB. Split it."
                )
        content.seek(0)
        book = CalamineWorkbook.from_filelike(content)
        return {name: _lines(book.get_sheet_by_name(name)) for name in book.sheet_names}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise Place(str(path)).error(
            f"this is not a workbook that can be read ({error}). Save it as XLSX, with no password."
        ) from None


def _lines(sheet: Any) -> list[Line]:
    if sheet.start is None:
        return []
    rows = enumerate(sheet.iter_rows(), 1)
    return [(n, [*map(_text, cells)]) for n, cells in rows if not all(map(is_blank, cells))]


def _text(cell: Any) -> str:
    """A cell as a spreadsheet shows it by default: to 15 digits, and 7 rather than 7.0."""
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return str(cell).upper() if isinstance(cell, bool) else as_text(cell).replace("\r\n", "\n")
