"""Rows from one sheet of a workbook."""

import io
import re
import zipfile
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import fromstring

from workbench.core.errors import Place, suggest
from workbench.files.rows import HEADER_WITHIN, Row, TableLine, all_blank, find_header, named_rows
from workbench.files.text import LARGEST_FILE, read_bytes, too_large_unpacked
from workbench.util.values import as_text, fold

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")

_ErrorCells = dict[int, dict[int, str]]  # by row from 1, and then by column from 0


def workbook_rows(
    path: Path, sheet: str | None, wanted: Collection[str], named_at: Place
) -> Iterator[Row]:
    """The rows of a sheet. `sheet` may be None if only one sheet is likely to hold them."""
    sheets = _read_sheets(path, named_at)
    if sheet is None:
        likely = _likely_sheets(sheets, wanted)
        if len(likely) > 1:
            raise named_at.error(
                f"{path} has rows in the sheets {', '.join(likely)}. "
                f"Choose one, as in {{file: {path.name}, sheet: {likely[0]}}}."
            )
        sheet = next(iter(likely or sheets))
    for name, lines in sheets.items():
        if fold(name) == fold(sheet):
            return named_rows(lines, wanted, Place(file=str(path), path=f"sheet {name}"))
    raise named_at.error(f"{path} has no sheet {sheet!r}. {suggest(sheet, sheets)}")


def _likely_sheets(sheets: Mapping[str, list[TableLine]], wanted: Collection[str]) -> list[str]:
    """The sheets that have a known column or, if none has, all that are not empty."""
    in_use = [name for name, lines in sheets.items() if lines]
    with_known_column = [
        name for name in in_use if find_header(sheets[name][:HEADER_WITHIN], wanted).fit.known_names
    ]
    return with_known_column or in_use


def _read_sheets(path: Path, named_at: Place) -> dict[str, list[TableLine]]:
    from python_calamine import CalamineError, CalamineWorkbook

    content = io.BytesIO(read_bytes(path, named_at))
    try:
        if _unpacked_size(content) > LARGEST_FILE:
            raise too_large_unpacked(path, named_at)
        content.seek(0)
        book = CalamineWorkbook.from_filelike(content)
        errors = {}
        if path.suffix.lower() in (".xlsx", ".xlsm") and zipfile.is_zipfile(content):
            errors = _error_cells_by_sheet(zipfile.ZipFile(content))
        return {
            name: _filled_lines(book.get_sheet_by_name(name), errors.get(name, {}))
            for name in book.sheet_names
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise Place(str(path)).error(
            f"this is not a workbook that can be read ({error}). Save it as XLSX, with no password."
        ) from None


def _unpacked_size(content: io.BytesIO) -> int:
    """How many bytes a zip archive unpacks to, or 0 for any other file."""
    if not zipfile.is_zipfile(content):
        return 0
    return sum(part.file_size for part in zipfile.ZipFile(content).infolist())


def _filled_lines(sheet: Any, errors: _ErrorCells) -> list[TableLine]:
    if sheet.start is None:
        return []
    _, first_column = sheet.start
    lines = []
    for number, cells in enumerate(sheet.iter_rows(), 1):
        for column, error in errors.get(number, {}).items():
            cells[column - first_column] = error
        if not all_blank(cells):
            lines.append(TableLine(number, [_as_shown(cell) for cell in cells]))
    return lines


def _error_cells_by_sheet(book: zipfile.ZipFile) -> dict[str, _ErrorCells]:
    """What each cell such as #N/A shows. calamine gives them as empty, so this reads the XML."""
    files = {}  # by the id of the link to each
    for link in fromstring(book.read("xl/_rels/workbook.xml.rels")):
        files[link.get("Id")] = link.get("Target", "").rpartition("xl/")[2]
    errors = {}
    for sheet in fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        link_id = next(value for key, value in sheet.items() if key.endswith("}id"))
        sheet_xml = book.read(f"xl/{files[link_id]}")
        if b't="e"' in sheet_xml:  # which spares parsing most sheets
            errors[sheet.attrib["name"]] = _error_cells(sheet_xml)
    return errors


def _error_cells(sheet_xml: bytes) -> _ErrorCells:
    errors: _ErrorCells = {}
    # Such a cell is written as <c r="B7" t="e"><v>#N/A</v></c>.
    for cell in fromstring(sheet_xml).iterfind(".//{*}c[@t='e'][@r]"):
        letters, row = re.findall(r"\D+|\d+", cell.attrib["r"])
        errors_in_row = errors.setdefault(int(row), {})
        errors_in_row[_column_index(letters)] = cell.findtext("{*}v") or "#N/A"
    return errors


def _column_index(letters: str) -> int:
    """The position of a column from its letters: A is 0, Z is 25 and AA is 26."""
    number = 0
    for letter in letters:
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1


def _as_shown(cell: object) -> str:
    """A cell as a spreadsheet shows it by default: to 15 digits, and 7 rather than 7.0."""
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, bool):
        return str(cell).upper()
    return as_text(cell).replace("\r\n", "\n")
