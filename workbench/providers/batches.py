"""What the engine needs from a batch API."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

from workbench.core.model import Request
from workbench.providers.http import HttpProvider, Json


class Outcomes(NamedTuple):
    """A finished batch, by item id. An item can be missing from both, as when the batch expired."""

    answers: Mapping[str, object]
    errors: Mapping[str, str]
    ending: str


class BatchApi(ABC):
    """Its methods raise the SDK's errors, so call them under the provider's `failures`."""

    most_requests: ClassVar[int]
    most_bytes: ClassVar[int]

    def __init__(self, provider: HttpProvider) -> None:
        self.provider = provider

    @abstractmethod
    def item(self, item_id: str, request: Request) -> Json:
        """A request in the form that a batch holds."""

    @abstractmethod
    async def create(self, items: Sequence[Json], mark: str) -> str:
        """Start a batch, and return its id. It is billed even if this answer is lost."""

    @abstractmethod
    async def find(self, mark: str, size: int, since: float) -> list[str]:
        """The batches that a `create` whose answer was lost may have started, newest first."""

    @abstractmethod
    async def outcomes(self, batch_id: str) -> Outcomes | None:
        """None while the batch is under way."""
