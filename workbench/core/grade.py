"""What a grader returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

NO_ANSWER = "no answer"


@dataclass(frozen=True, slots=True)
class Grade:
    """A grader's verdict. The score runs from 0 to 1; left out, it is 1 for a pass and else 0."""

    passed: bool
    score: float | None = None
    reason: str = ""
    details: Mapping[str, Any] | None = None  # JSON data that is kept with the cell
    metrics: Mapping[str, float] | None = None  # named numbers, which `Run.metrics` averages

    def __post_init__(self) -> None:
        if self.score is None:
            object.__setattr__(self, "score", 1.0 if self.passed else 0.0)


def no_answer(
    why: str = "", metrics: Mapping[str, float] | None = None, **details: object
) -> Grade:
    """The grade of a reply in which there is nothing to grade."""
    reason = f"{NO_ANSWER}: {why}" if why else NO_ANSWER
    return Grade(False, 0.0, reason, details={"class": "format", **details}, metrics=metrics)


def is_unanswered(grade: Grade) -> bool:
    return grade.reason.startswith(NO_ANSWER) and (grade.details or {}).get("class") == "format"
