"""Advice on a staged rollout."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date
from math import sqrt
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import NonNegativeFloat, NonNegativeInt

from workbench.core.errors import InputError, Place, suggest
from workbench.core.options import Fraction, Options
from workbench.features.production.differences import Difference, compare_cohorts
from workbench.features.production.stages import Cohort, latest_stage
from workbench.files.log import LogReader
from workbench.runtime.log import LogWriter
from workbench.traces.formats import is_trace_file
from workbench.util.formatting import counted, percent
from workbench.util.gc_pause import gc_paused
from workbench.util.values import Json, natural_order

_Z_MISMATCH = 3.29  # p < 0.001
_WORST_FIRST = (False, None, True)


class RolloutRules(Options):
    """Which variants a rollout compares, and what it takes to advance."""

    baseline: str | None = None
    candidate: str | None = None
    share: Fraction | None = None
    since: date | None = None
    min_gain: float = 0.5
    max_cost_increase: NonNegativeFloat = 0.5
    min_days: NonNegativeInt = 7
    min_users: NonNegativeInt = 100
    lower_is_better: tuple[str, ...] = ()


class _RuleResult(NamedTuple):
    """How a stage stands against one rule."""

    is_met: bool | None  # False if it is clearly broken, and None if it is undecided
    reason: str


@dataclass(frozen=True, repr=False)
class Advice:
    """The result of `rollout`: what to do next with a staged rollout, and why.

    Attributes:
        advice: "advance" (give the candidate more users), "hold" (wait) or "roll back".
        reasons: A sentence for each rule, with the broken rules first.
        warnings: What was left out, or could not be compared.
        baseline: The name of the variant that is in production.
        candidate: The name of the variant that you are rolling out.
        users: How many users each variant has in this stage.
        days: How many days both variants have run together.
        figures: A dict for each metric. It has the means `baseline` and `candidate`, their
            `difference`, and that difference's interval from `low` to `high`.

    Example:
        log = wb.Log("rollout.jsonl")
        for user in range(20):
            variant = "v2" if wb.assign(user, experiment="v2", share=0.5) else "v1"
            log.write(user=user, variant=variant, share=0.5, judge_score=8)
        advice = wb.rollout(log)
        print(advice.advice, advice.reasons)
    """

    advice: Literal["advance", "hold", "roll back"]
    reasons: list[str]
    warnings: list[str]
    baseline: str | None
    candidate: str | None
    users: dict[str, int]
    days: int
    figures: dict[str, dict[str, float]]

    def to_dict(self) -> Json:
        """Give what `workbench rollout --json` prints."""
        return asdict(self)

    def __repr__(self) -> str:
        notes = [f"Warning: {warning}" for warning in self.warnings]
        return "\n- ".join([f"Advice: {self.advice}", *self.reasons, *notes])


def advise(entries: Iterable[Mapping[str, object]], rules: RolloutRules) -> Advice:
    """Hold the latest stage in a log's entries to the rules."""
    stage = latest_stage(entries, rules.share, rules.since)
    baseline, candidate = _baseline_and_candidate(stage.cohorts, rules)
    warnings = []
    if stage.unplaced:
        calls = counted(stage.unplaced, "call")
        warnings.append(f"{calls} had no user, variant or time, and are left out.")
    if baseline not in stage.cohorts or candidate not in stage.cohorts:
        return Advice(
            advice="hold",
            reasons=["This stage needs calls from both variants before they can be compared."],
            warnings=warnings,
            baseline=baseline,
            candidate=candidate,
            users={name: len(cohort.users) for name, cohort in stage.cohorts.items()},
            days=0,
            figures={},
        )

    old = stage.cohorts[baseline]
    new = stage.cohorts[candidate]
    in_both = old.users & new.users
    users = {baseline: len(old.users - in_both), candidate: len(new.users - in_both)}
    figures, not_compared = compare_cohorts(old, new, left_out=in_both)
    days = _days_together(old, new)
    scored_users = min(len(cohort.means("judge_score", in_both)) for cohort in (old, new))

    results = [_check_users(scored_users, rules), _check_days(days, rules)]
    results += [_check_figure(name, figure, rules) for name, figure in figures.items()]
    results += _check_metric_names(old, new, rules)
    if mismatch := _sample_ratio_mismatch(users, candidate, stage.share):
        reason = "Users may not have been split at random: see the warning."
        results.append(_RuleResult(None, reason))
        warnings.append(mismatch)
    if in_both:
        warnings.append(
            f"{counted(len(in_both), 'user')} got both variants, and are left out. "
            "Set `since` to the day on which this stage began."
        )
    results.sort(key=lambda result: _WORST_FIRST.index(result.is_met))
    return Advice(
        advice=_decide(results, has_enough_users=min(users.values()) >= rules.min_users),
        reasons=[result.reason for result in results],
        warnings=[*warnings, *not_compared],
        baseline=baseline,
        candidate=candidate,
        users=users,
        days=days,
        figures={name: figure._asdict() for name, figure in figures.items()},
    )


