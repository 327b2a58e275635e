"""Each variant's metrics: its graders', its macro F1, and what its replies took."""

from collections.abc import Iterator, Sequence
from itertools import chain
from math import fsum
from operator import attrgetter
from typing import Any, NamedTuple

from workbench.core.cell import Cell, labels_of
from workbench.graders.cell_grading import metric_names_of
from workbench.results.figures.classes import CLASSIFIER_TYPES, Classes
from workbench.results.figures.corpus import SentenceScore, corpus_estimate, with_counts
from workbench.results.matrix import Matrix
from workbench.suite.graders import all_graders
from workbench.suite.suite import Suite
from workbench.util.stats import Estimated, mean_of, percentile
from workbench.util.values import fold

MACRO_F1 = "macro_f1"
_PERCENTILES = {
    "latency_ms": {"latency_p50": 0.5, "latency_p95": 0.95, "latency_p99": 0.99},
    "first_token_ms": {"first_token_p50": 0.5, "first_token_p95": 0.95, "first_token_p99": 0.99},
}
_MEANS = ("latency_ms", "first_token_ms", "input_tokens", "output_tokens", "cost")
USAGE_METRICS = (*_PERCENTILES["latency_ms"], *_PERCENTILES["first_token_ms"], *_MEANS)
_METRICS = attrgetter("metrics")

Values = dict[str, list[float]]  # by case, with a value for each repeat
_GraderMetric = tuple[str, str]  # a grader's label, and its name for a metric


class Metric(NamedTuple):
    """One metric of one variant, with its 95% interval and the number of cases that give it."""

    mean: float
    low: float | None
    high: float | None
    cases: int
    errors: int  # the variant's cells with an error


def metrics_in(matrix: Matrix, classes: Classes) -> dict[str, dict[str, Metric]]:
    """Give the metrics by variant and name. A variant has only those that some cell of it gives."""
    reserved = set(USAGE_METRICS)
    if classes:
        reserved.add(MACRO_F1)
    grader_values = _grader_values(matrix, reserved)
    not_shares = _names_outside_0_to_1(grader_values)

    by_variant = {}
    for variant, cells in matrix.columns.items():
        errors = matrix.totals[variant].errors
        metrics = {}
        confusion = classes.variants[variant]
        if confusion.macro_f1:
            metrics[MACRO_F1] = Metric(*confusion.macro_f1, cases=confusion.size, errors=errors)
        for name, values in grader_values[variant].items():
            if estimate := _graders_figure(values, is_share=name not in not_shares):
                metrics[name] = Metric(*estimate, cases=len(values), errors=errors)
        by_variant[variant] = metrics | _usage_metrics(cells, errors)
    return by_variant


def known_metrics(suite: Suite) -> list[str]:
    """Give the names of the metrics that a run of this suite may have, without any call."""
    names = []
    if any(fold(grader.type) in CLASSIFIER_TYPES for grader in all_graders(suite)):
        names.append(MACRO_F1)

    # Many cases have the same graders, so each distinct set of them is asked once.
    suite_graders = suite.graders or ()
    grader_sets = {tuple(map(id, case.graders)): case.graders for case in suite.cases}
    for case_graders in grader_sets.values():
        names += metric_names_of((*suite_graders, *case_graders))

    distinct_graders = {id(grader): grader for grader in all_graders(suite)}
    for grader in distinct_graders.values():
        for name in grader.metric_names:
            if name in USAGE_METRICS or name == MACRO_F1:
                names.append(f"{grader.label}.{name}")
    return list(dict.fromkeys([*names, *USAGE_METRICS]))


