"""A log's calls, grouped by rollout stage, variant and user."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, date, datetime
from typing import Any, NamedTuple


class Cohort:
    """One variant's users in one stage."""

    def __init__(self) -> None:
        self.users: set[str] = set()
        self.days: set[date] = set()
        # By figure and user, (total, count). Plain tuples, as a log may have millions of lines.
        self.sums: dict[str, dict[str, tuple[float, int]]] = defaultdict(dict)

    def add(self, user: str, day: date, entry: Mapping[str, object]) -> None:
        """Count one call."""
        self.users.add(user)
        self.days.add(day)
        for name, value in _figures(entry):
            if isinstance(value, int | float):
                total, count = self.sums[name].get(user, (0, 0))
                self.sums[name][user] = total + value, count + 1

    def means(self, figure: str, left_out: set[str]) -> list[float]:
        """Give each user's mean of a figure, but for the users in `left_out`."""
        sums = self.sums.get(figure, {}).items()
        return [total / count for user, (total, count) in sums if user not in left_out]


class Stage(NamedTuple):
    """A stage of a rollout: the calls that were logged with one `share`."""

    cohorts: dict[str, Cohort]  # by variant
    share: float | None
    unplaced: int  # how many of the log's calls have no user, variant or time


def latest_stage(
    entries: Iterable[Mapping[str, Any]], share: float | None, since: date | None
) -> Stage:
    """Give the stage with this share if there is one, or else the one that began last."""
    cohorts_by_share: dict[float | None, dict[str, Cohort]] = defaultdict(
        lambda: defaultdict(Cohort)
    )
    unplaced = 0
    for entry in entries:
        user = entry.get("user")
        variant = entry.get("variant") or entry.get("prompt_version")
        day = _day(entry.get("time"))
        if user is None or variant is None or day is None:
            unplaced += 1
        elif since is None or day >= since:
            cohort = cohorts_by_share[entry.get("share")][str(variant)]
            cohort.add(str(user), day, entry)

    def first_day(logged_share: float | None) -> date:
        return min(min(cohort.days) for cohort in cohorts_by_share[logged_share].values())

    if share is not None and share in cohorts_by_share:
        return Stage(dict(cohorts_by_share[share]), share, unplaced)
    # Of stages that began on the same day, the one that comes later in the log wins.
    latest = max(reversed(cohorts_by_share), key=first_day, default=None)
    if share is None:
        share = latest
    return Stage(dict(cohorts_by_share[latest]), share, unplaced)


def _figures(entry: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield the name and the value of each figure of a call. One that is not logged is None."""
    tokens = (entry.get("input_tokens") or 0) + (entry.get("output_tokens") or 0)
    yield "judge_score", entry.get("judge_score")
    yield "cost", entry.get("cost")
    yield "tokens", tokens or None
    yield "errors", int(bool(entry.get("error")))
    for name, value in (entry.get("metrics") or {}).items():
        yield f"metrics.{name}", value


def _day(time: Any) -> date | None:
    """Give the day of an ISO 8601 text or a Unix time, or None if it is neither."""
    try:
        if isinstance(time, str):
            return date.fromisoformat(time[:10])
        return datetime.fromtimestamp(time, UTC).date()
    except (TypeError, ValueError, OverflowError, OSError):
        return None