def _decide(
    results: Sequence[_RuleResult], has_enough_users: bool
) -> Literal["advance", "hold", "roll back"]:
    if has_enough_users and any(result.is_met is False for result in results):
        return "roll back"
    if all(result.is_met for result in results):
        return "advance"
    return "hold"


def _baseline_and_candidate(
    cohorts: Mapping[str, Cohort], rules: RolloutRules
) -> tuple[str | None, str | None]:
    """Name the two variants. The log supplies any that the rules leave out, if it is clear."""
    names = sorted(cohorts, key=natural_order)
    given = (rules.baseline, rules.candidate)
    for name in given:
        if name is not None and name not in names and len(names) > 1:
            raise InputError(f"the log has no variant {name!r}. {suggest(name, names)}")
    others = [name for name in names if name not in given]
    missing = given.count(None)
    is_unclear = len(others) > missing or (len(others) == 2 and not _show_their_order(others))
    if missing and is_unclear:
        raise InputError(
            f"the log has the variants {', '.join(names)}. Name the baseline and the candidate."
        )
    remaining = iter(others)
    baseline = rules.baseline or next(remaining, None)
    candidate = rules.candidate or next(remaining, None)
    return baseline, candidate


def _show_their_order(names: Sequence[str]) -> bool:
    """Tell whether the names say which is the baseline, as v1 and v2 do."""
    are_versions = all(name[:1] in "vV" and name[1:].isdecimal() for name in names)
    return are_versions or set(names) == {"baseline", "candidate"}


def _days_together(old: Cohort, new: Cohort) -> int:
    """Count the days from the candidate's first call to its last, while the baseline had calls."""
    first = min(old.days)
    last = max(old.days)
    days = [day for day in new.days if first <= day <= last]
    if not days:
        return 0
    return (max(days) - min(days)).days + 1


def _sample_ratio_mismatch(users: Mapping[str, int], candidate: str, share: float | None) -> str:
    """Give a warning if the groups' sizes are too far from the share for chance, or else ""."""
    if share is None:
        return ""
    total = sum(users.values())
    standard_deviation = sqrt(total * share * (1 - share))  # of a binomial count
    if abs(users[candidate] - share * total) <= _Z_MISMATCH * standard_deviation:
        return ""
    actual = percent(users[candidate] / total)
    return f"{candidate} has {actual} of the users, which does not fit a share of {percent(share)}."


def _result(reason: str, *, met: bool, broken: bool = False) -> _RuleResult:
    if met:
        return _RuleResult(True, reason)
    if broken:
        return _RuleResult(False, reason)
    return _RuleResult(None, reason)


def _check_users(scored_users: int, rules: RolloutRules) -> _RuleResult:
    users = counted(scored_users, "user")
    reason = f"The smaller group has {users} with a judge score, and needs {rules.min_users}."
    return _result(reason, met=scored_users >= max(rules.min_users, 2))


def _check_days(days: int, rules: RolloutRules) -> _RuleResult:
    reason = f"The stage has run for {counted(days, 'day')}, and needs {rules.min_days}."
    return _result(reason, met=days >= rules.min_days)


