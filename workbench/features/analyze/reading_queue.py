"""The order in which to read a run's outputs: a random sample, mixed with unlike ones."""

from collections import Counter, deque
from collections.abc import Sequence

import numpy as np

from workbench.core.annotation import Annotation, item_id
from workbench.core.cell import Cell
from workbench.features.analyze.outputs import ORGANISER, is_readable
from workbench.features.analyze.vectors import word_vectors
from workbench.features.review.queue import RANDOM, Item
from workbench.util.values import digest

UNLIKE = "unlike those read"
_LARGEST_SAMPLE = 200  # of each variant
_MOST_UNLIKE = 100  # that one queue has
_MOST_COMPARED = 1000  # of the outputs that have been read


def reading_queue(
    cells: Sequence[Cell], annotations: Sequence[Annotation], *, seed: int = 0
) -> list[Item]:
    """Order the dev outputs that nobody has read. Keep an item's `picked` with its annotation.

    The two kinds take turns, also if the queue is made again after each output. What is left when
    they run out follows in a seeded order, with nothing in `picked`.
    """
    cells = list(filter(is_readable, cells))
    read = {each.item: each.picked for each in annotations if each.rater != ORGANISER}
    by_item: dict[str, Cell] = {}
    for cell in cells:
        by_item.setdefault(item_id(cell), cell)
    sample = _random_sample(cells, seed)
    others = [item for item in by_item if item not in read and item not in sample]
    others.sort(key=lambda item: digest([seed, item]))
    known = [by_item[item] for item in read if item in by_item][-_MOST_COMPARED:]
    unlike = [others[row] for row in _farthest_first([by_item[item] for item in others], known)]

    waiting = {RANDOM: deque(item for item in sample if item not in read), UNLIKE: deque(unlike)}
    taken = Counter(reason for item in read if item in by_item for reason in read[item])
    reason = UNLIKE if taken[RANDOM] > taken[UNLIKE] else RANDOM
    picked: dict[str, tuple[str, ...]] = {}
    while any(waiting.values()):
        if waiting[reason]:
            picked[waiting[reason].popleft()] = (reason,)
        reason = UNLIKE if reason == RANDOM else RANDOM
    for item in others:
        picked.setdefault(item, ())
    return [Item(item, by_item[item], reasons) for item, reasons in picked.items()]


def _random_sample(cells: Sequence[Cell], seed: int) -> dict[str, None]:
    """Draw up to half of each variant's cases by id alone, in the order of the review's sample.

    None of these is ever picked as unlike, which would leave the sample short of odd outputs.
    """
    columns: dict[str, list[Cell]] = {}
    for cell in cells:
        if cell.repeat == 0:
            columns.setdefault(cell.variant, []).append(cell)
    ranked: list[tuple[int, str]] = []
    for variant, column in columns.items():
        column.sort(key=lambda cell: digest([seed, variant, cell.case.id]))
        size = min((len(column) + 1) // 2, _LARGEST_SAMPLE)
        ranked += enumerate(map(item_id, column[:size]))
    return dict.fromkeys(item for _, item in sorted(ranked))


def _farthest_first(cells: Sequence[Cell], known: Sequence[Cell]) -> list[int]:
    """Pick, again and again, the output that is least like any that was read or picked."""
    if not cells:
        return []
    vectors = word_vectors([_text_of(cell) for cell in (*cells, *known)])
    candidates = vectors[: len(cells)]
    references = vectors[len(cells) :] if known else vectors.mean(axis=0, keepdims=True)
    closeness = (candidates @ references.T).max(axis=1)
    rows = []
    for _ in range(min(len(cells), _MOST_UNLIKE)):
        row = int(closeness.round(4).argmin())
        rows.append(row)
        closeness = np.maximum(closeness, candidates @ candidates[row])
        closeness[row] = np.inf
    return rows


def _text_of(cell: Cell) -> str:
    answer = cell.answer_transcript or cell.reply
    tools = " ".join(call.name for call in answer.tool_calls) if answer else ""
    output = cell.reply.output if cell.reply else ""
    return f"{tools} {output[:600]} {cell.case.input[:150]}"
