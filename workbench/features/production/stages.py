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
        # By figure and user, a total and a count.
        self.sums: dict[str, dict[str, tuple[float, int]]] = defaultdict(dict)

    def add(self, user: str, day: date, entry: Mapping[str, object]) -> None:
        self.users.add(user)
        self.days.add(day)
        for name, value in _figures(entry):
            if isinstance(value, int | float):
                total, count = self.sums[name].get(user, (0, 0))
                self.sums[name][user] = total + value, count + 1

    def means(self, figure: str, left_out: set[str]) -> list[float]:
        """Each user's mean."""
        sums = self.sums.get(figure, {}).items()
        return [total / count for user, (total, count) in sums if user not in left_out]


class Stage(NamedTuple):
    """The calls with one `share`. `unplaced` counts those with no user, variant or time."""

    groups: dict[str, Cohort]
    share: float | None
    unplaced: int


def latest_stage(
    entries: Iterable[Mapping[str, Any]], share: float | None, since: date | None
) -> Stage:
    """The stage with this share if there is one, or else the one that began last."""
    stages: dict[float | None, dict[str, Cohort]] = defaultdict(lambda: defaultdict(Cohort))
    unplaced = 0
    for entry in entries:
        user, variant = entry.get("user"), entry.get("variant") or entry.get("prompt_version")
        day = _day(entry.get("time"))
        if user is None or variant is None or day is None:
            unplaced += 1
        elif since is None or day >= since:
            stages[entry.get("share")][str(variant)].add(str(user), day, entry)

    def began(key: float | None) -> date:
        return min(min(group.days) for group in stages[key].values())

    is_logged = share is not None and share in stages
    latest = share if is_logged else max(reversed(stages), key=began, default=None)
    return Stage(dict(stages[latest]), latest if share is None else share, unplaced)


def _figures(entry: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    yield "judge_score", entry.get("judge_score")
    yield "cost", entry.get("cost")
    yield "tokens", (entry.get("input_tokens") or 0) + (entry.get("output_tokens") or 0) or None
    yield "errors", int(bool(entry.get("error")))
    for name, value in (entry.get("metrics") or {}).items():
        yield f"metrics.{name}", value


def _day(time: Any) -> date | None:
    try:
        if isinstance(time, str):
            return date.fromisoformat(time[:10])
        return datetime.fromtimestamp(time, UTC).date()
    except (TypeError, ValueError, OverflowError, OSError):
        return None