def _grader_values(matrix: Matrix, reserved: set[str]) -> dict[str, dict[str, Values]]:
    """Give the values of the graders' metrics, by variant and name.

    A name that is reserved, or that an earlier grader of the cell gives, gets its grader's label
    before it. That holds for the whole run, so that a cell which the earlier grader skips mixes
    nothing up.
    """
    collected: dict[str, dict[_GraderMetric, Values]] = {name: {} for name in matrix.columns}
    clashing: set[_GraderMetric] = set()
    for cell in matrix.cells:
        results = cell.grader_results
        if cell.status == "error" or not any(map(_METRICS, results)):
            continue
        by_metric = collected[cell.variant]
        taken = set(reserved)
        for label, result in zip(labels_of(results), results, strict=True):
            for name, value in (result.metrics or {}).items():
                if name in taken:
                    clashing.add((label, name))
                taken.add(name)
                repeats = by_metric.setdefault((label, name), {}).setdefault(cell.case.id, [])
                repeats.append(with_counts(result, name, value))
    return {variant: _by_shown_name(collected[variant], clashing) for variant in collected}


def _by_shown_name(
    by_metric: dict[_GraderMetric, Values], clashing: set[_GraderMetric]
) -> dict[str, Values]:
    by_name: dict[str, Values] = {}
    for (label, name), values in by_metric.items():
        shown_name = f"{label}.{name}" if (label, name) in clashing else name
        by_name.setdefault(shown_name, {}).update(values)
    return by_name


def _names_outside_0_to_1(by_variant: dict[str, dict[str, Values]]) -> set[str]:
    """Give the metrics that cannot be shares, since some variant has a value that is none."""
    names = set()
    for by_name in by_variant.values():
        for name, values in by_name.items():
            if not all(0 <= value <= 1 for value in _every_value(values)):
                names.add(name)
    return names


def _usage_metrics(cells: Sequence[Cell], errors: int) -> dict[str, Metric]:
    """Give the time, tokens and cost of one variant's replies."""
    answered = [cell for cell in cells if cell.reply]
    case_ids = [cell.case.id for cell in answered]
    has_repeats = len(set(case_ids)) < len(case_ids)
    replies = [cell.reply for cell in answered]
    transcripts = [cell.transcript for cell in answered]
    metrics = {}
    for name in _MEANS:
        holders = transcripts if name == "first_token_ms" else replies
        values: list[Any] = [holder and getattr(holder, name) for holder in holders]
        known = [value for value in values if value is not None]
        if not known:
            continue
        by_case = _case_means(_by_case(case_ids, values)) if has_repeats else known
        estimates = {}
        if name in _PERCENTILES:
            ordered = sorted(known)
            for percentile_name, share in _PERCENTILES[name].items():
                estimates[percentile_name] = percentile(ordered, share)
        estimates[name] = mean_of(by_case, is_share=False)
        for shown_name, estimate in estimates.items():
            metrics[shown_name] = Metric(*estimate, cases=len(by_case), errors=errors)
    return metrics


def _by_case(case_ids: Sequence[str], values: Sequence[float | None]) -> Values:
    by_case: Values = {}
    for case_id, value in zip(case_ids, values, strict=True):
        if value is not None:
            by_case.setdefault(case_id, []).append(value)
    return by_case


def _graders_figure(values: Values, is_share: bool) -> Estimated | None:
    """Estimate a grader's metric: over the corpus if it has counts, and otherwise as a mean."""
    if SentenceScore in map(type, _every_value(values)):
        return corpus_estimate(values.values())
    return _graders_mean(values, is_share)


def _graders_mean(values: Values, is_share: bool) -> Estimated:
    """Estimate the mean of a grader's metric.

    Nothing tells how high or low such a metric can go, so the values seen limit its interval.
    """
    mean, low, high = mean_of(_case_means(values), is_share)
    if is_share or low is None or high is None:
        return Estimated(mean, low, high)
    seen = [mean, *_every_value(values)]
    return Estimated(mean, max(low, min(seen)), min(high, max(seen)))


def _case_means(values: Values) -> list[float]:
    """Average the repeats of each case, so that it counts once."""
    return [fsum(repeats) / len(repeats) for repeats in values.values()]


def _every_value(values: Values) -> Iterator[float]:
    return chain.from_iterable(values.values())
