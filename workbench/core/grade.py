"""What a grader returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

NO_ANSWER = "no answer"


@dataclass(frozen=True, slots=True)
class Grade:
    """What a grader says of one answer. Return it from a Python grader.

    Attributes:
        passed: Whether the answer passes.
        score: A score from 0 to 1. If you leave it out, it is 1 for a pass and 0 for a fail.
        reason: Why the answer passed or failed. The results show it beside the answer.
        details: Any JSON data to keep with the cell. It appears in the `details` column.
        metrics: Named numbers, such as a word count. `run.metrics` gives the mean of each.

    Example:
        def is_short(output):
            words = len(output.split())
            return wb.Grade(words <= 50, reason=f"{words} words", metrics={"words": words})

        wb.run("my-suite").regrade([is_short]).metrics
    """

    passed: bool
    score: float | None = None
    reason: str = ""
    details: Mapping[str, Any] | None = None
    metrics: Mapping[str, float] | None = None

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
