"""Where a case's fields stand in the rows of its file: `columns`, read backwards."""

from collections.abc import Mapping, Sequence
from typing import Any

from workbench.core.case import Case
from workbench.core.errors import InputError, Place
from workbench.files.nesting import leads_into, with_value_at
from workbench.files.rows import Row
from workbench.suite.case_edits import spelled_json
from workbench.suite.case_names import title
from workbench.suite.sources import column_renames
from workbench.util.values import Json, fold, is_blank, quote


class CaseColumns:
    """The columns of one case file. `rows` are as the file has them, before `columns` applies."""

    def __init__(self, rows: Sequence[Row], columns: Mapping[str, str]) -> None:
        self._rows = {_position(row.place): row.fields for row in rows}
        self._spellings = {fold(name): name for row in rows for name in row.fields}
        renames = column_renames(rows, columns)
        self._new_names = renames.new_names
        self._columns = {fold(field): column for column, field in renames.new_names.items()}
        self._paths = {fold(field): path for field, path in renames.nested_paths.items()}

    def column_of(self, field: str) -> str | None:
        """Name a field's column, or give None if the column of that name means something else."""
        if fold(field) in self._columns:
            return self._spellings[self._columns[fold(field)]]
        return None if fold(field) in self._new_names else field

    def new_row(self, fields: Json) -> Json | None:
        """Give a new case as a row of the file, or None if no row would read as that case."""
        row = {}
        for field, value in fields.items():
            column = self.column_of(field)
            if column is None or self._paths:
                return None
            row[column] = value
        return row

    def corrections(self, case: Case, changes: Json) -> Json:
        """Give the new values of a case's row. Raises InputError if a field has no place there."""
        row: Json = {}
        for field, value in changes.items():
            if path := self._paths.get(fold(field)):
                saved = self._rows[_position(case.place)]
                row |= self._with_nested(saved | row, path, value)
            elif column := self.column_of(field):
                row[column] = value
            else:
                raise InputError(
                    f"the {field} of the case {quote(title(case), 40)} cannot be saved, since the "
                    f"column {field!r} means something else. Rename that column, or undo this edit."
                )
        return row

    def _with_nested(self, row: Json, path: str, value: Any) -> Json:
        """Give the column that a path leads into, with another value at the path's end."""
        column = next(name for name in (*row, *self._spellings.values()) if leads_into(path, name))
        old = row.get(column)
        rest = path.split(".", column.count(".") + 1)[-1]
        new = with_value_at(old, rest, value)
        is_json_in_a_text = isinstance(old, str) and not is_blank(old)
        return {column: spelled_json(new) if is_json_in_a_text else new}


def _position(place: Place) -> object:
    """Give what tells a row from the others of its file: its place in a list, or its line."""
    return place.path or place.line
