"""Which outputs people should rate, and what their ratings say about the judge."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from workbench.core.cell import Cell, GraderResult
from workbench.core.rating import Rating, item_id, majority, verdicts_by_item
from workbench.results.judged import score_shift
from workbench.results.run import Run
from workbench.suite.graders import all_graders
from workbench.suite.review_rules import ReviewRules
from workbench.suite.suite import Suite
from workbench.util.stats import Z95, mean, wilson
from workbench.util.values import digest, fold

RANDOM, FAILURE = "random sample", "failure"
FEWEST_TO_CORRECT = 10


class Item(NamedTuple):
    id: str
    cell: Cell
    picked: tuple[str, ...]


def review_queue(run: Run, rules: ReviewRules, rated: Sequence[Rating] = ()) -> list[Item]:
    """In a seeded order that says nothing of the variant, or of why an item is there.

    What has been `rated` stays, even where that rating has taken away the reason for it.
    """
    picks: dict[str, tuple[Cell, dict[str, None]]] = {}

    def pick(cell: Cell, why: str) -> None:
        if cell.reply is not None:
            picks.setdefault(item_id(cell), (cell, {}))[1][why] = None

    squares, judge = run._matrix.case_results, TheJudge(run.suite)
    once_picked = {rating.item: rating.picked for rating in rated if rating.picked}
    for cell in run._cells if once_picked or rules.queue != "sample" else ():
        reasons = once_picked.get(item_id(cell), ()) if once_picked else ()
        has_failed = cell.status == "fail" or judge.passed(cell) is False
        if rules.queue == "failures":
            reasons = (FAILURE,) * (has_failed or FAILURE in reasons)
        for why in reasons if rules.queue != "all" else ("all",):
            if rules.queue != "sample" or why not in (FAILURE, "all"):
                pick(cell, why)
    for variant, column in squares.items() if rules.queue == "sample" else ():
        for cell in random_sample(run, variant, rules):
            pick(cell, RANDOM)
        for case_id in run._matrix.changed(variant, "regressed"):
            pick(column[case_id].typical, "regression")
        shift = score_shift(squares[run._matrix.baseline_of(variant)], column)
        for case_id in shift.lower if shift and shift.needs_review else ():
            pick(column[case_id].cells[0], "lower judge score")
        for cell in run._matrix.columns[variant]:
            if any(mark.detail("split") for mark in cell.grader_results):
                pick(cell, "split vote")
            if cell.repeat == 0 and "safety" in map(fold, cell.case.tags):
                pick(cell, "safety")
    items = [Item(key, cell, tuple(why)) for key, (cell, why) in picks.items()]
    return sorted(items, key=lambda item: digest([rules.seed, item.id]))


def random_sample(run: Run, variant: str, rules: ReviewRules) -> list[Cell]:
    """Drawn by case id alone, so that nothing about an output or its grade sways it."""
    firsts = [square.cells[0] for square in run._matrix.case_results[variant].values()]
    firsts.sort(key=lambda cell: digest([rules.seed, variant, cell.case.id]))
    return firsts[: math.ceil(round(rules.share * len(firsts), 9))]


class TheJudge:
    """A suite's judges, taken as one. Those of weight 0 count only where there are no others."""

    def __init__(self, suite: Suite) -> None:
        self._idle = {g.rating_subject for g in all_graders(suite) if g.judge and not g.weight}

    def passed(self, cell: Cell) -> bool | None:
        statuses = {mark.status for mark in self._marks(cell)}
        return None if not statuses or "error" in statuses else statuses == {"pass"}

    def rating(self, cell: Cell) -> float | None:
        """The scoring judges' mean, on the raters' scale of 1 to 5."""
        share = mean(mark.score for mark in self._marks(cell) if mark.detail("points") is not None)
        return None if share is None else 1 + 4 * share

    def _marks(self, cell: Cell) -> list[GraderResult]:
        marks = [mark for mark in cell.grader_results if mark.by == "judge"]
        return [mark for mark in marks if mark.subject not in self._idle] or marks


class Corrected(NamedTuple):
    """The share of outputs that people would pass. None where there is not enough to say."""

    judge_pass_rate: float | None
    rated: int
    pass_rate: float | None = None
    pass_rate_low: float | None = None
    pass_rate_high: float | None = None


def corrected_rate(
    run: Run, variant: str, ratings: Sequence[Rating], rules: ReviewRules
) -> Corrected:
    """Only the random sample counts: the rest of the queue was picked for being doubtful."""
    verdicts = verdicts_by_item(r for r in ratings if FAILURE not in r.picked)
    judge = TheJudge(run.suite)
    judged = [
        judge.passed(square.cells[0]) for square in run._matrix.case_results[variant].values()
    ]
    pairs = [
        (passed, person)
        for cell in random_sample(run, variant, rules)
        if (passed := judge.passed(cell)) is not None
        if (person := majority(r.overall for r in verdicts.get(item_id(cell), []))) is not None
    ]
    return correct([passed for passed in judged if passed is not None], pairs)


def correct(judged: Sequence[bool], pairs: Sequence[tuple[bool, bool]]) -> Corrected:
    """The judge's rate on all cases, plus the mean of person minus judge on the sample."""
    rate = mean(judged)
    if rate is None or len(pairs) < FEWEST_TO_CORRECT:
        return Corrected(rate, len(pairs))
    harsh, lenient = pairs.count((False, True)), pairs.count((True, False))
    estimate = min(max(rate + (harsh - lenient) / len(pairs), 0), 1)
    # One made-up error each way keeps the interval honest when the sample happens to show none.
    size, errors = len(pairs) + 2, harsh + lenient + 2
    variance = (errors - (harsh - lenient) ** 2 / size) / size**2
    low, high = wilson(rate, len(judged))
    half = math.hypot(Z95 * math.sqrt(variance), (high - low) / 2)
    return Corrected(rate, len(pairs), estimate, max(estimate - half, 0), min(estimate + half, 1))
