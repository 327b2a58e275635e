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
    """What a run is held against, best first.

    For a report's, that is only other reports', and first those that were made in the same way.
    So a trial does not take the place of last night's report.
    """
    earlier = [each for each in records if each.created < record.created]
    if own := record.about.get("report"):
        others = [each for each in of_reports(earlier) if each.about.get("report") != own]
        return sorted(others, key=lambda each: (_likeness(each, record), each.created))[::-1]
    return sorted(earlier, key=lambda each: (each.about.get("partial", False), -each.created))


def _likeness(one: RunRecord, other: RunRecord) -> list[bool]:
    """Whether two reports' runs agree in each way, the most telling first."""
    usual = {"partial": False, "fresh": True, "notebook": "", "page": ""}
    return [
        one.about.get(way, value) == other.about.get(way, value) for way, value in usual.items()
    ]


def for_trends(records: Sequence[RunRecord]) -> list[RunRecord]:
    """The runs of reports like the latest or, with no report, each whole run that had news."""
    if any(record.about.get("report") for record in records):
        reports = of_reports(records)
        return [each for each in reports if all(_likeness(each, reports[-1])[:2])]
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
