"""Corrects, removes and adds cases in a case file's text, leaving its other rows as they are."""

import csv
import io
import json
import re
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from workbench.core.case import Case
from workbench.core.errors import Place
from workbench.files.delimited import NO_SEPARATOR, find_dialect, records
from workbench.files.export import is_formula
from workbench.files.rows import CODE_FENCE, HEADER_WITHIN, all_blank, find_header
from workbench.files.tables import JSON_SUFFIXES, holds_json_lines, parse_json
from workbench.files.yaml_edit import editable, rewritten
from workbench.files.yaml_tree import parse_yaml
from workbench.util.lists import listed_values
from workbench.util.values import as_number, as_text, fold, is_blank

REMOVED = object()
NewCases = Sequence[Mapping[str, Any]]  # the fields of each

_DELIMITED = (".csv", ".tsv", ".txt")
_NUMBER_MARK = "\udc00"  # a lone surrogate, which valid text never holds


class CaseFileEdits(NamedTuple):
    """The edits to the cases of one file."""

    corrections: Mapping[Case, Any]  # each case's new values by the file's column, or REMOVED
    added: NewCases


def is_text(path: Path) -> bool:
    """Tell whether it is a text file. No workbook, Parquet or packed file is ever rewritten."""
    return path.suffix.lower() in (*_DELIMITED, *JSON_SUFFIXES, ".yaml", ".yml")


def can_take(path: Path, added: NewCases) -> bool:
    """Tell whether these cases can be written into the file.

    A CSV takes no case that looks like a formula, since it cannot say that `=1+1` is text.
    """
    if path.suffix.lower() not in _DELIMITED:
        return is_text(path)
    for fields in added:
        for name, value in fields.items():
            if _looks_like_formula(name) or _looks_like_formula(_cell_text(name, value)):
                return False
    return True


def _looks_like_formula(text: str) -> bool:
    return is_formula(text) and as_number(text) is None


def edit_case_file(path: Path, text: str, edits: CaseFileEdits, *, columns: Collection[str]) -> str:
    """Give a case file's text after the edits.

    `columns` names some of the file's columns, by which its header is found again.
    """
    suffix = path.suffix.lower()
    if suffix in _DELIMITED:
        return _edit_delimited(text, edits, columns)
    if suffix in JSON_SUFFIXES and holds_json_lines(path.name, text):
        return _edit_json_lines(text, edits)
    if suffix in JSON_SUFFIXES:
        root = parse_json(text, Place(str(path)))
        edit_case_list(_case_list(root), edits)
        return spelled_json(root, indent=2) + "\n"
    root = editable(parse_yaml(text, Place(str(path))))
    edit_case_list(_case_list(root), edits)
    return rewritten(text, root)


def edit_case_list(items: list[Any], edits: CaseFileEdits) -> None:
    """Make the edits in a list of cases from JSON or YAML."""
    by_index = {_index_of(case): changes for case, changes in edits.corrections.items()}
    for index in sorted(by_index, reverse=True):  # from the end, so that removing moves no other
        changes = by_index[index]
        if changes is REMOVED:
            del items[index]
        else:
            items[index] = _corrected(items[index], changes)
    items.extend(edits.added)


def _index_of(case: Case) -> int:
    """Give a case's index in its list, from a place such as `cases[3]`."""
    return int(case.place.path.rpartition("[")[2].removesuffix("]"))


def _line_of(case: Case) -> int:
    return case.place.line or 0


def _case_list(root: Any) -> list[Any]:
    """Find the cases in a document: it is their list, or its first list of mappings is."""
    if isinstance(root, list):
        return root
    lists = (value for value in root.values() if isinstance(value, list) and value)
    return next(items for items in lists if isinstance(items[0], dict))


def _corrected(item: Any, changes: Mapping[str, object]) -> Any:
    """Set some of an item's values, each under the key as the item spells it."""
    if isinstance(item, str):
        text = changes.get("input")
        if len(changes) == 1 and text and isinstance(text, str):
            return text
        item = {"input": item}
    for column, value in changes.items():
        key = next((key for key in item if fold(key) == fold(column)), column)
        item[key] = value
    return item


def _edit_json_lines(text: str, edits: CaseFileEdits) -> str:
    lines = text.rstrip("\n").split("\n")
    for case in sorted(edits.corrections, key=_line_of, reverse=True):
        index = _line_of(case) - 1
        changes = edits.corrections[case]
        item = parse_json(lines[index], case.place)
        if changes is REMOVED:
            del lines[index]
        else:
            lines[index] = spelled_json(_corrected(item, changes))
    lines.extend(spelled_json(fields) for fields in edits.added)
    return "\n".join(lines) + "\n"


