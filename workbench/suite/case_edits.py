"""Corrects, removes and adds cases in a case file's text, leaving its other rows as they are."""

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from workbench.core.case import Case
from workbench.core.errors import Place
from workbench.files.delimited import NO_SEPARATOR, find_dialect, records
from workbench.files.export import is_formula
from workbench.files.rows import HEADER_WITHIN, find_header
from workbench.files.tables import JSON_SUFFIXES, holds_json_lines, parse_json
from workbench.files.yaml_edit import editable, rewritten
from workbench.files.yaml_tree import parse_yaml
from workbench.util.lists import listed_values
from workbench.util.values import as_number, as_text, fold, is_blank

REMOVED = object()
Corrections = Mapping[Case, Any]  # each case's new expected value, or REMOVED
Added = Sequence[Mapping[str, Any]]

_DELIMITED = (".csv", ".tsv", ".txt")


def is_text(path: Path) -> bool:
    """Only text is ever rewritten: no workbook, Parquet or packed file is."""
    return path.suffix.lower() in (*_DELIMITED, *JSON_SUFFIXES, ".yaml", ".yml")


def can_take(path: Path, added: Added) -> bool:
    """A CSV cannot say that `=1+1` is text."""
    if path.suffix.lower() not in _DELIMITED:
        return is_text(path)
    texts = (text for row in added for name in row for text in (name, _cell(name, row[name])))
    return not any(is_formula(text) and as_number(text) is None for text in texts)


def edit_case_file(
    path: Path, text: str, sample: Case, corrections: Corrections, added: Added, column: str
) -> str:
    """`sample` is any case from the file, by whose fields the header is found again.

    `column` is the file's name for `expected`.
    """
    kind = path.suffix.lower()
    if kind in _DELIMITED:
        return _edit_delimited(text, sample, corrections, added, column)
    if kind in JSON_SUFFIXES and holds_json_lines(path.name, text):
        lines = text.rstrip("\n").split("\n")
        for case in sorted(corrections, key=lambda case: -(case.place.line or 0)):
            index, expected = (case.place.line or 0) - 1, corrections[case]
            item = _corrected(parse_json(lines[index], case.place), expected, column)
            lines[index : index + 1] = [] if expected is REMOVED else [spelled_json(item)]
        return "\n".join([*lines, *map(spelled_json, added)]) + "\n"
    if kind in JSON_SUFFIXES:
        root = parse_json(text, Place(str(path)))
        edit_case_list(_case_list(root), corrections, added, column)
        return spelled_json(root, indent=2) + "\n"
    root = editable(parse_yaml(text, Place(str(path))))
    edit_case_list(_case_list(root), corrections, added, column)
    return rewritten(text, root)


def edit_case_list(items: list[Any], corrections: Corrections, added: Added, column: str) -> None:
    by_index = {
        int(c.place.path.rpartition("[")[2].removesuffix("]")): v for c, v in corrections.items()
    }
    for index, expected in sorted(by_index.items(), reverse=True):
        if expected is REMOVED:
            del items[index]
        else:
            items[index] = _corrected(items[index], expected, column)
    items.extend(added)


def _case_list(root: Any) -> list[Any]:
    lists = [root] if isinstance(root, list) else root.values()
    return next(
        v for v in lists if v is root or (isinstance(v, list) and v and isinstance(v[0], dict))
    )


def _corrected(item: Any, expected: Any, column: str) -> Any:
    item = {"input": item} if isinstance(item, str) else item
    item[next((key for key in item if fold(key) == fold(column)), column)] = expected
    return item


def spelled_json(value: object, indent: int | None = None) -> str:
    """JSON in which a decimal number keeps its spelling, since 1.50 in a prompt is not 1.5."""

    def spelled(part: object) -> Any:
        if isinstance(part, dict):
            return {key: spelled(item) for key, item in part.items()}
        if isinstance(part, list):
            return [spelled(item) for item in part]
        return f"\udc00{as_text(part)}" if isinstance(part, float) else part

    text = json.dumps(spelled(value), ensure_ascii=False, indent=indent)
    return re.sub('"\udc00([^"]*)"', r"\1", text)


def _edit_delimited(
    text: str, sample: Case, corrections: Corrections, added: Added, expected_in: str
) -> str:
    wanted = {fold(name) for name in (*sample.fields, expected_in)}
    dialect = find_dialect(text, wanted)
    rows = {start: list(cells) for start, cells in records(text, Place(), **dialect)}
    top = [row for row in rows.items() if not all(map(is_blank, row[1]))][:HEADER_WITHIN]
    header_line, header = top[find_header(top, wanted)[1]]
    changed, removed, width = set(), set(), len(header)

    def put(cells: list[str], name: str, value: object) -> None:
        if fold(name) not in map(fold, header):
            header.append(name)
        column = [*map(fold, header)].index(fold(name))
        cells.extend([""] * (len(header) - len(cells)))
        cells[column] = _cell(name, value)

    for case, expected in corrections.items():
        if expected is REMOVED:
            removed.add(case.place.line or 0)
        else:
            put(rows[case.place.line or 0], expected_in, expected)
            changed.add(case.place.line or 0)
    new: list[list[str]] = [[] for _ in added]
    for cells, fields in zip(new, added, strict=True):
        for name, value in fields.items():
            put(cells, name, value)
    changed |= {header_line} if len(header) > width else set()
    if dialect["delimiter"] == NO_SEPARATOR and len(header) > 1:
        dialect, changed = {"delimiter": ","}, set(rows)
    out, lines = io.StringIO(), text.split("\n")
    writer = csv.writer(out, lineterminator="\n", **dialect)
    starts = [*rows, len(lines) + (not text.endswith("\n"))]
    for start, end in zip(rows, starts[1:], strict=True):
        if start in removed:
            continue
        if start in changed:
            writer.writerow(rows[start])
        else:
            out.write("\n".join(lines[start - 1 : end - 1]) + "\n")
    writer.writerows(new)
    return out.getvalue()


def _cell(name: str, value: Any) -> str:
    if name == "tags" and listed_values(joined := ", ".join(value)) == list(value):
        return joined
    return spelled_json(value) if isinstance(value, list | dict) else as_text(value)
