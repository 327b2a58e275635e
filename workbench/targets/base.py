"""What the engine needs from a target, and what it gives one."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from functools import cached_property
from typing import ClassVar, Protocol

from workbench.backends.app import AnyRequest, Callee
from workbench.core.case import Case
from workbench.core.mcp import McpTool
from workbench.core.messages import Message, ToolCall
from workbench.core.model import Model
from workbench.core.reply import Sample
from workbench.core.transcript import Transcript
from workbench.core.variant import Variant
from workbench.providers import provider_for
from workbench.util.values import Json


class Calls(Protocol):
    """The engine's means for a target to make calls, in one cell.

    Each reply is a stored one, or else is rate-limited, retried, charged to the cap and stored.
    """

    repeat: int
    is_read_only: bool  # only what is stored may be used, and none of the variant's code may run

    async def first_reply(self) -> Sample:
        """The reply to the target's `first_request`."""

    async def ask(self, request: AnyRequest) -> Sample:
        """The reply to a later request."""

    def start_over(self) -> None:
        """Begin the cell again. No answer that an app has given so far will be used."""

    async def run(self, function: Callable[..., object], /, **arguments: object) -> object:
        """Call the user's code, under the time limit. One cell's code all runs on one thread."""

    async def tool_result(self, call: ToolCall, run: Callable[[], Awaitable[Message]]) -> Message:
        """Run a tool call with `run`. While `is_read_only`, give its stored result instead."""

    async def call_server(self, tool: McpTool, arguments: Json) -> str:
        """Call a tool of an MCP server, under the time limit. Raises ToolError if it fails."""

    async def enter(self, made: object) -> object:
        """Enter `made` and give its value, if it is a context manager. Otherwise give `made`.

        It stays open until the cell is graded.
        """


class Target(ABC):
    """A variant that can answer a case. Making one is cheap."""

    answers_vary: ClassVar[bool] = True  # whether asking again can give another answer
    hides_code: ClassVar[bool] = False  # whether code that we cannot edit shapes its answers
    multi_step: ClassVar[bool] = False  # whether more may follow its first request
    ages: ClassVar[bool] = False  # whether a stored answer may be out of date

    def __init__(self, variant: Variant) -> None:
        self.variant = variant

    @property
    def deterministic(self) -> bool:
        """Whether a case always gets the same answer."""
        return not self.answers_vary

    @property
    def callees(self) -> list[Callee]:
        """The models and the app that it may call. The first gets its first requests."""
        return list(self.variant.models)

    @cached_property
    def has_lasting_replies(self) -> bool:
        """Whether its answers stay the same stored replies for as long as its models' do."""
        return all(_backend_is_reusable(callee) for callee in self.callees)

    def repeats(self, asked: int) -> int:
        """How many times each case is answered, where the run asks for this many."""
        return asked

    def first_request(self, case: Case) -> AnyRequest | None:
        """The first request that `run` makes, so that it can be priced, ordered and batched."""
        return None

    def first_messages(self, case: Case) -> Sequence[Message]:
        """The messages of `first_request`, which may be quicker to make than all of it."""
        request = self.first_request(case)
        return request.messages if request else ()

    def check(self, case: Case) -> None:
        """Raise InputError for what would fail on every try."""
        self.first_request(case)

    def further(self, case: Case) -> list[Callee]:
        """A guess at each call after the first: its model or its app."""
        return []

    @abstractmethod
    async def run(self, case: Case, calls: Calls) -> Transcript:
        """Answer a case. Raises CallError if there is no answer, which makes the cell an error."""

    def flaw_in(self, answers: Sequence[Transcript]) -> str:
        """Why none of its answers counts, where only all of them together show it. Often empty."""
        return ""

    async def restore(self, case: Case, transcript: Transcript, calls: Calls) -> Transcript:
        """The transcript with its `env` again, for grading it once more. No model is called."""
        return transcript


def _backend_is_reusable(callee: Callee) -> bool:
    if isinstance(callee, Model):
        return provider_for(callee).reusable
    return callee.reusable
