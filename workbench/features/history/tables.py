"""The rows of a history's two tables: its runs, and its prompt versions."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from workbench.store import RunRecord
from workbench.util.values import Json

_NOT_COPIED = ("prompt", "served", "metrics", "swept")  # of the facts about a variant in a run
_VERSION_SCORES = (
    "run_id",
    "cases",
    "pass_rate",
    "errors",
    "mean_score",
    "judge_scores",
    "metrics",
    "partial",
    "model",
)


def run_rows(records: Sequence[RunRecord]) -> Iterator[Json]:
    """Give a row for each variant in each run."""
    for record in records:
        for name in record.about["variants"]:
            yield _run_row(record, name)


def _run_row(record: RunRecord, variant: str) -> Json:
    about = record.about
    facts = about["variants"][variant]
    metrics = facts.get("metrics", {})
    row = {
        "run_id": record.id,
        "time": datetime.fromtimestamp(int(record.created), UTC),
        "variant": variant,
        **{key: value for key, value in facts.items() if key not in _NOT_COPIED},
        "model": ", ".join(facts["served"]),
        "verdict": about["verdict"],
        "cases_hash": about["cases_hash"],
        "commit": about["commit"],
        "partial": about.get("partial", False),
        "report": bool(about.get("report")),
        "metrics": metrics,
    }
    for name, value in metrics.items():  # each gets a column too, unless its name is taken
        row.setdefault(name, value)
    return row


def version_rows(records: Sequence[RunRecord]) -> list[Json]:
    """Give a row for each prompt version of each variant, with its latest scores."""
    versions: dict[tuple[str, str], Json] = {}
    for row in run_rows(records):
        key = (row["variant"], row["version"])
        if key not in versions:
            versions[key] = {
                "variant": row["variant"],
                "version": row["version"],
                "first_run": row["time"],
                "runs": 0,
                **_scores_in(row),
            }
        elif _supersedes(row, versions[key]):
            versions[key].update(_scores_in(row))
        versions[key]["runs"] += 1
    return list(versions.values())


def _scores_in(row: Json) -> Json:
    return {name: row.get(name) for name in _VERSION_SCORES}


def _supersedes(later: Json, earlier: Json) -> bool:
    """Whether a later run's scores replace a version's. A partial run never displaces a whole."""
    if later["pass_rate"] is None:
        return False
    return bool(earlier["partial"] or not later["partial"])
