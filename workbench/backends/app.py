"""What the engine needs from an app: the user's own function, or their HTTP service."""

from abc import abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from workbench.backends.base import Backend, hashed_form
from workbench.core.app import App
from workbench.core.captured import Override
from workbench.core.errors import Place
from workbench.core.messages import Message, with_calls
from workbench.core.model import Model, Request
from workbench.core.reply import Reply, Sample
from workbench.core.trace import Span
from workbench.util.values import digest

Ask = Callable[[Request], Awaitable[Sample]]  # gets a model's reply, from the store or by a call


@dataclass(frozen=True, slots=True)
class AppRequest:
    """A call of an app, for one user turn."""

    app: "AppBackend"
    messages: tuple[Message, ...]
    inputs: Mapping[str, Any]  # a function's arguments, or the parts of an HTTP request
    code: str = ""  # a hash of the app's source, which is kept with its answer
    ask_defaults: Request | None = None  # the model and the params of its `ask`
    bypass_cache: bool = False  # only an answer that this job got will do
    not_before: float = 0.0  # a reply to its model calls from before this time is stale
    override: Override = field(default_factory=Override)  # of the model calls that are captured
    only_stored: bool = False  # it must not be sent; asking for it may raise NotStored

    def texts(self) -> list[str]:
        """The text of each message, with its tool calls."""
        return [with_calls(turn.content, turn.tool_calls) for turn in self.messages]


class StartAgain(Exception):
    """The app was stopped before it could answer, and is to be called again at once."""


class NotStored(Exception):
    """The store has no answer to a request that must not be sent."""


class AppBackend(Backend[AppRequest]):
    """Calls one app. Equal ones share their limits on rate and on calls at once."""

    kind: ClassVar[str]
    reports_own_cost = True

    def __init__(self, app: App, place: Place) -> None:
        self.app = app
        self.reusable = app.reusable
        self._place = place

    @property
    def variables(self) -> tuple[str, ...]:
        """The environment variables that it reads."""
        return ()

    @property
    def callee(self) -> "AppBackend":
        return self

    @property
    def label(self) -> str:
        return self.app.code.name

    @property
    def place(self) -> Place:
        return self._place

    @property
    def address(self) -> list[str]:
        return [self.kind, self.app.code.name, ""]

    def request_hash(self, request: AppRequest) -> str:
        return digest(
            [*self.address, hashed_form(request.messages), sorted(request.inputs.items())]
        )

    def may_exceed_most_cost(self, request: AppRequest, reply: Reply) -> bool:
        return reply.cost is not None

    def why_unlimited(self, request: AppRequest) -> str:
        return "Only the app knows what a call costs."

    @abstractmethod
    async def answer(self, request: AppRequest, ask: Ask, steps: list[Span]) -> Sample:
        """Make one attempt, and add its model calls to `steps`. Raises CallError if it fails."""

    def _identity(self) -> tuple[object, ...]:
        function = self.app.code.function
        return self.kind, self.label, function, self.reusable, self.app.captures, self.variables

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AppBackend) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash((self.kind, self.label))

    def __str__(self) -> str:
        return f"{self.kind}:{self.label}"


AnyRequest = Request | AppRequest
Callee = Model | AppBackend


def callee_of(request: AnyRequest) -> Callee:
    """The model or the app that a request goes to."""
    return request.app if isinstance(request, AppRequest) else request.model
