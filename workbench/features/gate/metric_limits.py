"""Hard lines on the candidate's metrics."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from workbench.core.errors import suggest
from workbench.results.figures.figures import Figures
from workbench.results.figures.metrics import OF_USAGE, known_metrics
from workbench.suite.feature_keys import MetricLimit
from workbench.suite.suite import Suite
from workbench.util.formatting import counted, figure


class LimitCheck(NamedTuple):
    outcome: Literal["met", "crossed", "unknown"]
    sentence: str


def check_lines(suite: Suite, lines: Mapping[str, MetricLimit]) -> None:
    known = known_metrics(suite) if lines else []
    for name in (name for name in lines if name not in known):
        nearest = (
            "Did you mean `min_pass_rate`, beside `metrics`?"
            if name == "pass_rate"
            else suggest(name, known)
        )
        raise suite._place.error(
            f"`gate` names the metric {name!r}, which nothing here gives. "
            + f"{nearest} " * nearest.startswith("Did")
            + f"The metrics are: {', '.join(known)}. A Python grader can list more under `metrics`."
        )


def readings_of(
    figures: Figures, candidate: str, lines: Mapping[str, MetricLimit]
) -> Iterator[LimitCheck]:
    """No line is met or crossed while cells without a result could still move its metric."""
    totals = figures.matrix.totals[candidate]
    for name, line in lines.items():
        if name in OF_USAGE and (
            other := next((n for n in figures.metrics[candidate] if n.endswith(f".{name}")), None)
        ):
            yield LimitCheck(
                "unknown",
                f"A grader gives {name} too, as {other}. Rename one, to tell which is meant.",
            )
            continue
        if (metric := figures.metrics[candidate].get(name)) is None:
            yield LimitCheck(
                "unknown", f"No cell of {candidate} gives {name}, so its line is unchecked."
            )
            continue
        value = round(metric.mean, 12)
        ends = "" if metric.low is None else f"{figure(metric.low)}–{figure(metric.high)}, "
        shown = figure(value)
        shown = (
            f"{value:.9g}"
            if shown in (figure(line.min), figure(line.max)) and value not in (line.min, line.max)
            else shown
        )
        said = f"The {name} of {candidate} is {shown} ({ends}on {counted(metric.cases, 'case')})"
        if totals.unresolved:
            yield LimitCheck(
                "unknown", f"{said}, with {counted(totals.unresolved, 'cell')} left out."
            )
        elif line.min is not None and value < line.min:
            yield LimitCheck("crossed", f"{said}, under the minimum of {line.min:g}.")
        elif line.max is not None and value > line.max:
            yield LimitCheck("crossed", f"{said}, over the maximum of {line.max:g}.")
        elif 2 * metric.cases < totals.cases:
            yield LimitCheck(
                "unknown", f"{said}. That is too few of its {totals.cases:,} to hold a line on."
            )
        else:
            bounds = [f"the {end}imum is {limit:g}" for end, limit in line if limit is not None]
            yield LimitCheck("met", f"{said}, and {' and '.join(bounds)}.")
