"""Whether a staged rollout should go on. Every figure is a mean over users, not over calls."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime
from math import sqrt
from statistics import fmean
from typing import Any, Literal, NamedTuple

from pydantic import NonNegativeFloat, NonNegativeInt

from workbench.analysis.stats import ALPHA
from workbench.core.errors import InputError, suggest
from workbench.core.options import Options
from workbench.core.suite import Fraction
from workbench.core.values import natural_order
from workbench.core.wording import counted, percent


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


class Group:
    """One variant's users in one stage. `sums` has each figure's total and count for each user."""

    def __init__(self) -> None:
        self.users: set[str] = set()
        self.sums: dict[str, dict[str, complex]] = defaultdict(dict)  # total + count × 1j, for size
        self.days: set[date] = set()

    def means(self, figure: str, left_out: set[str]) -> list[float]:
        return [
            s.real / s.imag for user, s in self.sums.get(figure, {}).items() if user not in left_out
        ]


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

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __repr__(self) -> str:
        notes = [f"Warning: {warning}" for warning in self.warnings]
        return "\n- ".join([f"Advice: {self.advice}", *self.reasons, *notes])


def advise(entries: Iterable[Mapping[str, Any]], rules: RolloutRules) -> Advice:
    groups, share, warnings = _latest_stage(entries, rules)
    baseline, candidate = _pair(groups, rules)
    users = {name: len(group.users) for name, group in groups.items()}
    if baseline not in groups or candidate not in groups:
        reason = "This stage has no calls from both variants, so there is nothing to compare."
        return Advice("hold", [reason], warnings, baseline, candidate, users, 0, {})
    old, new = groups[baseline], groups[candidate]
    if both := old.users & new.users:
        warnings.append(
            f"{counted(len(both), 'user')} got both variants, and are left out. "
            "Set `since` to this stage's start."
        )
    sizes = len(old.users - both), len(new.users - both)
    if share is not None and abs(sizes[1] - share * sum(sizes)) > 3.29 * sqrt(
        sum(sizes) * share * (1 - share)
    ):
        got = percent(sizes[1] / sum(sizes))
        warnings.append(
            f"{candidate} has {got} of the users, which does not fit a share of {percent(share)}."
        )
    metrics = sorted(
        {name for group in (old, new) for name in group.sums if name.startswith("metrics.")}
    )
    samples = {
        f: (old.means(f, both), new.means(f, both))
        for f in ("judge_score", "cost", "tokens", *metrics)
    }
    figures = {
        name: _difference(*sides, ALPHA / (len(metrics) if name in metrics else 1))
        for name, sides in samples.items()
        if min(map(len, sides)) > 1
    }
    if "cost" in figures:
        figures.pop("tokens", None)
    else:
        warnings.append(
            "The log has no costs, so "
            + ("tokens stand in." if "tokens" in figures else "cost is not checked.")
        )
    warnings += [
        f"Too few users have {name} to compare it." for name in metrics if name not in figures
    ]
    shared_days = [day for day in new.days if old.days and min(old.days) <= day <= max(old.days)]
    days, scored = (
        (max(shared_days) - min(shared_days)).days + 1 if shared_days else 0,
        min(map(len, samples["judge_score"])),
    )
    findings = [
        (
            scored >= max(rules.min_users, 2) or None,
            f"The smaller group has {counted(scored, 'user')} with a judge score, "
            f"and needs {rules.min_users}.",
        ),
        (
            days >= rules.min_days or None,
            f"The stage has run for {counted(days, 'day')}, and needs {rules.min_days}.",
        ),
        *_findings(figures, rules),
    ]
    verdicts = [verdict for verdict, _ in findings]
    harmful = False in verdicts and min(sizes) >= rules.min_users
    reasons = [text for _, text in sorted(findings, key=lambda f: (False, None, True).index(f[0]))]
    return Advice(
        "roll back" if harmful else "advance" if all(verdicts) else "hold",
        *(reasons, warnings, baseline, candidate, {baseline: sizes[0], candidate: sizes[1]}, days),
        {name: figure._asdict() for name, figure in figures.items()},
    )


def _findings(
    figures: Mapping[str, Difference], rules: RolloutRules
) -> Iterator[tuple[bool | None, str]]:
    """For each rule: True if it is met, False if it is clearly broken, and otherwise None."""
    for name, figure in figures.items():
        if name == "judge_score":
            met, broken = (
                round(figure.difference, 9) >= rules.min_gain
                and figure.low > min(rules.min_gain, 0),
                figure.high < 0,
            )
            text = (
                f"The judge score went from {figure}, and needs a clear gain of {rules.min_gain:g}."
            )
        elif name in ("cost", "tokens"):
            allowed = rules.max_cost_increase * figure.baseline * (1 + 1e-9)
            met, broken = figure.difference <= allowed, figure.low > allowed
            text = (
                f"The {name} of a call went from {figure}, "
                + f"and may rise {percent(rules.max_cost_increase)}."
            )
        else:
            metric = name.removeprefix("metrics.")
            broken = figure.low > 0 if metric in rules.lower_is_better else figure.high < 0
            met, text = not broken, f"{metric} went from {figure}{', which is worse' * broken}."
        yield True if met else False if broken else None, text


def _difference(before: list[float], after: list[float], alpha: float) -> Difference:
    """Welch's interval, with the smaller group's degrees of freedom."""
    from scipy.special import stdtrit

    means = fmean(before), fmean(after)
    sides = zip((before, after), means, strict=True)
    error = sqrt(sum(fmean((x - m) ** 2 for x in side) / (len(side) - 1) for side, m in sides))
    half = float(stdtrit(min(len(before), len(after)) - 1, 1 - alpha / 2)) * error
    gap = round(means[1] - means[0], 12)
    return Difference(*means, gap, gap - half, gap + half)


def _latest_stage(
    entries: Iterable[Mapping[str, Any]], rules: RolloutRules
) -> tuple[dict[str, Group], float | None, list[str]]:
    """Each variant's group in the stage that began last. A stage is the calls with one `share`."""
    stages: dict[float | None, dict[str, Group]] = defaultdict(lambda: defaultdict(Group))
    unplaced = 0
    for entry in entries:
        user, variant = entry.get("user"), entry.get("variant") or entry.get("prompt_version")
        day = _day(entry.get("time"))
        if user is None or variant is None or day is None:
            unplaced += 1
        elif rules.since is None or day >= rules.since:
            group, user = stages[entry.get("share")][str(variant)], str(user)
            group.users.add(user)
            group.days.add(day)
            tokens = (entry.get("input_tokens") or 0) + (entry.get("output_tokens") or 0) or None
            figures = [
                ("judge_score", entry.get("judge_score")),
                ("cost", entry.get("cost")),
                ("tokens", tokens),
            ]
            figures += [
                (f"metrics.{name}", value) for name, value in (entry.get("metrics") or {}).items()
            ]
            for name, value in figures:
                if isinstance(value, int | float):
                    sums = group.sums[name]
                    sums[user] = sums.get(user, 0j) + value + 1j
    warnings = [
        f"{counted(unplaced, 'call')} had no user, variant or time, and are left out."
    ] * bool(unplaced)
    began = {
        share: min(min(g.days) for g in stage.values()) for share, stage in reversed(stages.items())
    }
    latest = (
        rules.share
        if rules.share in stages and rules.share is not None
        else max(began, key=began.__getitem__, default=None)
    )
    return dict(stages[latest]), latest if rules.share is None else rules.share, warnings


def _day(time: Any) -> date | None:
    try:
        if isinstance(time, str):
            return date.fromisoformat(time[:10])
        return datetime.fromtimestamp(time, UTC).date()
    except (TypeError, ValueError, OverflowError, OSError):
        return None


def _pair(groups: Mapping[str, Group], rules: RolloutRules) -> tuple[str | None, str | None]:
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
