"""Hard limits on the candidate's metrics."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from workbench.core.errors import suggest
from workbench.results.figures.figures import Figures
from workbench.results.figures.metrics import USAGE_METRICS, known_metrics
from workbench.suite.feature_keys import MetricLimit
from workbench.suite.suite import Suite
from workbench.util.formatting import counted, figure


class LimitCheck(NamedTuple):
    """The outcome of checking one threshold, and a sentence that gives it."""

    outcome: Literal["met", "crossed", "unknown"]
    sentence: str
    objection: str = ""  # if it is crossed, a clause that says so with no statistics


def check_metric_names(suite: Suite, limits: Mapping[str, MetricLimit]) -> None:
    """Raise InputError for a limit on a metric that nothing in the suite gives."""
    if not limits:
        return
    known = known_metrics(suite)
    for name in limits:
        if name not in known:
            raise suite._place.error(
                f"`gate` names the metric {name!r}, which no grader of this suite gives. "
                f"{_did_you_mean(name, known)}"
                f"The metrics are: {', '.join(known)}. "
                "A Python grader can list more under `metrics`."
            )


def _did_you_mean(name: str, known: list[str]) -> str:
    """Suggest a near name, in a sentence with a space after it, or return an empty text."""
    if name == "pass_rate":
        return "Did you mean `min_pass_rate`, beside `metrics`? "
    suggestion = suggest(name, known)
    if suggestion.startswith("Did"):
        return f"{suggestion} "
    return ""


def check_metrics(
    figures: Figures, variant: str, limits: Mapping[str, MetricLimit]
) -> list[LimitCheck]:
    """Check each limit. None is met or crossed while cells without a result could still move it."""
    return [_check_metric(figures, variant, name, limit=limit) for name, limit in limits.items()]


def _check_metric(figures: Figures, variant: str, name: str, *, limit: MetricLimit) -> LimitCheck:
    metrics = figures.metrics[variant]
    namesakes = [other for other in metrics if other.endswith(f".{name}")]
    if name in USAGE_METRICS and namesakes:
        why = (
            f"{name} is a built-in metric, but a grader gives {namesakes[0]} too. "
            "Rename the grader's metric, so that the threshold means only one of them."
        )
        return LimitCheck("unknown", why)
    metric = metrics.get(name)
    if metric is None:
        why = f"No cell of {variant} gives {name}, so its threshold could not be checked."
        return LimitCheck("unknown", why)

    value = round(metric.mean, 12)
    basis = f"on {counted(metric.cases, 'case')}"
    if metric.low is not None:
        basis = f"{figure(metric.low)}–{figure(metric.high)}, {basis}"
    shown = _format_beside_limit(value, limit)
    clause = f"The {name} of {variant} is {shown} ({basis})"
    totals = figures.matrix.totals[variant]
    if totals.unresolved:
        left_out = counted(totals.unresolved, "cell")
        return LimitCheck("unknown", f"{clause}, with {left_out} left out for lack of a result.")
    if limit.min is not None and value < limit.min:
        under = f"under the minimum of {limit.min:g}"
        return LimitCheck("crossed", f"{clause}, {under}.", f"its {name} is {shown}, {under}")
    if limit.max is not None and value > limit.max:
        over = f"over the maximum of {limit.max:g}"
        return LimitCheck("crossed", f"{clause}, {over}.", f"its {name} is {shown}, {over}")
    if 2 * metric.cases < totals.cases:
        why = f"{clause}. A threshold needs at least half of the {totals.cases:,} cases."
        return LimitCheck("unknown", why)
    return LimitCheck("met", f"{clause}, and {_describe(limit)}.")


def _format_beside_limit(value: float, limit: MetricLimit) -> str:
    """Format a value, with more digits if rounding would make it look equal to a limit."""
    rounded = figure(value)
    looks_equal = rounded in (figure(limit.min), figure(limit.max))
    if looks_equal and value not in (limit.min, limit.max):
        return f"{value:.9g}"
    return rounded


def _describe(limit: MetricLimit) -> str:
    bounds = []
    if limit.min is not None:
        bounds.append(f"the minimum is {limit.min:g}")
    if limit.max is not None:
        bounds.append(f"the maximum is {limit.max:g}")
    return " and ".join(bounds)
