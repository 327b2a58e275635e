"""Which runs may be compared with which."""

from collections.abc import Sequence

from workbench.store import RunRecord


def of_reports(records: Sequence[RunRecord]) -> list[RunRecord]:
    """The last of each report's largest runs, and any run that does not say whose it is."""
    found: dict[str, RunRecord] = {}
    for record in records:
        if report := record.about.get("report", record.id):
            found[report] = max(record, found.get(report, record), key=_size)
    return list(found.values())


def before(record: RunRecord, records: Sequence[RunRecord]) -> list[RunRecord]:
    """What a run is held against, newest first. For a report's, that is only other reports'."""
    earlier = [each for each in records if each.created < record.created]
    if own := record.about.get("report"):
        return [each for each in of_reports(earlier)[::-1] if each.about.get("report") != own]
    return sorted(earlier, key=lambda each: (each.about.get("partial", False), -each.created))


def for_trends(records: Sequence[RunRecord]) -> list[RunRecord]:
    """The reports' runs or, with no report, each run of all cases that had anything new."""
    if any(record.about.get("report") for record in records):
        return of_reports(records)
    found: list[RunRecord] = []
    for record in (each for each in records if not each.about.get("partial")):
        if (
            not found
            or record.about["spending"]["calls"]
            or _results(record) != _results(found[-1])
        ):
            found.append(record)
    return found


def _size(record: RunRecord) -> int:
    return sum(facts["cases"] for facts in record.about["variants"].values())


def _results(record: RunRecord) -> list[object]:
    variants = record.about["variants"].items()
    return [record.about["cases_hash"], *((n, v["version"], v["pass_rate"]) for n, v in variants)]
