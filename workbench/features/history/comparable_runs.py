"""Which runs may be compared with which.

A record's `report` is the token of the report that made the run, or empty if no report did.
Some records lack that key, and do not say whether a report made them.
"""

from collections.abc import Sequence
from typing import NamedTuple

from workbench.store import RunRecord


def latest_record(records: Sequence[RunRecord]) -> RunRecord | None:
    """The latest run or, if a report made that, the run that stands for the report."""
    if not records:
        return None
    if records[-1].about.get("report"):
        return _one_per_report(records)[-1]
    return records[-1]


def comparable_before(record: RunRecord, records: Sequence[RunRecord]) -> list[RunRecord]:
    """The earlier runs that a run may be compared with, best first.

    A report's run is compared only with other reports', and first with those that were made in the
    same way. So a trial does not take the place of last night's report.
    """
    earlier = [other for other in records if other.created < record.created]
    report = record.about.get("report")
    if not report:
        # Whole runs come before partial ones, and then the newest come first.
        return sorted(
            earlier, key=lambda other: (other.about.get("partial", False), -other.created)
        )
    others = [other for other in _one_per_report(earlier) if other.about.get("report") != report]
    others.sort(key=lambda other: (_likeness(other, record), other.created))
    others.reverse()
    return others


def records_for_trends(records: Sequence[RunRecord]) -> list[RunRecord]:
    """The runs of reports like the latest or, with no report, each whole run that had news."""
    if any(record.about.get("report") for record in records):
        return _reports_like_the_latest(records)
    with_news: list[RunRecord] = []
    for record in records:
        if record.about.get("partial"):
            continue
        if not with_news or _has_news(record, since=with_news[-1]):
            with_news.append(record)
    return with_news


def _one_per_report(records: Sequence[RunRecord]) -> list[RunRecord]:
    """The last of each report's largest runs, and any run that does not say whose it is."""
    by_report: dict[str, RunRecord] = {}
    for record in records:
        report = record.about.get("report", record.id)
        if not report:
            continue
        if report not in by_report or _size(record) >= _size(by_report[report]):
            by_report[report] = record
    return list(by_report.values())


def _size(record: RunRecord) -> int:
    return sum(facts["cases"] for facts in record.about["variants"].values())


class _Likeness(NamedTuple):
    """In which ways two reports' runs were made alike. For sorting, the most telling come first."""

    same_partial: bool
    same_fresh: bool
    same_notebook: bool
    same_page: bool


def _likeness(one: RunRecord, other: RunRecord) -> _Likeness:
    def agree_on(key: str, default: object) -> bool:
        return bool(one.about.get(key, default) == other.about.get(key, default))

    return _Likeness(
        same_partial=agree_on("partial", False),
        same_fresh=agree_on("fresh", True),
        same_notebook=agree_on("notebook", ""),
        same_page=agree_on("page", ""),
    )


def _reports_like_the_latest(records: Sequence[RunRecord]) -> list[RunRecord]:
    reports = _one_per_report(records)
    alike = []
    for record in reports:
        likeness = _likeness(record, reports[-1])
        if likeness.same_partial and likeness.same_fresh:
            alike.append(record)
    return alike


def _has_news(record: RunRecord, since: RunRecord) -> bool:
    """Whether a run made calls, or differs from an earlier one in cases, prompts or pass rates."""
    if record.about["spending"]["calls"]:
        return True
    if record.about["cases_hash"] != since.about["cases_hash"]:
        return True
    return _pass_rates(record) != _pass_rates(since)


def _pass_rates(record: RunRecord) -> list[tuple[str, str, float | None]]:
    variants = record.about["variants"]
    return [(name, facts["version"], facts["pass_rate"]) for name, facts in variants.items()]
