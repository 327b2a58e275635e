"""What the engine needs from a batch API."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple

from workbench.core.model import Request
from workbench.providers.base import Provider
from workbench.providers.http import HttpProvider
from workbench.util.values import Json


class Outcomes(NamedTuple):
    """A finished batch, by item id. An item can be missing from both, as when the batch expired."""

    answers: Mapping[str, object]
    errors: Mapping[str, str]
    ending: str  # how the batch ended, for the message about a missing item
    files: Sequence[str] = ()  # that the service keeps for it
    never_ran: bool = False
    queue_full: bool = False  # which is why it never ran


class BatchApi(ABC):
    """A service's API for sending many requests at once, and fetching their answers later.

    Its methods raise the SDK's errors, so call them under the provider's `failures`. A `mark` is
    the label that we give a batch, to find it again.
    """

    most_requests: ClassVar[int]
    most_bytes: ClassVar[int]
    keeps_marks: ClassVar[bool]  # whether the service stores a batch's mark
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
        """Fetch a batch's results, or give None while it is under way."""

    def uploaded(self, mark: str) -> list[str]:
        """The files that `create` has put at the service."""
        return []

    async def delete(self, file: str) -> None:  # noqa: B027
        """Delete one of a batch's files."""


class BatchProvider(HttpProvider):
    """An HTTP provider whose API has batches. A subclass whose service has none turns them off."""

    takes_batches = True

    @property
    @abstractmethod
    def batches(self) -> BatchApi:
        """The service's batch API."""


def batch_api(provider: Provider) -> BatchApi | None:
    """The provider's batch API, or None if it has none."""
    if isinstance(provider, BatchProvider) and provider.takes_batches:
        return provider.batches
    return None


def json_lines(content: bytes) -> Iterator[Json]:
    """Parse a batch's file of results, which has one JSON object on each line."""
    for line in content.splitlines():
        if line.strip():
            yield json.loads(line)
