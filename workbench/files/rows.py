"""Turns a grid of cells, as a spreadsheet holds it, into rows with named fields."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from workbench.core.errors import Place
from workbench.util.values import Json, as_text, fold, is_blank, quote

HEADER_WITHIN = 30  # rows that are not empty
_TOTALS = ("total", "totals", "grand total", "合计", "总计")

Line = tuple[int, Sequence[Any]]  # its number in the file, and its cells


class Row(NamedTuple):
    fields: Json
    place: Place


def find_header(lines: Sequence[Line], wanted: Collection[str]) -> tuple[tuple[int, int], int]:
    """How well the likeliest header fits, and its position. Anything above it is a title.

    It is the first row that holds the most `wanted` names, or else the first widest row.
    """
    fits = [
        (len({fold(as_text(cell)[:200]) for cell in cells}.intersection(wanted)), _filled(cells))
        for _, cells in lines
    ]
    position = max(range(len(fits)), key=lambda i: (fits[i][0], 0 if fits[i][0] else fits[i][1]))
    return fits[position], position


def named_rows(lines: Iterable[Line], wanted: Collection[str], place: Place) -> Iterator[Row]:
    """The rows under the header. Empty rows, and the header's own repeats, are left out."""
    lines = (line for line in lines if not all(map(is_blank, line[1])))
    top = list(islice(lines, HEADER_WITHIN))
    if not top:
        return
    (known, _), position = find_header(top, wanted)
    _check_is_header(top, position, bool(known), place)
    header_line, header = top[position]
    names = [" ".join(as_text(cell).split()) for cell in header]
    _check_distinct(names, place._replace(line=header_line))
    first = next(i for i, name in enumerate(names) if name)  # pandas puts its index before it
    unnamed = [i for i, name in enumerate(names) if i > first and not name]
    for number, cells in chain(top[position + 1 :], lines):
        if cells == header or (len(cells) == 1 and cells[0] == "```"):
            continue
        here = Place(place.file, number, place.path)
        if _is_total(cells):
            raise here.error(
                "this looks like a row of totals. Remove it, or fill in its empty cells."
            )
        for column in chain(unnamed, range(len(names), len(cells))):
            if column < len(cells) and not is_blank(cells[column]):
                raise here.error(
                    f"{quote(cells[column])} is in column {column + 1}, which has no name on line "
                    f"{header_line}. Name the column, or put quotes around text that holds the "
                    "separator."
                )
        padded = chain(cells, [""] * (len(names) - len(cells)))
        fields = {name: cell for name, cell in zip(names, padded, strict=False) if name}
        if not all(map(is_blank, fields.values())):
            yield Row(fields, here)


def _check_is_header(top: Sequence[Line], position: int, is_known: bool, place: Place) -> None:
    """Raise InputError if the likeliest header is a case, which would be lost as such."""
    if is_known and (
        position == 0 or any(_filled(c) != _filled(top[position][1]) for _, c in top[:position])
    ):
        return
    number, first = top[0] if is_known else top[position]
    if is_known and _filled(first) < 2:
        return
    for column, cell in enumerate(as_text(cell).strip() for cell in first):
        below = [
            as_text(c[column]).strip()
            for n, c in top
            if n > number and column < len(c) and c != first
        ]
        is_sentence = len(cell.split()) > 4 or cell.endswith(("?", "？", "。"))
        if cell and below and (cell in below or (is_sentence and not is_known)):
            raise place._replace(line=number).error(
                f"this looks like a case and not a header, since it holds {quote(cell, 50)}. A "
                "table needs a header: add a first row that names the columns, such as "
                f"`{'input,A,B,C,D,expected' if len(first) == 6 else 'input,expected'}`."
            )


def _is_total(cells: Sequence[object]) -> bool:
    if not cells or as_text(cells[0]).strip(" :").lower() not in _TOTALS:
        return False
    return any(map(is_blank, cells)) and not any(
        c.isalpha() for cell in cells[1:] for c in as_text(cell)
    )


def _filled(cells: Sequence[object]) -> int:
    return sum(not is_blank(cell) for cell in cells)


def _check_distinct(names: list[str], place: Place) -> None:
    seen = set()
    for name in filter(None, names):
        if fold(name) in seen:
            raise place.error(f"two columns are named {name!r}. Rename or remove one.")
        seen.add(fold(name))
