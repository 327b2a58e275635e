"""The share of a variant's outputs that people would pass, from their labels and a judge.

Every label counts for its own output. Only a random sample says anything of the other outputs.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from workbench.core.annotation import Annotation, item_id, majority, verdicts_by_item
from workbench.features.review.judges import CombinedJudge
from workbench.features.review.queue import doubtful, queue_position, random_sample
from workbench.results.run import Run
from workbench.suite.review_rules import ReviewRules
from workbench.util.stats import Z95, mean

SMALLEST_SAMPLE = 10
_MOST_SKIPPED = 0.1  # the share of a sample that may lack a label


class Corrected(NamedTuple):
    """The share of outputs that people would pass. None where there is not enough to say.

    While more labels are `needed`, the interval is all that the labels so far leave possible.
    """

    judge_pass_rate: float | None
    rated: int
    pass_rate: float | None = None
    pass_rate_low: float | None = None
    pass_rate_high: float | None = None
    needed: int = 0


class Verdicts(NamedTuple):
    """Whether the judge passed one output, and whether people did. Either may be unknown."""

    judge: bool | None
    people: bool | None
    is_doubtful: bool = False  # whether the queue picks it for cause

    @property
    def guess(self) -> float:
        return 0.5 if self.judge is None else float(self.judge)

    @property
    def stratum(self) -> tuple[bool | None, bool]:
        return self.judge, self.is_doubtful


def corrected_rate(
    run: Run, variant: str, ratings: Sequence[Annotation], *, rules: ReviewRules
) -> Corrected:
    """Correct one variant's pass rate, over the first repeat of each case that it answered."""
    by_item = verdicts_by_item(ratings)
    judge = CombinedJudge(run.suite)
    doubtful_ids = {cell.case.id for cell, _ in doubtful(run, variant)}
    first_repeats = (result.cells[0] for result in run._matrix.case_results[variant].values())
    items = {cell.case.id: (item_id(cell), cell) for cell in first_repeats if cell.reply}
    outputs = {}  # by case id, in the order of the queue
    for item, cell in sorted(items.values(), key=lambda each: queue_position(each[0], rules)):
        people = majority(rating.overall for rating in by_item.get(item, []))
        outputs[cell.case.id] = Verdicts(judge.passed(cell), people, cell.case.id in doubtful_ids)
    sampled = {cell.case.id for cell in random_sample(run, variant, rules)}
    sample = [verdicts for case_id, verdicts in outputs.items() if case_id in sampled]
    return correct(list(outputs.values()), sample)


def correct(outputs: Sequence[Verdicts], sample: Sequence[Verdicts]) -> Corrected:
    """Estimate the pass rate of these very outputs. `sample` is a random part of them.

    Both are in the random order in which a queue offers them. So as far as either has been worked
    through from its start it is a random sample, however its labels came to be made.
    """
    judge_rate = mean(output.judge for output in outputs)
    labels = [output.people for output in outputs if output.people is not None]
    if not outputs:
        return Corrected(judge_rate, 0)
    unlabelled = [output for output in outputs if output.people is None]
    lowest = sum(labels) / len(outputs)
    highest = (sum(labels) + len(unlabelled)) / len(outputs)
    if not unlabelled:
        return Corrected(judge_rate, len(labels), lowest, lowest, highest)

    drawn = max(_worked_through(sample), _worked_through(outputs), key=len)
    if len(drawn) >= SMALLEST_SAMPLE:
        estimates = [passes / len(outputs) for passes in _passes(outputs, drawn)]
        rate, low, high = (min(max(value, lowest), highest) for value in estimates)
        if low == high:  # the labels outside the sample show that it was a freak
            return Corrected(judge_rate, len(labels), rate, lowest, highest)
        return Corrected(judge_rate, len(labels), rate, low, high)

    queue = sample if len(sample) >= SMALLEST_SAMPLE else outputs
    needed = sum(output.people is None for output in queue[:SMALLEST_SAMPLE])
    too_few = Corrected(judge_rate, len(labels), needed=needed)
    if len(labels) < SMALLEST_SAMPLE:
        return too_few
    return too_few._replace(pass_rate_low=lowest, pass_rate_high=highest)


def _worked_through(queue: Sequence[Verdicts]) -> Sequence[Verdicts]:
    """The longest start of a queue that ends in a label, and in which few were skipped."""
    length = 0
    skipped = 0
    for position, output in enumerate(queue, 1):
        if output.people is None:
            skipped += 1
        elif skipped <= _MOST_SKIPPED * (position - skipped):
            length = position
    return queue[:length]


def _passes(outputs: Sequence[Verdicts], drawn: Sequence[Verdicts]) -> tuple[float, float, float]:
    """Estimate how many outputs pass, and the ends of a 95% interval.

    A stratum that is labelled in full, such as all that the judge failed, is counted exactly.
    Labels in other strata may have been picked by their outcome, so the sample speaks for those.
    """
    open_strata = {output.stratum for output in outputs if output.people is None}
    if sum(output.stratum in open_strata for output in drawn) < SMALLEST_SAMPLE:
        open_strata = {output.stratum for output in outputs}
    known = sum(bool(output.people) for output in outputs if output.stratum not in open_strata)
    rest = [output for output in outputs if output.stratum in open_strata]
    sample = [output for output in drawn if output.stratum in open_strata]

    def estimate(if_skipped: bool | None) -> tuple[float, float]:
        errors = []
        for output in sample:
            people = if_skipped if output.people is None else output.people
            errors.append(0 if people is None else people - output.guess)
        return _difference_estimate(rest, errors)

    middle, _ = estimate(if_skipped=None)
    low, margin_below = estimate(if_skipped=False)
    high, margin_above = estimate(if_skipped=True)
    return known + middle, known + low - margin_below, known + high + margin_above


def _difference_estimate(
    outputs: Sequence[Verdicts], errors: Sequence[float]
) -> tuple[float, float]:
    """Add the mean of people minus judge on a sample to the judge's count of passes.

    This is the difference estimator. It gives the count, and its margin of error.
    """
    count = sum(output.guess for output in outputs) + len(outputs) * sum(errors) / len(errors)
    # One made-up error each way keeps the interval honest when the sample happens to show none.
    padded = [*errors, 1, -1]
    centre = sum(padded) / len(padded)
    variance = sum((error - centre) ** 2 for error in padded) / (len(padded) - 1)
    unsampled = 1 - len(errors) / len(outputs)  # the finite population correction
    return count, Z95 * len(outputs) * math.sqrt(unsampled * variance / len(errors))
