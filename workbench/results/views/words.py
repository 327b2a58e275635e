"""Short forms of cells, and differences between texts."""

from typing import NamedTuple

import regex

from workbench.results.matrix import CaseResult
from workbench.util.values import shorten

_TOKEN = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}]|[\w--\p{Han}]+|\s+|.", regex.V1 | regex.S
)


class DiffPart(NamedTuple):
    """A stretch that two texts share, or where `old` became `new`."""

    old: str
    new: str


def word_diff(old: str, new: str) -> list[DiffPart]:
    """
    >>> word_diff("a big dog", "a small dog")
    [DiffPart(old='a ', new='a '), DiffPart(old='big', new='small'), DiffPart(old=' dog', new=' dog')]
    """
    from rapidfuzz.distance import Levenshtein

    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    spans: list[DiffPart] = []
    for _, i, end_i, j, end_j in Levenshtein.opcodes(before, after).as_list():
        span = DiffPart("".join(before[i:end_i]), "".join(after[j:end_j]))
        # A lone space between two changes is part of one change.
        while (
            spans
            and span.old != span.new
            and (spans[-1].old != spans[-1].new or (spans[-1].old == " " and len(spans) > 1))
        ):
            last = spans.pop()
            span = DiffPart(last.old + span.old, last.new + span.new)
        spans.append(span)
    return spans


def caption(square: CaseResult) -> tuple[str, str]:
    """What a square of the matrix says beside its glyph: a figure, and the start of its answer."""
    figure, cell = "", square.typical
    if len(square.cells) > 1:
        figure = f"{square.passed} of {len(square.cells)}"
    elif square.score not in (None, 0, 1):
        figure = f"{square.score:.2f}"
    return figure, shorten(
        cell.reason if cell.reply is None else cell.answer or cell.reply.shown, 60
    )
