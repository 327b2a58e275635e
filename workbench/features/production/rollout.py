"""Advice on a staged rollout."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date
from math import sqrt
from pathlib import Path
from statistics import fmean
from typing import Literal, NamedTuple

from pydantic import NonNegativeFloat, NonNegativeInt

from workbench.core.errors import InputError, Place, suggest
from workbench.core.options import Fraction, Options
from workbench.features.production.log import Log
from workbench.features.production.stages import Cohort, latest_stage
from workbench.files.log import LogReader
from workbench.util.formatting import counted, percent
from workbench.util.gc_pause import gc_paused
from workbench.util.stats import ALPHA
from workbench.util.values import Json, natural_order

_Z_MISFIT = 3.29  # p < 0.001

Finding = tuple[bool | None, str]  # a rule is met, clearly broken or undecided; and why


class RolloutRules(Options):
    baseline: str | None = None
    candidate: str | None = None
    share: Fraction | None = None
    since: date | None = None
    min_gain: float = 0.5
    max_cost_increase: NonNegativeFloat = 0.5
    min_days: NonNegativeInt = 7
    min_users: NonNegativeInt = 100
    lower_is_better: tuple[str, ...] = ()


class Difference(NamedTuple):
    """The candidate's mean minus the baseline's, with its interval."""

    baseline: float
    candidate: float
    difference: float
    low: float
    high: float

    def __str__(self) -> str:
        change = f"{self.difference:+.3g}, between {self.low:+.3g} and {self.high:+.3g}"
        return f"{self.baseline:.3g} to {self.candidate:.3g} ({change})"


@dataclass(frozen=True, repr=False)
class Advice:
    """`advice` is advance, hold or roll back. `figures` has each difference with its interval."""

    advice: Literal["advance", "hold", "roll back"]
    reasons: list[str]
    warnings: list[str]
    baseline: str | None
    candidate: str | None
    users: dict[str, int]
    days: int
    figures: dict[str, dict[str, float]]

    def to_dict(self) -> Json:
        """What its command prints with `--json`."""
        return asdict(self)

    def __repr__(self) -> str:
        notes = [f"Warning: {warning}" for warning in self.warnings]
        return "\n- ".join([f"Advice: {self.advice}", *self.reasons, *notes])


def advise(entries: Iterable[Mapping[str, object]], rules: RolloutRules) -> Advice:
    groups, share, unplaced = latest_stage(entries, rules.share, rules.since)
    baseline, candidate = _pair(groups, rules)
    warnings = []
    if unplaced:
        calls = counted(unplaced, "call")
        warnings.append(f"{calls} had no user, variant or time, and are left out.")
    if baseline not in groups or candidate not in groups:
        reason = "This stage has no calls from both variants, so there is nothing to compare."
        users = {name: len(group.users) for name, group in groups.items()}
        return Advice("hold", [reason], warnings, baseline, candidate, users, 0, {})

    old, new = groups[baseline], groups[candidate]
    both = old.users & new.users
    users = {baseline: len(old.users - both), candidate: len(new.users - both)}
    figures, gaps = _differences(old, new, both)
    days = _days_together(old, new)
    scored = min(len(group.means("judge_score", both)) for group in (old, new))
    findings = [*_enough(scored, days, rules), *(_finding(*f, rules) for f in figures.items())]
    misfit = _misfit(users, candidate, share)
    if misfit:
        findings.append(
            (None, "The groups may differ in more than their variant: see the warning.")
        )
        warnings.append(misfit)
    if both:
        warnings.append(
            f"{counted(len(both), 'user')} got both variants, and are left out. "
            "Set `since` to this stage's start."
        )
    findings.sort(key=lambda finding: (False, None, True).index(finding[0]))
    verdicts = [verdict for verdict, _ in findings]
    harmful = False in verdicts and min(users.values()) >= rules.min_users
    return Advice(
        advice="roll back" if harmful else "advance" if all(verdicts) else "hold",
        reasons=[reason for _, reason in findings],
        warnings=[*warnings, *gaps],
        baseline=baseline,
        candidate=candidate,
        users=users,
        days=days,
        figures={name: figure._asdict() for name, figure in figures.items()},
    )


def _misfit(users: Mapping[str, int], candidate: str, share: float | None) -> str:
    """Says so if the groups' sizes are too far from the share for chance. Otherwise it is empty."""
    own, total = users[candidate], sum(users.values())
    if share is None or abs(own - share * total) <= _Z_MISFIT * sqrt(total * share * (1 - share)):
        return ""
    got = percent(own / total)
    return f"{candidate} has {got} of the users, which does not fit a share of {percent(share)}."


