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
    """What a grader's `grade` method is given: one answer to one case.

    Attributes:
        answer: The text to grade, after `extract`, `of` and `turn` have picked a part.
        reply: The whole `Reply`, with its tool calls, tokens, time and cost.
        case: The `Case` that was answered.
        calls: How the built-in graders reach a judge. A plugin does not need it.
        make_transcript: What builds `transcript`. Read that property instead.
        history: The case's earlier turns, which were sent before its input.

    Example:
        from workbench.plugin import Grader

        class NoEcho(Grader):
            def grade(self, attempt, value):
                return wb.Grade(attempt.answer != attempt.case.input)
    """

    answer: str
    reply: Reply
    case: Case
    calls: GraderCalls | None = None
    make_transcript: Callable[[], Transcript | None] | None = None
    history: Sequence[Message] = ()

    @property
    def transcript(self) -> Transcript | None:
        """The whole conversation that led to the answer, or None if there is none."""
        transcript = self.make_transcript and self.make_transcript()
        return for_graders(transcript) if transcript else None
