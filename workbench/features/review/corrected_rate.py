"""A judge's pass rate, corrected by people's ratings of a random sample."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from workbench.core.annotation import Annotation, item_id, majority, verdicts_by_item
from workbench.features.review.judges import CombinedJudge
from workbench.features.review.queue import FAILURE, random_sample
from workbench.results.run import Run
from workbench.suite.review_rules import ReviewRules
from workbench.util.stats import Z95, mean, wilson

_FEWEST_TO_CORRECT = 10


class Corrected(NamedTuple):
    """The share of outputs that people would pass. None where there is not enough to say."""

    judge_pass_rate: float | None
    rated: int
    pass_rate: float | None = None
    pass_rate_low: float | None = None
    pass_rate_high: float | None = None


def corrected_rate(
    run: Run, variant: str, ratings: Sequence[Annotation], *, rules: ReviewRules
) -> Corrected:
    """Correct one variant's pass rate.

    Only the random sample counts: the rest of the queue was picked for being doubtful.
    """
    by_item = verdicts_by_item(rating for rating in ratings if FAILURE not in rating.picked)
    judge = CombinedJudge(run.suite)
    case_results = run._matrix.case_results[variant].values()
    verdicts = [judge.passed(result.cells[0]) for result in case_results]
    pairs = []
    for cell in random_sample(run, variant, rules):
        judge_passed = judge.passed(cell)
        if judge_passed is None:
            continue
        people_passed = majority(rating.overall for rating in by_item.get(item_id(cell), []))
        if people_passed is not None:
            pairs.append((judge_passed, people_passed))
    return correct([passed for passed in verdicts if passed is not None], pairs)


def correct(judged: Sequence[bool], pairs: Sequence[tuple[bool, bool]]) -> Corrected:
    """Add the mean of people minus judge on the sample to the judge's rate on all cases.

    This is the difference estimator. Each of the `pairs` has the judge's verdict, then people's.
    """
    judge_rate = mean(judged)
    if judge_rate is None or len(pairs) < _FEWEST_TO_CORRECT:
        return Corrected(judge_rate, len(pairs))
    too_harsh = pairs.count((False, True))
    too_lenient = pairs.count((True, False))
    net_harsh = too_harsh - too_lenient
    estimate = min(max(judge_rate + net_harsh / len(pairs), 0), 1)

    # One made-up error each way keeps the interval honest when the sample happens to show none.
    size = len(pairs) + 2
    errors = too_harsh + too_lenient + 2
    correction_variance = (errors - net_harsh**2 / size) / size**2
    low, high = wilson(judge_rate, len(judged))
    half_width = math.hypot(Z95 * math.sqrt(correction_variance), (high - low) / 2)
    return Corrected(
        judge_pass_rate=judge_rate,
        rated=len(pairs),
        pass_rate=estimate,
        pass_rate_low=max(estimate - half_width, 0),
        pass_rate_high=min(estimate + half_width, 1),
    )