def spelled_json(value: object, indent: int | None = None) -> str:
    """Write JSON in which a decimal keeps its spelling, since 1.50 in a prompt is not 1.5."""
    text = json.dumps(_with_decimals_marked(value), ensure_ascii=False, indent=indent)
    return re.sub(f'"{_NUMBER_MARK}([^"]*)"', r"\1", text)  # takes off the mark and the quotes


def _with_decimals_marked(value: object) -> Any:
    """Replace each decimal by a text: the mark, and then the decimal's spelling."""
    if isinstance(value, dict):
        return {key: _with_decimals_marked(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_decimals_marked(item) for item in value]
    if isinstance(value, float):
        return _NUMBER_MARK + as_text(value)
    return value


def _edit_delimited(text: str, edits: CaseFileEdits, columns: Collection[str]) -> str:
    table = _DelimitedText(text, {fold(name) for name in columns})
    for case, changes in edits.corrections.items():
        if changes is REMOVED:
            table.remove_row(_line_of(case))
            continue
        for column, value in changes.items():
            table.set_cell(_line_of(case), column, value)
    for fields in edits.added:
        table.add_row(fields)
    return table.edited_text()


class _DelimitedText:
    """A CSV or TSV text that is being edited. A row is known by the line on which it starts."""

    def __init__(self, text: str, column_names: set[str]) -> None:
        self._text = text
        self._dialect = find_dialect(text, column_names)
        self._rows = {line: list(cells) for line, cells in records(text, Place(), **self._dialect)}
        filled = [
            (line, cells) for line, cells in self._rows.items() if not all(map(is_blank, cells))
        ]
        top = filled[:HEADER_WITHIN]
        _, header_position = find_header(top, column_names)
        self._header_line, self._header = top[header_position]
        self._old_header = list(self._header)
        self._changed: set[int] = set()
        self._removed: set[int] = set()
        self._new_rows: list[list[str]] = []

    def remove_row(self, line: int) -> None:
        self._removed.add(line)

    def set_cell(self, line: int, name: str, value: object) -> None:
        self._put(self._rows[line], name, value)
        self._changed.add(line)

    def add_row(self, fields: Mapping[str, Any]) -> None:
        cells: list[str] = []
        for name, value in fields.items():
            self._put(cells, name, value)
        self._new_rows.append(cells)

    def edited_text(self) -> str:
        """Write the changed rows anew, and copy all others, with a cell for each new column."""
        dialect = self._dialect
        changed = self._changed
        has_grown = self._header != self._old_header
        if dialect["delimiter"] == NO_SEPARATOR and len(self._header) > 1:
            # A lone column has gained others, so its commas now need quotes in every row.
            dialect = {"delimiter": ","}
            changed = set(self._rows)
        lines = self._text.removesuffix("\n").split("\n")
        output = io.StringIO()
        writer = csv.writer(output, lineterminator="\n", **dialect)
        for start, next_start in pairwise([*self._rows, len(lines) + 1]):
            if start in self._removed:
                continue
            cells = self._rows[start]
            gaps = self._gaps(cells) if start > self._header_line else []
            if has_grown and cells == self._old_header:  # a repeat of the header must stay one
                writer.writerow(self._header)
            elif start in changed:
                writer.writerow(cells + gaps)
            else:
                padding = dialect["delimiter"] * len(gaps) if has_grown else ""
                output.write("\n".join(lines[start - 1 : next_start - 1]) + padding + "\n")
        writer.writerows(cells + self._gaps(cells) for cells in self._new_rows)
        return output.getvalue()

    def _gaps(self, cells: list[str]) -> list[str]:
        """Give the empty cells that make a row as wide as the header, if it holds a case."""
        if all_blank(cells) or cells == [CODE_FENCE]:
            return []
        return [""] * (len(self._header) - len(cells))

    def _put(self, cells: list[str], name: str, value: object) -> None:
        column = self._find_or_add_column(name)
        missing = len(self._header) - len(cells)
        cells.extend("" for _ in range(missing))
        cells[column] = _cell_text(name, value)

    def _find_or_add_column(self, name: str) -> int:
        for index, heading in enumerate(self._header):
            if fold(heading) == fold(name):
                return index
        self._header.append(name)
        self._changed.add(self._header_line)
        return len(self._header) - 1


def _cell_text(name: str, value: Any) -> str:
    """Spell a value for a table's cell. Tags are joined by commas if they read back the same."""
    if name == "tags":
        joined = ", ".join(value)
        if listed_values(joined) == list(value):
            return joined
    if isinstance(value, list | dict):
        return spelled_json(value)
    return as_text(value)
