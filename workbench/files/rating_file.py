"""Ratings in a file that a team commits: a line each, in an order that spreads new ones out."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from workbench.core.errors import Place
from workbench.core.options import Options
from workbench.core.rating import Rating, newest, rater_key
from workbench.files.export import export_rows, unguarded
from workbench.files.output import write_text
from workbench.files.tables import parse_json, read_rows
from workbench.files.text import read_text
from workbench.util.values import as_text, data_in, fold, to_json

_Data = BeforeValidator(data_in)


class _Line(Options):
    item: str
    rater: str
    time: str = ""
    verdict: Literal["pass", "fail"] | None = None
    criteria: Annotated[dict[str, Literal["pass", "fail"]], _Data] = Field(default_factory=dict)
    scores: Annotated[dict[str, int], _Data] = Field(default_factory=dict)
    note: str = ""
    picked: Annotated[tuple[str, ...], _Data] = ()
    judges: Annotated[tuple[str, ...] | None, _Data] = None


def read_ratings(path: Path) -> list[Rating]:
    """A merge may leave two lines of one rater on one item. The later by its time counts."""
    lines = sorted(_lines(path), key=lambda line: (line.time, repr(line)))
    return newest(Rating(**line.model_dump(exclude={"time"})) for line in lines)


def add_ratings(path: Path, ratings: Iterable[Rating]) -> None:
    now = datetime.now(UTC).isoformat(timespec="microseconds")
    lines = {
        (each.item, rater_key(each.rater)): each
        for each in sorted(_lines(path), key=lambda line: line.time)
    }
    for rating in ratings:
        lines[rating.item, rater_key(rating.rater)] = _Line(time=now, **rating._asdict())
    if not path.exists():
        _merge_by_union(path)
    if _is_table(path):
        rows = [lines[key].model_dump(mode="json") for key in sorted(lines)]
        for row in rows:  # a rating must stay on one line, for git to merge it
            row["note"] = row["note"] and to_json(row["note"])
        export_rows([{name: as_text(value) for name, value in row.items()} for row in rows], path)
    else:
        rows = [lines[key].model_dump(mode="json", exclude_defaults=True) for key in sorted(lines)]
        write_text(path, "".join(to_json(row) + "\n" for row in rows))


def _is_table(path: Path) -> bool:
    return path.suffix.lower() == ".csv"


def _lines(path: Path) -> list[_Line]:
    text = read_text(path, Place()) if path.exists() else ""
    numbered = [
        (Place(str(path), n), line) for n, line in enumerate(text.split("\n"), 1) if line.strip()
    ]
    for place in (place for place, line in numbered if line.startswith(("<<<<<<<", ">>>>>>>"))):
        raise place.error("this is a merge conflict. Keep both sides, and delete git's marks.")
    if not (numbered and _is_table(path)):
        return [_Line.parse(parse_json(line, place), place) for place, line in numbered]
    lines = []
    for fields, place in read_rows(path, Path(), _Line.model_fields, Place()):
        row = {fold(n): text for n, v in fields.items() if (text := unguarded(as_text(v)).strip())}
        if "verdict" in row:
            row["verdict"] = fold(row["verdict"])
        if row.get("note", "").startswith('"'):
            row["note"] = parse_json(row["note"], place)
        lines += [_Line.parse(row, place)] if row.get("item") != "item" else []
    return lines


def _merge_by_union(path: Path) -> None:
    """Has git keep both sides' lines, where two branches have added some at the same place."""
    file, rule = (
        path.with_name(".gitattributes"),
        f"{json.dumps('/' + path.name, ensure_ascii=False)} merge=union",
    )
    old = read_text(file, Place()) if file.exists() else ""
    if rule not in old:
        write_text(file, f"{old.rstrip()}\n{rule}\n".lstrip())
