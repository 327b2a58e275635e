"""BLEU and chrF over all of a variant's answers, from the counts that each grade keeps."""

from collections.abc import Collection, Mapping, Sequence
from math import fsum
from typing import Any

from workbench.core.cell import GraderResult
from workbench.graders.text_metrics import CORPUS_METRICS, COUNTS, corpus_score
from workbench.util.stats import Estimated, share_interval


class SentenceScore(float):
    """One answer's BLEU or chrF, with the counts that it adds to the corpus."""

    metric: str
    counts: Sequence[int]


def with_counts(result: GraderResult, name: str, value: float) -> float:
    """Give the value of a result's metric, as a SentenceScore if it has counts."""
    if result.kind not in ("similarity", "group") or not name.endswith(CORPUS_METRICS):
        return value
    counts = _counts_in(result.details or {}, name, result.metrics or ())
    if counts is None:
        return value
    score = SentenceScore(value)
    score.metric = name.rpartition(".")[2]
    score.counts = counts
    return score


def _counts_in(details: Mapping[str, Any], name: str, names: Collection[str]) -> Any:
    """Find a metric's counts in a grade's details, or in those of the group's member that gave it.

    `names` are all the metrics of the grade. One that two members give has the later one's label.
    """
    own = details.get(COUNTS)
    if isinstance(own, Mapping) and name in own:
        return own[name]
    for label, member in details.items():
        if not isinstance(member, Mapping) or f"{label}.{name}" in names:
            continue
        if counts := _counts_in(member, name.removeprefix(f"{label}."), ()):
            return counts
    return None


def corpus_estimate(cases: Collection[list[float]]) -> Estimated | None:
    """Estimate the corpus figure from each case's scores, or give None if one has no counts.

    The counts of repeats are averaged first, so that each case counts once. The variance is the
    jackknife's.
    """
    by_case = []
    for repeats in cases:
        scores = [score for score in repeats if isinstance(score, SentenceScore)]
        if len(scores) < len(repeats):
            return None
        metric = scores[0].metric
        sums = _summed([score.counts for score in scores])
        by_case.append([total / len(scores) for total in sums])
    totals = _summed(by_case)

    without_each = []
    for counts in by_case:
        rest = [total - count for total, count in zip(totals, counts, strict=True)]
        without_each.append(corpus_score(metric, rest))
    size = len(by_case)
    middle = fsum(without_each) / size
    variance = (size - 1) * fsum((score - middle) ** 2 for score in without_each)
    return share_interval(corpus_score(metric, totals), variance, size)


def _summed(rows: Sequence[Sequence[float]]) -> list[float]:
    return [fsum(column) for column in zip(*rows, strict=True)]
