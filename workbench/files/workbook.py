"""Rows from one sheet of a workbook."""

import io
import re
import zipfile
from collections.abc import Collection, Iterator, Mapping
from functools import reduce
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import fromstring

from workbench.core.errors import Place, suggest
from workbench.files.rows import HEADER_WITHIN, Line, Row, find_header, named_rows
from workbench.files.text import LARGEST_FILE, read_bytes
from workbench.util.values import as_text, fold, is_blank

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
        errors = _error_cells(content) if path.suffix.lower() in (".xlsx", ".xlsm") else {}
        return {
            name: _lines(book.get_sheet_by_name(name), errors.get(name, {}))
            for name in book.sheet_names
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise Place(str(path)).error(
            f"this is not a workbook that can be read ({error}). Save it as XLSX, with no password."
        ) from None


def _lines(sheet: Any, errors: Mapping[int, Mapping[int, str]]) -> list[Line]:
    if sheet.start is None:
        return []
    lines: list[Line] = []
    for number, cells in enumerate(sheet.iter_rows(), 1):
        for column, error in errors.get(number, {}).items():
            cells[column - sheet.start[1]] = error
        if not all(map(is_blank, cells)):
            lines.append((number, [*map(_text, cells)]))
    return lines


def _error_cells(content: io.BytesIO) -> dict[str, dict[int, dict[int, str]]]:
    """What each cell such as #N/A shows, by sheet, row and column. calamine gives them as empty."""
    found: dict[str, dict[int, dict[int, str]]] = {}
    if not zipfile.is_zipfile(content):
        return found
    book = zipfile.ZipFile(content)
    links = fromstring(book.read("xl/_rels/workbook.xml.rels"))
    files = {link.get("Id"): link.get("Target", "").rpartition("xl/")[2] for link in links}
    for sheet in fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        xml = book.read(f"xl/{files[link]}")
        for cell in fromstring(xml).iterfind(".//{*}c[@t='e'][@r]") if b't="e"' in xml else ():
            letters, row = re.findall(r"\D+|\d+", cell.attrib["r"])
            column = reduce(lambda total, letter: total * 26 + ord(letter) - 64, letters, 0) - 1
            rows = found.setdefault(sheet.attrib["name"], {})
            rows.setdefault(int(row), {})[column] = cell.findtext("{*}v") or "#N/A"
    return found


def _text(cell: object) -> str:
    """A cell as a spreadsheet shows it by default: to 15 digits, and 7 rather than 7.0."""
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return str(cell).upper() if isinstance(cell, bool) else as_text(cell).replace("\r\n", "\n")
