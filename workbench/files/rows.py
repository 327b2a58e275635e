"""Turns a grid of cells, as a spreadsheet holds it, into rows with named fields."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from typing import Any, NamedTuple

from workbench.core.errors import Place
from workbench.util.values import Json, as_text, fold, is_blank, quote

HEADER_WITHIN = 30  # rows that are not empty
_TOTALS = ("total", "totals", "grand total", "合计", "总计")
CODE_FENCE = "```"


class TableLine(NamedTuple):
    """The cells of one row of a table, with its line number in the file."""

    number: int
    cells: Sequence[Any]


class Row(NamedTuple):
    """The named fields of one row, with the place where the user wrote them."""

    fields: Json
    place: Place


class HeaderFit(NamedTuple):
    """How much a line looks like a header. The greater fit is the better."""

    known_names: int
    filled_cells: int


class HeaderGuess(NamedTuple):
    """The likeliest header among the first lines of a table. Anything above it is a title."""

    fit: HeaderFit
    position: int


def find_header(lines: Sequence[tuple[int, Sequence[Any]]], wanted: Collection[str]) -> HeaderGuess:
    """Find the first line that holds the most `wanted` names, or else the first widest line."""
    fits = [_header_fit(cells, wanted) for _, cells in lines]
    if any(fit.known_names for fit in fits):
        scores = [fit.known_names for fit in fits]
    else:
        scores = [fit.filled_cells for fit in fits]
    position = scores.index(max(scores))
    return HeaderGuess(fits[position], position)


def _header_fit(cells: Sequence[object], wanted: Collection[str]) -> HeaderFit:
    names = {fold(as_text(cell)[:200]) for cell in cells}
    return HeaderFit(len(names.intersection(wanted)), _count_filled(cells))


def named_rows(lines: Iterable[TableLine], wanted: Collection[str], place: Place) -> Iterator[Row]:
    """The rows under the header. Empty rows, and the header's own repeats, are left out."""
    lines = (line for line in lines if not all_blank(line.cells))
    top = list(islice(lines, HEADER_WITHIN))
    if not top:
        return
    guess = find_header(top, wanted)
    _check_is_header(top, guess, place)
    header = top[guess.position]
    columns = _HeaderColumns(header, place)
    for number, cells in chain(top[guess.position + 1 :], lines):
        is_code_fence = len(cells) == 1 and cells[0] == CODE_FENCE
        if cells == header.cells or is_code_fence:
            continue
        here = Place(place.file, number, place.path)
        if _is_total(cells):
            raise here.error(
                "this looks like a row of totals. Remove it, or fill in its empty cells."
            )
        fields = columns.fields_of(cells, here)
        if not all_blank(fields.values()):
            yield Row(fields, here)


def all_blank(cells: Iterable[object]) -> bool:
    return all(map(is_blank, cells))


class _HeaderColumns:
    """The names that a header gives to the columns of a table."""

    def __init__(self, header: TableLine, place: Place) -> None:
        self._header_line = header.number
        self._names = [" ".join(as_text(cell).split()) for cell in header.cells]
        _check_distinct(self._names, place._replace(line=header.number))
        # Columns before the first name are ignored, since pandas puts its index there.
        first_named = next(column for column, name in enumerate(self._names) if name)
        later_columns = range(first_named + 1, len(self._names))
        self._unnamed = [column for column in later_columns if not self._names[column]]

    def fields_of(self, cells: Sequence[Any], place: Place) -> Json:
        """Name the cells of one row. Raises InputError for a value in a column with no name."""
        names = self._names
        past_the_header = range(len(names), len(cells))
        for column in chain(self._unnamed, past_the_header):
            if column < len(cells) and not is_blank(cells[column]):
                raise place.error(
                    f"{quote(cells[column])} is in column {column + 1}, which has no name on line "
                    f"{self._header_line}. Name the column, or put quotes around text that holds "
                    "the separator."
                )
        padded = chain(cells, repeat(""))
        return {name: cell for name, cell in zip(names, padded, strict=False) if name}


def _check_is_header(top: Sequence[TableLine], guess: HeaderGuess, place: Place) -> None:
    """Raise InputError if a case would be lost, by being taken for the header or for a title."""
    has_known_names = guess.fit.known_names > 0
    if not has_known_names:
        suspect = top[guess.position]
    elif _may_be_cases(top[: guess.position], width=guess.fit.filled_cells):
        suspect = top[0]
    else:
        return
    for column, cell in enumerate(suspect.cells):
        text = as_text(cell).strip()
        below = _texts_below(suspect, column, top)
        if not text or not below:
            continue
        if text in below or (_is_sentence(text) and not has_known_names):
            example = "input,A,B,C,D,expected" if len(suspect.cells) == 6 else "input,expected"
            raise place._replace(line=suspect.number).error(
                f"this looks like a case and not a header, since it holds {quote(text, 50)}. A "
                "table needs a header: add a first row that names the columns, such as "
                f"`{example}`."
            )


def _may_be_cases(above_header: Sequence[TableLine], width: int) -> bool:
    """Whether the lines above a header all have its width, which a title would not have."""
    if not above_header or width < 2:
        return False
    return all(_count_filled(line.cells) == width for line in above_header)


def _texts_below(line: TableLine, column: int, top: Sequence[TableLine]) -> list[str]:
    """What one column holds under a line, apart from repeats of that whole line."""
    texts = []
    for other in top:
        if other.number > line.number and column < len(other.cells) and other.cells != line.cells:
            texts.append(as_text(other.cells[column]).strip())
    return texts


def _is_sentence(text: str) -> bool:
    return len(text.split()) > 4 or text.endswith(("?", "？", "。"))


def _is_total(cells: Sequence[object]) -> bool:
    """Whether a row starts with a word such as "Total", and then has gaps and no more words."""
    if not cells or as_text(cells[0]).strip(" :").lower() not in _TOTALS:
        return False
    has_gaps = any(map(is_blank, cells))
    rest = "".join(map(as_text, cells[1:]))
    return has_gaps and not any(character.isalpha() for character in rest)


def _count_filled(cells: Sequence[object]) -> int:
    return sum(not is_blank(cell) for cell in cells)


def _check_distinct(names: list[str], place: Place) -> None:
    seen = set()
    for name in filter(None, names):
        if fold(name) in seen:
            raise place.error(f"two columns are named {name!r}. Rename or remove one.")
        seen.add(fold(name))
