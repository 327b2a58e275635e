"""Which outputs people should rate."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from workbench.core.annotation import Annotation, item_id
from workbench.core.cell import Cell
from workbench.features.review.judges import CombinedJudge
from workbench.results.judged import score_shift
from workbench.results.run import Run
from workbench.suite.review_rules import ReviewRules
from workbench.util.values import digest, fold

# Some of the reasons for which an output is picked. They are stored with its ratings.
RANDOM = "random sample"
FAILURE = "failure"
_ALL = "all"

_Picks = Iterator[tuple[Cell, str]]  # each cell with a reason to rate it


class Item(NamedTuple):
    """An output in the review queue."""

    id: str
    cell: Cell
    picked: tuple[str, ...]  # the reasons why it is there


def review_queue(run: Run, rules: ReviewRules, rated: Sequence[Annotation] = ()) -> list[Item]:
    """The outputs to rate, in a seeded order that says nothing of their variants or reasons.

    What has been `rated` stays, even where that rating has taken away the reason for it.
    """
    earlier_reasons = {rating.item: rating.picked for rating in rated if rating.picked}
    picks: _Picks
    if rules.queue == "all":
        picks = ((cell, _ALL) for cell in run._cells)
    elif rules.queue == "failures":
        picks = _failures(run, earlier_reasons)
    else:
        picks = _sample(run, rules, earlier_reasons)

    items: dict[str, Item] = {}
    for cell, reason in picks:
        if cell.reply is None:
            continue
        key = item_id(cell)
        item = items.get(key, Item(key, cell, ()))
        if reason not in item.picked:
            items[key] = item._replace(picked=(*item.picked, reason))
    return sorted(items.values(), key=lambda item: queue_position(item.id, rules))


def queue_position(item: str, rules: ReviewRules) -> str:
    """A key that sorts items into the queue's random order."""
    return digest([rules.seed, item])


def _failures(run: Run, earlier_reasons: dict[str, tuple[str, ...]]) -> _Picks:
    judge = CombinedJudge(run.suite)
    for cell in run._cells:
        has_failed = cell.status == "fail" or judge.passed(cell) is False
        if has_failed or (earlier_reasons and FAILURE in earlier_reasons.get(item_id(cell), ())):
            yield cell, FAILURE


def _sample(run: Run, rules: ReviewRules, earlier_reasons: dict[str, tuple[str, ...]]) -> _Picks:
    """Pick what an earlier sample had, a random sample, and the outputs that are doubtful."""
    if earlier_reasons:
        for cell in run._cells:
            for reason in earlier_reasons.get(item_id(cell), ()):
                if reason not in (FAILURE, _ALL):
                    yield cell, reason
    for variant in run._matrix.case_results:
        for cell in random_sample(run, variant, rules):
            yield cell, RANDOM
        yield from doubtful(run, variant)


def doubtful(run: Run, variant: str) -> _Picks:
    """Pick a variant's outputs that are worth rating for a cause."""
    matrix = run._matrix
    column = matrix.case_results[variant]
    for case_id in matrix.changed(variant, "regressed"):
        yield column[case_id].typical, "regression"
    shift = score_shift(matrix.case_results[matrix.baseline_of(variant)], column)
    if shift and shift.needs_review:
        for case_id in shift.lower:
            yield column[case_id].cells[0], "lower judge score"
    for cell in matrix.columns[variant]:
        if any(result.detail("split") for result in cell.grader_results):
            yield cell, "split vote"
        if cell.repeat == 0 and "safety" in map(fold, cell.case.tags):
            yield cell, "safety"


def random_sample(run: Run, variant: str, rules: ReviewRules) -> list[Cell]:
    """Draw a variant's sample by case id alone, so that no output or grade sways it."""
    first_repeats = [result.cells[0] for result in run._matrix.case_results[variant].values()]
    first_repeats.sort(key=lambda cell: digest([rules.seed, variant, cell.case.id]))
    size = math.ceil(round(rules.share * len(first_repeats), 9))
    return first_repeats[:size]
