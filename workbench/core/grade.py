"""What graders are given and what they return."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from workbench.core.judging import Inquiry, Judge, Ruling
from workbench.core.model import Model, Reply

if TYPE_CHECKING:
    from workbench.core.case import AllCases, Case

NO_ANSWER = "no answer"
UNANSWERED = {"class": "format", "predicted": None}  # the details of a grade with no answer


@dataclass(frozen=True, slots=True)
class Grade:
    """A grader's verdict. The score runs from 0 to 1; left out, it is 1 for a pass and else 0."""

    passed: bool
    score: float | None = None
    reason: str = ""
    details: Mapping[str, Any] | None = None  # JSON data that is kept with the cell

    def __post_init__(self) -> None:
        if self.score is None:
            object.__setattr__(self, "score", 1.0 if self.passed else 0.0)


class Helpers(Protocol):
    """How a grader reaches models, and runs the user's code."""

    async def call(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any: ...

    async def ask(self, judge: Judge, inquiry: Inquiry, sample: int = 0) -> Ruling:
        """Raises CannotGrade if there is no usable answer, as `embed` does."""

    async def embed(self, model: Model, text: str) -> list[float]: ...


class Attempt(NamedTuple):
    """One reply to one case. `answer` is the part of the reply that `extract` picked."""

    answer: str
    reply: Reply
    case: Case
    helpers: Helpers | None = None


class Check(Protocol):
    """What a suite needs to know of a grader."""

    @property
    def waits(self) -> bool:
        """Whether `grade` gives an awaitable."""

    @property
    def judge(self) -> Judge | None:
        """The model that it asks, if any."""

    @property
    def models(self) -> list[Model]:
        """The model of each call that it makes for one answer."""

    @property
    def binary(self) -> bool: ...

    @property
    def failure_class(self) -> str | None:
        """The class of failure that failing it amounts to, if that is always the same."""

    @property
    def label(self) -> str: ...

    @property
    def rating_subject(self) -> str:
        """What it judges, as a text that stays the same while a person's rating still applies."""

    @property
    def weight(self) -> float: ...

    @property
    def extract(self) -> str | None: ...

    @property
    def negate(self) -> bool: ...

    @property
    def reads_expected(self) -> bool: ...

    def unused(self) -> Iterator[str]:
        """A phrase for each option that is set and has no effect."""

    def workings(self) -> Iterator[tuple[str, str]]:
        """Each thing outside its options that decides its grades, and that thing's state."""

    def skips(self, case: Case) -> bool: ...

    def bind_among(self, case: Case, others: AllCases) -> Any:
        """The value to compare this case's answers with. Raises InputError if there is none."""

    def grade(self, attempt: Attempt, value: Any) -> Grade | Awaitable[Grade]: ...

    def spec(self) -> dict[str, Any]:
        """The options, as a suite would state them."""