def _differences(
    old: Cohort, new: Cohort, left_out: set[str]
) -> tuple[dict[str, Difference], list[str]]:
    """The figures that can be compared, and a warning for each that cannot."""
    metrics = sorted(name for name in {*old.sums, *new.sums} if name.startswith("metrics."))
    figures, gaps = {}, []
    has_errors = any(any(group.means("errors", left_out)) for group in (old, new))
    errors = ["errors"] if has_errors else []
    for name in ("judge_score", "cost", "tokens", *errors, *metrics):
        before, after = old.means(name, left_out), new.means(name, left_out)
        if min(len(before), len(after)) > 1:
            alpha = ALPHA / len(metrics) if name in metrics else ALPHA
            figures[name] = _difference(before, after, alpha)
    if "cost" in figures:
        figures.pop("tokens", None)
    else:
        instead = "tokens stand in" if "tokens" in figures else "cost is not checked"
        gaps.append(f"The log has no costs, so {instead}.")
    gaps += [f"Too few users have {name} to compare it." for name in metrics if name not in figures]
    return figures, gaps


def _days_together(old: Cohort, new: Cohort) -> int:
    first, last = min(old.days), max(old.days)
    days = [day for day in new.days if first <= day <= last]
    return (max(days) - min(days)).days + 1 if days else 0


def _enough(scored: int, days: int, rules: RolloutRules) -> Iterator[Finding]:
    users = f"The smaller group has {counted(scored, 'user')} with a judge score"
    yield scored >= max(rules.min_users, 2) or None, f"{users}, and needs {rules.min_users}."
    length = f"The stage has run for {counted(days, 'day')}"
    yield days >= rules.min_days or None, f"{length}, and needs {rules.min_days}."


def _finding(name: str, figure: Difference, rules: RolloutRules) -> Finding:
    if name == "judge_score":
        gain = rules.min_gain
        met = round(figure.difference, 9) >= gain and figure.low > min(gain, 0)
        broken = figure.high < 0
        text = f"The judge score went from {figure}, and needs a clear gain of {gain:g}."
    elif name in ("cost", "tokens"):
        rise = rules.max_cost_increase
        allowed = rise * figure.baseline * (1 + 1e-9)
        met, broken = figure.difference <= allowed, figure.low > allowed
        text = f"The {name} of a call went from {figure}, and may rise {percent(rise)}."
    elif name == "errors":
        broken = figure.low > 0
        met = not broken
        worse = ", which is worse" if broken else ""
        text = f"The share of calls that raised went from {figure}{worse}."
    else:
        metric = name.removeprefix("metrics.")
        broken = figure.low > 0 if metric in rules.lower_is_better else figure.high < 0
        met = not broken
        text = f"{metric} went from {figure}{', which is worse' if broken else ''}."
    return True if met else False if broken else None, text


def _difference(before: list[float], after: list[float], alpha: float) -> Difference:
    """Welch's interval, with the smaller group's degrees of freedom."""
    from scipy.special import stdtrit

    means = fmean(before), fmean(after)
    sides = zip((before, after), means, strict=True)
    error = sqrt(sum(fmean((x - m) ** 2 for x in side) / (len(side) - 1) for side, m in sides))
    half = float(stdtrit(min(len(before), len(after)) - 1, 1 - alpha / 2)) * error
    gap = round(means[1] - means[0], 12)
    return Difference(*means, gap, gap - half, gap + half)


def _pair(groups: Mapping[str, Cohort], rules: RolloutRules) -> tuple[str | None, str | None]:
    names = sorted(groups, key=natural_order)
    for name in (rules.baseline, rules.candidate):
        if name is not None and name not in names and len(names) > 1:
            raise InputError(f"the log has no variant {name!r}. {suggest(name, names)}")
    others = [name for name in names if name not in (rules.baseline, rules.candidate)]
    unnamed = (rules.baseline, rules.candidate).count(None)
    is_versions = all(name[:1] in "vV" and name[1:].isdecimal() for name in others)
    if unnamed and (
        len(others) > unnamed
        or (len(others) == 2 and not is_versions and set(others) != {"baseline", "candidate"})
    ):
        raise InputError(
            f"the log has the variants {', '.join(names)}. Name the baseline and the candidate."
        )
    rest = iter(others)
    return rules.baseline or next(rest, None), rules.candidate or next(rest, None)


def rollout(
    log: Log | str | Path,
    *,
    baseline: str | None = None,
    candidate: str | None = None,
    share: float | None = None,
    since: date | str | None = None,
    min_gain: float | None = None,
    max_cost_increase: float | None = None,
    min_days: int | None = None,
    min_users: int | None = None,
    lower_is_better: Sequence[str] | None = None,
) -> Advice:
    """Advance, hold or roll back, from a log whose calls have a `user` and a `variant`.

    By default, advancing takes a judge score up by 0.5, a cost up by at most half, no business
    metric worse, 7 days, and 100 users a side.
    """
    keys = {name: value for name, value in locals().items() if name != "log" and value is not None}
    reader = LogReader(log.path if isinstance(log, Log) else Path(log))
    with gc_paused():
        advice = advise(reader, RolloutRules.parse(keys, Place()))
    return replace(advice, warnings=advice.warnings + reader.warnings)
