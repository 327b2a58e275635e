"""What the engine needs from a target, and what it gives one."""

from abc import ABC, abstractmethod
from typing import ClassVar, Protocol

from workbench.core.case import Case
from workbench.core.model import Reply, Request
from workbench.core.transcript import Transcript
from workbench.core.variant import Variant


class Calls(Protocol):
    """Each reply is a stored one, or else is paced, retried, charged to the cap and stored."""

    async def opening(self) -> Reply: ...
    async def ask(self, request: Request) -> Reply: ...


class Target(ABC):
    """A variant that can answer a case. Making one is cheap."""

    repeats: ClassVar[bool] = True  # whether asking again can give another answer
    hides_code: ClassVar[bool] = False  # whether code that we cannot edit shapes its answers

    def __init__(self, variant: Variant) -> None:
        self.variant = variant

    @property
    def deterministic(self) -> bool:
        """Whether a case always gets the same answer."""
        return not self.repeats

    def opening(self, case: Case) -> Request | None:
        """The first request that `run` makes, so that it can be priced, ordered and batched."""
        return None

    @abstractmethod
    async def run(self, case: Case, calls: Calls) -> Transcript:
        """Raises CallError if there is no answer, which makes the cell an error."""
