"""Comparing the rows of two queries."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from math import isclose

from workbench.graders.sql_database import Row
from workbench.util.formatting import counted
from workbench.util.values import shorten


def without_rounding(one: list[Row], other: list[Row]) -> tuple[list[Row], list[Row]]:
    """Give both lists, with numbers that differ only by floating-point error made equal."""
    rows = one + other
    columns = []
    for column in zip(*rows, strict=True):
        same = _representatives(column)
        columns.append([same.get(value, value) for value in column])
    rows = list(zip(*columns, strict=True))
    return rows[: len(one)], rows[len(one) :]


def _representatives(values: Iterable[object]) -> dict[object, float]:
    """Map each number to the least that is close to it. Two whole numbers are never close."""
    representatives: dict[object, float] = {}
    least: float | None = None
    has_whole = False
    for number in sorted({value for value in values if isinstance(value, int | float)}):
        is_whole = number % 1 == 0
        is_close = least is not None and isclose(number, least, rel_tol=1e-10, abs_tol=1e-12)
        if least is None or not is_close or (is_whole and has_whole):
            least = number
            has_whole = False
        has_whole |= is_whole
        representatives[number] = least
    return representatives


def row_difference(expected: list[Row], got: list[Row]) -> str:
    """Say how the rows differ, whatever their order, or give an empty text."""
    missing = Counter(expected) - Counter(got)
    extra = Counter(got) - Counter(expected)
    parts = []
    for rows, word in ((missing, "missing"), (extra, "extra")):
        if rows:
            parts.append(f"{rows.total():,} {word}, such as {_shown(next(iter(rows)))}")
    if not parts:
        return ""
    return f"{counted(len(got), 'row')}, expected {len(expected):,}: {'; '.join(parts)}"


def tie_boundaries(ascending: list[Row], descending: list[Row]) -> list[int]:
    """Give the positions that no run of tied rows spans, with the start and the end.

    The arguments are one query's rows, with its ties broken each way. A run has ended wherever
    both have given the same rows so far.

    >>> tie_boundaries([("a",), ("b",), ("c",)], [("b",), ("a",), ("c",)])
    [0, 2, 3]
    """
    boundaries = {0, len(ascending)}
    surplus: Counter[Row] = Counter()
    for position, (up, down) in enumerate(zip(ascending, descending, strict=False), 1):
        for row, change in ((up, 1), (down, -1)):
            surplus[row] += change
            if not surplus[row]:
                del surplus[row]
        if not surplus:
            boundaries.add(position)
    return sorted(boundaries)


def order_difference(expected: list[Row], got: list[Row], boundaries: Iterable[int]) -> str:
    """Name the first row that is out of order, or give an empty text. Ties may be in any order."""
    for start, end in pairwise(boundaries):
        left = Counter(expected[start:end])
        for number, row in enumerate(got[start:end], start + 1):
            if not left[row]:
                wanted = _shown(next(left.elements()))
                return f"in the wrong order: row {number:,} is {_shown(row)}, expected {wanted}"
            left[row] -= 1
    return ""


def _shown(row: Row) -> str:
    values = ["NULL" if value is None else repr(value) for value in row]
    return f"({shorten(', '.join(values))})"
