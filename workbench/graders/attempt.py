"""What a grader is given."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from workbench.core.case import Case
from workbench.core.model import Model
from workbench.core.reply import Reply
from workbench.core.transcript import Transcript
from workbench.graders.judging import Inquiry, Judge, Ruling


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
