"""Each variant's metrics: its graders', its macro F1, and what its replies took."""

from collections.abc import Iterator, Sequence
from math import fsum
from typing import NamedTuple

from workbench.core.cell import Cell, labels_of
from workbench.graders.marking import metric_names_of
from workbench.results.figures.classes import CLASSIFYING, Classes
from workbench.results.matrix import Matrix
from workbench.suite.graders import all_graders
from workbench.suite.suite import Suite
from workbench.util.stats import Estimated, mean_of, percentile
from workbench.util.values import fold

MACRO_F1 = "macro_f1"
_PERCENTILES = {"latency_p50": 0.5, "latency_p95": 0.95, "latency_p99": 0.99}
_MEANS = ("latency_ms", "input_tokens", "output_tokens", "cost")
OF_USAGE = (*_PERCENTILES, *_MEANS)

Values = dict[str, list[float]]  # by case


class Metric(NamedTuple):
    mean: float
    low: float | None
    high: float | None
    cases: int
    errors: int  # the variant's cells with an error


def metrics_in(matrix: Matrix, classes: Classes) -> dict[str, dict[str, Metric]]:
    """By variant and name. A variant has only those that some cell of it gives."""
    graded, found = _of_graders(matrix, {*OF_USAGE, *[MACRO_F1] * bool(classes)}), {}
    shares = {name: True for own in graded.values() for name in own}
    for own in graded.values():
        for name, values in own.items():
            shares[name] &= all(0 <= value <= 1 for each in values.values() for value in each)
    for variant, cells in matrix.columns.items():
        confusion = classes.variants[variant]
        figures = [(MACRO_F1, confusion.macro_f1, confusion.size)] if confusion.macro_f1 else []
        figures += [
            (name, _graders_mean(v, shares[name]), len(v)) for name, v in graded[variant].items()
        ]
        errors = matrix.totals[variant].errors
        found[variant] = {
            name: Metric(*figure, cases, errors)
            for name, figure, cases in (*figures, *_of_usage(cells))
        }
    return found


def known_metrics(suite: Suite) -> list[str]:
    """The names that a run of this suite may give, told before any call."""
    shared = suite.graders or ()
    own = {tuple(map(id, case.graders)): case.graders for case in suite.cases}
    names = [MACRO_F1] if any(fold(g.type) in CLASSIFYING for g in all_graders(suite)) else []
    for graders in own.values():
        names += metric_names_of((*shared, *graders))
    distinct = {id(grader): grader for grader in all_graders(suite)}.values()
    names += [
        f"{g.label}.{n}" for g in distinct for n in g.metric_names if n in (*OF_USAGE, MACRO_F1)
    ]
    return list(dict.fromkeys([*names, *OF_USAGE]))


def _of_graders(matrix: Matrix, taken: set[str]) -> dict[str, dict[str, Values]]:
    """Where two graders of a cell give one name, the later one's label goes before it. That holds
    for the whole run, so that a cell which the first one skips mixes nothing up."""
    found: dict[str, dict[tuple[str, str], Values]] = {name: {} for name in matrix.columns}
    later: set[tuple[str, str]] = set()
    for cell in matrix.cells:
        if cell.status == "error" or not any(mark.metrics for mark in cell.grader_results):
            continue
        own, names, case_id = found[cell.variant], set(taken), cell.case.id
        for label, mark in zip(labels_of(cell.grader_results), cell.grader_results, strict=True):
            for name, value in (mark.metrics or {}).items():
                if name in names:
                    later.add((label, name))
                names.add(name)
                own.setdefault((label, name), {}).setdefault(case_id, []).append(value)
    named: dict[str, dict[str, Values]] = {name: {} for name in found}
    for variant, own in found.items():
        for key, values in own.items():
            named[variant].setdefault(".".join(key) if key in later else key[1], {}).update(values)
    return named


def _of_usage(cells: Sequence[Cell]) -> Iterator[tuple[str, Estimated, int]]:
    replies = [(cell.case.id, cell.reply) for cell in cells if cell.reply]
    for name in _MEANS:
        values: Values = {}
        for case_id, reply in replies:
            if (value := getattr(reply, name)) is not None:
                values.setdefault(case_id, []).append(value)
        if values and name == "latency_ms":
            ordered = sorted(value for each in values.values() for value in each)
            for known_as, share in _PERCENTILES.items():
                yield known_as, percentile(ordered, share), len(values)
        if values:
            yield name, _mean(values, False), len(values)


def _graders_mean(values: Values, is_share: bool) -> Estimated:
    """Nothing tells how high or low a grader's metric can go, so the values seen are its limits."""
    mean, low, high = _mean(values, is_share)
    if is_share or low is None or high is None:
        return Estimated(mean, low, high)
    seen = [mean, *(value for each in values.values() for value in each)]
    return Estimated(mean, max(low, min(seen)), min(high, max(seen)))


def _mean(values: Values, is_share: bool) -> Estimated:
    """Repeats are averaged first, so that each case counts once."""
    return mean_of([fsum(each) / len(each) for each in values.values()], is_share)
