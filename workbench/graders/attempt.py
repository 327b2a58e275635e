"""What a grader is given."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from workbench.core.case import Case
from workbench.core.messages import Message
from workbench.core.model import Model
from workbench.core.reply import Reply
from workbench.core.transcript import Transcript, for_graders
from workbench.graders.judging import Inquiry, Judge, Ruling


class GraderCalls(Protocol):
    """How a grader reaches models, and runs the user's code."""

    async def call(self, function: Callable[..., Any], /, *args: object, **kwargs: object) -> Any:
        """Call one of the user's functions, and give what it returns."""

    async def ask(self, judge: Judge, inquiry: Inquiry, sample: int = 0) -> Ruling:
        """Ask a judge. Raises CannotGrade if there is no usable answer."""

    async def embed(self, model: Model, text: str) -> list[float]:
        """Give the embedding of a text. Raises CannotGrade if there is no usable answer."""


class Attempt(NamedTuple):
    """One reply to one case. `answer` is the part of the reply that `extract` picked."""

    answer: str
    reply: Reply
    case: Case
    calls: GraderCalls | None = None
    make_transcript: Callable[[], Transcript | None] | None = None
    history: Sequence[Message] = ()  # the case's earlier turns, which were sent before its input

    @property
    def transcript(self) -> Transcript | None:
        """The whole conversation. It is made on demand, since few graders read it."""
        transcript = self.make_transcript and self.make_transcript()
        return for_graders(transcript) if transcript else None
