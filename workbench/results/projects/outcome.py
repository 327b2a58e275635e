"""What a command found for one of several suites."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from workbench.util.values import Json

Status = Literal["blocked", "error", "inconclusive", "pass", "unchanged", "done", "skipped"]


class SuiteOutcome(NamedTuple):
    """One suite's part of a command's result.

    `data` is its JSON and `summary` a sentence. `text` is what it would print alone.
    """

    status: Status
    summary: str
    data: Json
    text: str = ""
    is_complete: bool = True
    markdown: str = ""
    junit: str = ""
    warnings: Sequence[str] = ()
    page: Path | None = None


def names_by_error(outcomes: Mapping[str, SuiteOutcome]) -> dict[str, list[str]]:
    """Group the suites that have no result by the cause. Those with one broken base share it."""
    names: dict[str, list[str]] = {}
    for name, outcome in outcomes.items():
        if "error" in outcome.data:
            names.setdefault(outcome.summary, []).append(name)
    return names


def without_result(status: Status, why: str) -> SuiteOutcome:
    """Give the outcome of a suite that is broken, or that the command did not get through."""
    return SuiteOutcome(status, why, {"error": why, "complete": False}, is_complete=False)
