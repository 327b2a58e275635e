"""What the engine needs from a target, and what it gives one."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import ClassVar, Protocol

from workbench.core.case import Case
from workbench.core.messages import Message, ToolCall
from workbench.core.model import Model, Reply, Request
from workbench.core.transcript import Transcript
from workbench.core.variant import Variant
from workbench.providers import provider_for


class Calls(Protocol):
    """Each reply is a stored one, or else is paced, retried, charged to the cap and stored."""

    repeat: int
    is_looking: bool  # only what is stored may be used, and none of the variant's code may run

    async def opening(self) -> Reply: ...
    async def ask(self, request: Request) -> Reply: ...
    async def run(self, function: Callable[..., object], /, **arguments: object) -> object:
        """Call the user's code, under the time limit. One cell's code all runs on one thread."""

    async def tool_result(self, call: ToolCall, run: Callable[[], Awaitable[Message]]) -> Message:
        """What `run` gives, or, where it `is_looking`, what that gave when it last ran."""

    async def enter(self, made: object) -> object:
        """What a context manager gives, which stays open until the cell is graded; else `made`."""


class Target(ABC):
    """A variant that can answer a case. Making one is cheap."""

    samples: ClassVar[bool] = True  # whether asking again can give another answer
    hides_code: ClassVar[bool] = False  # whether code that we cannot edit shapes its answers
    goes_on: ClassVar[bool] = False  # whether more may follow its opening
    ages: ClassVar[bool] = False  # whether a stored answer may be out of date

    def __init__(self, variant: Variant) -> None:
        self.variant = variant

    @property
    def deterministic(self) -> bool:
        """Whether a case always gets the same answer."""
        return not self.samples

    @property
    def models(self) -> list[Model]:
        """All that it may call. The first gets its openings."""
        return [self.variant.model] if self.variant.model else []

    @cached_property
    def has_lasting_replies(self) -> bool:
        """Whether its answers stay the same stored replies for as long as its models' do."""
        return all(model.reusable and provider_for(model).reusable for model in self.models)

    def repeats(self, asked: int) -> int:
        return asked

    def opening(self, case: Case) -> Request | None:
        """The first request that `run` makes, so that it can be priced, ordered and batched."""
        return None

    def check(self, case: Case) -> None:
        """Raise InputError for what would fail on every try."""
        self.opening(case)

    def further(self, case: Case) -> list[Model]:
        """A guess: the model of each call after the opening."""
        return []

    @abstractmethod
    async def run(self, case: Case, calls: Calls) -> Transcript:
        """Raises CallError if there is no answer, which makes the cell an error."""

    async def restore(self, case: Case, transcript: Transcript, calls: Calls) -> Transcript:
        """The transcript with its `env` again, for grading it once more. No model is called."""
        return transcript
