"""What the engine needs from a batch API."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

from workbench.core.model import Request
from workbench.providers.base import Provider
from workbench.providers.http import HttpProvider
from workbench.util.values import Json


class Outcomes(NamedTuple):
    """A finished batch, by item id. An item can be missing from both, as when the batch expired."""

    answers: Mapping[str, object]
    errors: Mapping[str, str]
    ending: str
    files: Sequence[str] = ()  # that the service keeps for it
    never_ran: bool = False
    queue_full: bool = False  # which is why it never ran


class BatchApi(ABC):
    """Its methods raise the SDK's errors, so call them under the provider's `failures`."""

    most_requests: ClassVar[int]
    most_bytes: ClassVar[int]
    keeps_marks: ClassVar[bool]
    kept_days: ClassVar[int]  # from its start until its results are gone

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

    def uploaded(self, mark: str) -> list[str]:
        """The files that `create` has put at the service."""
        return []

    async def delete(self, file: str) -> None:  # noqa: B027
        """Delete one of a batch's files."""


class BatchProvider(HttpProvider):
    takes_batches = True

    @property
    @abstractmethod
    def batches(self) -> BatchApi: ...


def batch_api(provider: Provider) -> BatchApi | None:
    if isinstance(provider, BatchProvider) and provider.takes_batches:
        return provider.batches
    return None
