"""Cases from the text that a spreadsheet puts on the clipboard."""

import csv
from collections.abc import Sequence

from workbench.core.errors import InputError, Place, suggest
from workbench.files.delimited import records
from workbench.files.rows import TableLine, all_blank, named_rows
from workbench.live.case_form import ABOUT_A_CASE, case_fields
from workbench.suite.suite import Suite
from workbench.util.values import fold, quote


def pasted_rows(text: str, suite: Suite, columns: Sequence[str] = ()) -> list[dict[str, str]]:
    """Read tab-separated rows, with or without a header, as texts by field.

    With no header, the cells are `columns`: by default the inputs, expected, tags and priority.
    """
    inputs, outputs = case_fields(suite)
    fields = _fields_by_heading(suite, [*inputs, *outputs, *ABOUT_A_CASE, "id", "split"])
    lines = [line for line in _lines(text) if not all_blank(line.cells)]
    if not lines:
        raise InputError("there are no rows to paste. Copy some from a spreadsheet first.")
    headings = [fields.get(fold(cell)) for cell in lines[0].cells if cell.strip()]
    if not (all(headings) or any(name in inputs for name in headings)):
        names = list(columns or [*inputs, *outputs, "expected", "tags", "priority"])
        if any(not all_blank(line.cells[len(names) :]) for line in lines):
            raise InputError(
                f"these rows have more columns than {', '.join(names)}. Copy their header too."
            )
        return [dict(zip(names, line.cells, strict=False)) for line in lines]
    for cell in lines[0].cells:
        if cell.strip() and fold(cell) not in fields:
            hint = suggest(cell, dict.fromkeys(fields.values()))
            raise InputError(f"the cases have no field {quote(cell)}. {hint}")
    rows = list(named_rows(lines, fields, Place()))
    if not rows:
        raise InputError("that is only a header. Copy the rows under it too.")
    return [{fields[fold(name)]: cell for name, cell in row.fields.items()} for row in rows]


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
