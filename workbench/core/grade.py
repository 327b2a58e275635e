"""What graders are given and what they return."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from workbench.core.case import Case
from workbench.core.judging import Inquiry, Judge, Ruling
from workbench.core.model import Model, Reply
from workbench.core.transcript import Transcript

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
    return Grade(False, 0.0, reason, {"class": "format", **details}, metrics)


def is_unanswered(grade: Grade) -> bool:
    return grade.reason.startswith(NO_ANSWER) and (grade.details or {}).get("class") == "format"


class GraderCalls(Protocol):
    """How a grader reaches models, and runs the user's code."""

    async def call(
        self, function: Callable[..., Any], /, *args: object, **kwargs: object
    ) -> Any: ...

    async def ask(self, judge: Judge, inquiry: Inquiry, sample: int = 0) -> Ruling:
        """Raises CannotGrade if there is no usable answer, as `embed` does."""

    async def embed(self, model: Model, text: str) -> list[float]: ...


class Attempt(NamedTuple):
    """One reply to one case. `answer` is the part of the reply that `extract` picked."""

    answer: str
    reply: Reply
    case: Case
    calls: GraderCalls | None = None
    transcript: Transcript | None = None

    @property
    def helpers(self) -> GraderCalls | None:
        """Another name for `calls`, which plugins may use."""
        return self.calls
