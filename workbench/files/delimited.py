"""CSV and TSV, with whichever separator the header uses."""

import csv
import io
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from workbench.core.errors import InputError, Place
from workbench.files.rows import (
    HEADER_WITHIN,
    HeaderFit,
    Row,
    TableLine,
    all_blank,
    find_header,
    named_rows,
)
from workbench.files.text import LARGEST_FILE
from workbench.util.values import Json

_SEPARATORS = ",;\t|"
NO_SEPARATOR = "\x1f"  # for a table of one column, since `csv` needs some delimiter
_SAMPLE_LENGTH = 1_000_000  # characters in which the header is looked for


def delimited_rows(text: str, wanted: Collection[str], place: Place) -> Iterator[Row]:
    """The rows of a CSV or TSV text. `wanted` has the names by which its header is known."""
    csv.field_size_limit(max(csv.field_size_limit(), LARGEST_FILE))
    dialect = find_dialect(text, wanted)
    return named_rows(records(text, place, **dialect), wanted, place)


def find_dialect(text: str, wanted: Collection[str]) -> Json:
    """The options for `csv.reader`, with the separator that gives the best header."""
    best_fit = HeaderFit(known_names=0, filled_cells=0)
    dialect: Json = {}
    for separator in _SEPARATORS:
        top = _first_lines(text, separator)
        if not top:
            continue
        guess = find_header(top, wanted)
        if guess.fit > best_fit:
            best_fit = guess.fit
            dialect = _dialect_of(top[guess.position], separator)
    return dialect


def _first_lines(text: str, separator: str) -> list[TableLine]:
    """The lines that could be the header, as far as they can be read with this separator."""
    lines: list[TableLine] = []
    with suppress(InputError):
        for line in records(text[:_SAMPLE_LENGTH], Place(), delimiter=separator, strict=False):
            if len(lines) == HEADER_WITHIN:
                break
            if not all_blank(line.cells):
                lines.append(line)
    return lines


def _dialect_of(header: TableLine, separator: str) -> Json:
    if len(header.cells) == 1:  # under a lone column name, a comma is part of the text
        separator = NO_SEPARATOR
    has_spaces = any(name.startswith(" ") for name in header.cells[1:])
    return {"delimiter": separator, "skipinitialspace": has_spaces}


def records(text: str, place: Place, strict: bool = True, **dialect: Any) -> Iterator[TableLine]:
    """Each record of the text, with the number of the line on which it starts."""
    reader = csv.reader(io.StringIO(text), strict=strict, **dialect)
    start = 1
    try:
        for cells in reader:
            yield TableLine(start, cells)
            start = reader.line_num + 1
    except csv.Error as error:
        raise place._replace(line=start).error(
            f"the quotes in this row do not pair up ({error}). "
            'Put quotes around the whole cell, and write a quote inside it as "".'
        ) from None
