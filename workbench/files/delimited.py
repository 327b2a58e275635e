"""CSV and TSV, with whichever separator the header uses."""

import csv
import io
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from workbench.core.errors import InputError, Place
from workbench.files.rows import HEADER_WITHIN, Line, Row, find_header, named_rows
from workbench.files.text import LARGEST_FILE
from workbench.util.values import Json, is_blank

_SEPARATORS = ",;\t|"
NO_SEPARATOR = "\x1f"


def delimited_rows(text: str, wanted: Collection[str], place: Place) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), LARGEST_FILE))
    return named_rows(records(text, place, **find_dialect(text, wanted)), wanted, place)


def find_dialect(text: str, wanted: Collection[str]) -> Json:
    best: tuple[int, int] = (0, 0)
    dialect: Json = {}
    for separator in _SEPARATORS:
        top: list[Line] = []
        with suppress(InputError):
            for line in records(text[:1_000_000], Place(), delimiter=separator, strict=False):
                if len(top) == HEADER_WITHIN:
                    break
                if not all(map(is_blank, line[1])):
                    top.append(line)
        if not top:
            continue
        fit, position = find_header(top, wanted)
        header = top[position][1]
        if fit > best:
            # Under a lone column name, a comma is part of the text.
            best, dialect = fit, {"delimiter": separator if len(header) > 1 else NO_SEPARATOR}
            dialect["skipinitialspace"] = any(name.startswith(" ") for name in header[1:])
    return dialect


def records(text: str, place: Place, strict: bool = True, **dialect: Any) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text), strict=strict, **dialect)
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise place._replace(line=start).error(
            f"the quotes in this row do not pair up ({error}). "
            'Put quotes around the whole cell, and write a quote inside it as "".'
        ) from None
