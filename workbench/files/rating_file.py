"""Ratings in a file that a team commits: a line each, in an order that spreads new ones out."""

import csv
import json
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from workbench.core.annotation import Annotation, newest, rater_key
from workbench.core.errors import Place
from workbench.core.options import Options
from workbench.files.export import export_rows, unguarded
from workbench.files.output import write_text
from workbench.files.tables import parse_json, read_rows
from workbench.files.text import read_text
from workbench.util.values import Json, as_text, data_in, fold, to_json

_CONFLICT_MARKERS = ("<<<<<<<", ">>>>>>>")
_Data = BeforeValidator(data_in)  # a cell of a CSV holds a list or a mapping as text


class _Line(Options):
    """One rating as the file holds it, with the time at which it was given."""

    item: str
    rater: str
    time: str = ""
    verdict: Literal["pass", "fail"] | None = None
    criteria: Annotated[dict[str, Literal["pass", "fail"]], _Data] = Field(default_factory=dict)
    scores: Annotated[dict[str, int], _Data] = Field(default_factory=dict)
    note: str = ""
    picked: Annotated[tuple[str, ...], _Data] = ()
    judges: Annotated[tuple[str, ...] | None, _Data] = None
    mode: str = ""


def read_ratings(path: Path) -> list[Annotation]:
    """The ratings in a file. If a merge has left two of one rater on one item, the later counts."""
    lines = sorted(_read_lines(path), key=lambda line: (line.time, repr(line)))
    return newest(Annotation(**line.model_dump(exclude={"time"})) for line in lines)


def add_ratings(path: Path, ratings: Iterable[Annotation]) -> None:
    """Add ratings to a file. Each replaces any earlier one by its rater on its item."""
    now = datetime.now(UTC).isoformat(timespec="microseconds")
    earlier = sorted(_read_lines(path), key=lambda line: line.time)
    latest = {(line.item, rater_key(line.rater)): line for line in earlier}
    for rating in ratings:
        latest[rating.item, rater_key(rating.rater)] = _Line(time=now, **rating._asdict())
    if not path.exists():
        _set_union_merge(path)
    lines = [latest[key] for key in sorted(latest)]
    if _is_table(path):
        has_modes = any(line.mode for line in lines)
        export_rows([_table_row(line, has_modes) for line in lines], path)
    else:
        rows = [line.model_dump(mode="json", exclude_defaults=True) for line in lines]
        write_text(path, "".join(to_json(row) + "\n" for row in rows))


def _is_table(path: Path) -> bool:
    return path.suffix.lower() == ".csv"


def _table_row(line: _Line, has_modes: bool) -> dict[str, str]:
    row = line.model_dump(mode="json", exclude=None if has_modes else {"mode"})
    if row["note"]:  # as JSON, since a rating must stay on one line for git to merge it
        row["note"] = to_json(row["note"])
    return {name: as_text(value) for name, value in row.items()}


def _read_lines(path: Path) -> list[_Line]:
    if not path.exists():
        return []
    texts: dict[Place, str] = {}
    for number, text in enumerate(read_text(path, Place()).split("\n"), 1):
        place = Place(str(path), number)
        if text.startswith(_CONFLICT_MARKERS):
            raise place.error("this is a merge conflict. Keep both sides, and delete git's marks.")
        if text.strip():
            texts[place] = text
    if texts and _is_table(path):
        return _read_table(_table_rows(path, texts))
    return [_Line.parse(parse_json(text, place), place) for place, text in texts.items()]


def _table_rows(path: Path, texts: dict[Place, str]) -> Iterable[tuple[Json, Place]]:
    """A table's rows. After a merge, only one branch's may have the last column, `mode`."""
    rows = {place: text.strip("\ufeff\r") for place, text in texts.items()}
    columns = list(_Line.model_fields)
    header = ",".join(columns)
    is_one_row_a_line = all(text.count('"') % 2 == 0 for text in rows.values())
    if header not in rows.values() or not is_one_row_a_line:
        return read_rows(path, Path(), wanted=columns, place=Place())
    table = []
    for place, cells in zip(rows, csv.reader(rows.values()), strict=True):
        if any(cells[len(columns) :]):
            raise place.error(
                "this row has more cells than columns. Put quotes around text that has a comma."
            )
        table.append((dict(zip(columns, cells, strict=False)), place))
    return table


def _read_table(rows: Iterable[tuple[Json, Place]]) -> list[_Line]:
    lines = []
    for fields, place in rows:
        row = _filled_cells(fields)
        if "verdict" in row:
            row["verdict"] = fold(row["verdict"])
        if row.get("note", "").startswith('"'):
            row["note"] = parse_json(row["note"], place)
        is_repeated_header = row.get("item") == "item"
        if row and not is_repeated_header:
            lines.append(_Line.parse(row, place))
    return lines


def _filled_cells(fields: Json) -> dict[str, str]:
    cells = {}
    for name, value in fields.items():
        if text := unguarded(as_text(value)).strip():
            cells[fold(name)] = text
    return cells


def _set_union_merge(path: Path) -> None:
    """Have git keep the lines of both branches, where they have added some at the same place."""
    attributes_file = path.with_name(".gitattributes")
    pattern = json.dumps(f"/{path.name}", ensure_ascii=False)
    rule = f"{pattern} merge=union"
    rules = read_text(attributes_file, Place()) if attributes_file.exists() else ""
    if rule not in rules:
        write_text(attributes_file, f"{rules.rstrip()}\n{rule}\n".lstrip())
