"""Cases from the text that a spreadsheet puts on the clipboard."""

import csv
from collections.abc import Sequence
from typing import NamedTuple

from workbench.core.errors import InputError, Place, suggest
from workbench.files.delimited import records
from workbench.files.rows import TableLine, all_blank
from workbench.live.case_form import ABOUT_A_CASE, case_fields
from workbench.suite.suite import Suite
from workbench.util.values import fold, quote


class PastedTable(NamedTuple):
    """Pasted cells, and the field that each column seems to be. An unknown one's is empty."""

    header: list[str]  # empty if there is none
    rows: list[list[str]]
    columns: list[str]


def pasted_fields(suite: Suite) -> list[str]:
    """List the fields that a column can be."""
    inputs, outputs = case_fields(suite)
    return [*inputs, *outputs, *ABOUT_A_CASE, "id", "split"]


def pasted_table(text: str, suite: Suite, has_header: bool | None = None) -> PastedTable:
    """Read tab-separated rows. With no header, they are inputs, expected, tags and priority."""
    inputs, outputs = case_fields(suite)
    fields = _fields_by_heading(suite, pasted_fields(suite))
    lines = [list(line.cells) for line in _lines(text) if not all_blank(line.cells)]
    if not lines:
        raise InputError("there are no rows to paste. Copy some from a spreadsheet first.")
    width = 1 + max(index for line in lines for index, cell in enumerate(line) if cell.strip())
    rows = [_padded(line, width) for line in lines]
    if has_header is None:
        headings = [fields.get(fold(cell)) for cell in rows[0] if cell.strip()]
        has_header = all(headings) or any(name in inputs for name in headings)
    if not has_header:
        usual = [*inputs, *outputs, "expected", "tags", "priority"]
        return PastedTable([], rows, columns=_padded(usual, width))
    header = rows[0]
    columns = [fields.get(fold(cell), "") for cell in header]
    return PastedTable(header, [row for row in rows if row != header], columns)


def pasted_rows(
    text: str, suite: Suite, columns: Sequence[str] = (), has_header: bool | None = None
) -> list[dict[str, str]]:
    """Read tab-separated rows as texts by field.

    `columns` has each column's field, or an empty text to leave it out. Without that, a column
    whose field is not known is an error, so that nothing is lost unseen.
    """
    table = pasted_table(text, suite, has_header)
    if not table.rows:
        raise InputError("you pasted only a header. Copy the rows under it too.")
    if not columns:
        _check_columns_are_known(table, suite)
        columns = table.columns
    for name in filter(None, columns):
        if columns.count(name) > 1:
            raise InputError(f"two columns would both be read as {name}. Leave one out.")
    return [
        {name: cell for name, cell in zip(columns, row, strict=False) if name} for row in table.rows
    ]


def _check_columns_are_known(table: PastedTable, suite: Suite) -> None:
    for index, name in enumerate(table.columns):
        if name or all_blank([row[index] for row in table.rows]):
            continue
        if not table.header:
            known = ", ".join(filter(None, table.columns))
            raise InputError(f"these rows have more columns than {known}. Copy their header too.")
        heading = table.header[index]
        if not heading.strip():
            raise InputError(f"column {index + 1} has no heading. Give it one, or leave it out.")
        hint = suggest(heading, pasted_fields(suite))
        raise InputError(f"the cases have no field {quote(heading)}. {hint}")


def _padded(cells: Sequence[str], width: int) -> list[str]:
    return [*cells, *[""] * width][:width]


def _lines(text: str) -> list[TableLine]:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    try:
        return list(records(text, Place(), delimiter="\t"))
    except InputError:  # a spreadsheet leaves the quotes of a one-line cell as they are
        return list(records(text, Place(), delimiter="\t", quoting=csv.QUOTE_NONE))


def _fields_by_heading(suite: Suite, names: Sequence[str]) -> dict[str, str]:
    """Give each field by its folded name, and by what the suite's `columns` calls it."""
    fields = {fold(name): name for name in names}
    renamed = {}
    for one, other in suite.columns.items():
        for heading, name in (one, other), (other, one):
            if fold(name) in fields:
                renamed[fold(heading)] = fields[fold(name)]
    return renamed | fields