def _check_metric_names(old: Cohort, new: Cohort, rules: RolloutRules) -> list[_RuleResult]:
    """Check that each name in `lower_is_better` is a metric in the log.

    After a misspelling, a rise in the real metric would count as a gain. So the rollout holds.
    """
    logged = sorted(
        name.removeprefix("metrics.") for name in {*old.sums, *new.sums} if "metrics." in name
    )
    results = []
    for name in rules.lower_is_better:
        if name not in logged and name not in ("cost", "tokens", "errors"):
            reason = f"`lower_is_better` names {name!r}, but no call in this stage has that metric."
            if logged:
                reason += f" {suggest(name, logged)}"
            results.append(_RuleResult(None, reason))
    return results


def _check_figure(name: str, figure: Difference, rules: RolloutRules) -> _RuleResult:
    if name == "judge_score":
        return _check_judge_score(figure, rules.min_gain)
    if name in ("cost", "tokens"):
        return _check_cost(name, figure, rules.max_cost_increase)
    if name == "errors":
        return _check_no_worse("The share of calls with an error", figure, lower_is_better=True)
    metric = name.removeprefix("metrics.")
    return _check_no_worse(metric, figure, lower_is_better=metric in rules.lower_is_better)


def _check_judge_score(figure: Difference, min_gain: float) -> _RuleResult:
    reason = (
        f"The judge score went from {figure}. It must rise by {min_gain:g}, and by more than noise."
    )
    is_large_enough = round(figure.difference, 9) >= min_gain
    is_clear = figure.low > min(min_gain, 0)
    return _result(reason, met=is_large_enough and is_clear, broken=figure.high < 0)


def _check_cost(name: str, figure: Difference, max_increase: float) -> _RuleResult:
    reason = f"The {name} of a call went from {figure}. It may rise by {percent(max_increase)}."
    allowed = max_increase * figure.baseline * (1 + 1e-9)  # with room for rounding
    return _result(reason, met=figure.difference <= allowed, broken=figure.low > allowed)


def _check_no_worse(subject: str, figure: Difference, lower_is_better: bool) -> _RuleResult:
    is_worse = figure.low > 0 if lower_is_better else figure.high < 0
    if is_worse:
        return _RuleResult(False, f"{subject} went from {figure}, which is worse.")
    return _RuleResult(True, f"{subject} went from {figure}.")


def rollout(
    log: LogWriter | str | Path,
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
    """Advise whether to give a candidate more users, to wait, or to roll it back.

    Args:
        log: A `Log` or its path. Each call needs a `user` and a `variant`.
        baseline: The variant that is in production. If the log has two versions such as v1 and v3,
            it is the lower by default.
        candidate: The variant that you are rolling out. By default, the higher version.
        share: The candidate's share of users. By default, the latest `share` in the log.
        since: Use only the calls from this day on.
        min_gain: How far the mean judge score must rise. By default, 0.5.
        max_cost_increase: How far the cost of a call may rise. By default, 0.5, which is 50%.
        min_days: How many days the stage must have run. By default, 7.
        min_users: How many users with a judge score each variant needs. By default, 100.
        lower_is_better: The names of the metrics for which a lower value is better.

    Returns:
        An `Advice`.

    Example:
        log = wb.Log("rollout.jsonl")
        for user in range(20):
            variant = "v2" if wb.assign(user, experiment="v2", share=0.5) else "v1"
            log.write(user=user, variant=variant, share=0.5, judge_score=8)
        print(wb.rollout(log, min_days=3))
    """
    arguments = {
        "baseline": baseline,
        "candidate": candidate,
        "share": share,
        "since": since,
        "min_gain": min_gain,
        "max_cost_increase": max_cost_increase,
        "min_days": min_days,
        "min_users": min_users,
        "lower_is_better": lower_is_better,
    }
    given = {name: value for name, value in arguments.items() if value is not None}
    path = log.path if isinstance(log, LogWriter) else Path(log)
    if is_trace_file(path):
        raise InputError(
            f"{path} holds traces, which do not say which variant each user got. Use a debug log."
        )
    reader = LogReader(path)
    with gc_paused():
        advice = advise(reader, RolloutRules.parse(given, Place()))
    return replace(advice, warnings=advice.warnings + reader.warnings)
