"""How the candidate's users differ from the baseline's, figure by figure."""

from math import sqrt
from statistics import fmean
from typing import NamedTuple

from workbench.features.production.stages import Cohort
from workbench.util.stats import ALPHA


class Difference(NamedTuple):
    """The candidate's mean minus the baseline's, with its interval."""

    baseline: float
    candidate: float
    difference: float
    low: float
    high: float

    def __str__(self) -> str:
        change = f"{self.difference:+.3g}, likely between {self.low:+.3g} and {self.high:+.3g}"
        return f"{self.baseline:.3g} to {self.candidate:.3g} ({change})"


def compare_cohorts(
    old: Cohort, new: Cohort, left_out: set[str]
) -> tuple[dict[str, Difference], list[str]]:
    """Give the figures that can be compared, and a warning for each that cannot.

    Each user counts once, and the users in `left_out` do not count.
    """
    metrics = sorted(name for name in {*old.sums, *new.sums} if name.startswith("metrics."))
    names = ["judge_score", "cost", "tokens"]
    if any(old.means("errors", left_out)) or any(new.means("errors", left_out)):
        names.append("errors")
    figures = {}
    for name in names + metrics:
        before = old.means(name, left_out)
        after = new.means(name, left_out)
        if min(len(before), len(after)) > 1:
            alpha = ALPHA / len(metrics) if name in metrics else ALPHA  # Bonferroni's correction
            figures[name] = _welch_difference(before, after, alpha)

    warnings = []
    if "cost" in figures:
        figures.pop("tokens", None)
    elif "tokens" in figures:
        warnings.append("The log has no costs, so token counts are compared instead.")
    else:
        warnings.append("The log has no costs, so cost is not checked.")
    for name in metrics:
        if name not in figures:
            warnings.append(f"{name} is not compared, since too few users have a value for it.")
    return figures, warnings


def _welch_difference(before: list[float], after: list[float], alpha: float) -> Difference:
    """Give Welch's interval, with the smaller group's degrees of freedom."""
    from scipy.special import stdtrit

    standard_error = sqrt(_variance_of_mean(before) + _variance_of_mean(after))
    degrees_of_freedom = min(len(before), len(after)) - 1
    margin = float(stdtrit(degrees_of_freedom, 1 - alpha / 2)) * standard_error
    baseline = fmean(before)
    candidate = fmean(after)
    difference = round(candidate - baseline, 12)
    return Difference(
        baseline, candidate, difference, low=difference - margin, high=difference + margin
    )


def _variance_of_mean(values: list[float]) -> float:
    mean = fmean(values)
    return fmean((value - mean) ** 2 for value in values) / (len(values) - 1)
