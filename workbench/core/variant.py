"""A prompt variant."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import dropwhile, takewhile
from operator import eq
from typing import Any

from workbench.core.case import Case
from workbench.core.errors import InputError, Place
from workbench.core.model import Message, Model, Request
from workbench.core.template import Syntax, template
from workbench.core.turns import turns_in
from workbench.core.values import Json, digest

DEFAULT_USER = "{{ input }}"


@dataclass(frozen=True, slots=True)
class Variant:
    """One column of the matrix: a prompt on a model, or a field of recorded outputs.

    `model` and `params` are the ones in force, with the suite's already merged in.
    """

    name: str
    system: str | None = None
    messages: tuple[Message, ...] = ()
    user: str | None = None
    model: Model | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    extract: str | None = None
    recorded: str | None = None
    syntax: Syntax = "plain"
    place: Place = field(default=Place(), compare=False, repr=False)
    history: str | None = None  # the case field that holds earlier turns

    @property
    def turns(self) -> tuple[Message, ...]:
        """The templates of the whole conversation, in order."""
        if self.recorded is not None:
            return ()
        turns = [Message("system", self.system)] if self.system else []
        turns += self.messages
        if self.user is not None:
            turns.append(Message("user", self.user))
        elif not turns or turns[-1].role != "user":
            turns.append(Message("user", DEFAULT_USER))
        return tuple(turns)

    @property
    def version(self) -> str:
        """A hash of everything but the name."""
        return digest(self.spec())[:8]

    def spec(self) -> Json:
        """The keys that are set, as JSON data."""
        keys = {
            "system": self.system,
            "messages": [turn._asdict() for turn in self.messages] or None,
            "user": self.user,
            "model": self.model and self.model.spec(),
            "params": dict(sorted(self.params.items())) or None,
            "extract": self.extract,
            "recorded": self.recorded,
            "history": self.history,
            "template": None if self.syntax == "plain" else self.syntax,
        }
        return {key: value for key, value in keys.items() if value is not None}

    def render(self, case: Case) -> tuple[Message, ...]:
        """The messages that this variant sends for a case."""
        earlier, turns = self.earlier_turns(case), self.turns
        templates = turns[:-1] if earlier and earlier[-1].role == "user" else turns
        try:
            own = [Message(role, template(t, self.syntax).render(case)) for role, t in templates]
        except InputError as error:
            raise self.place.error(str(error)) from None
        if not earlier:
            return tuple(own)
        before, last = own[: len(turns) - 1], own[len(turns) - 1 :]
        systems = [*takewhile(_is_system, before), *takewhile(_is_system, earlier)]
        return (*systems, *dropwhile(_is_system, before), *dropwhile(_is_system, earlier), *last)

    def earlier_turns(self, case: Case) -> list[Message]:
        """The case's own conversation, which is sent as it is and never read as a template."""
        try:
            return turns_in(case.get(self.history)) if self.history else []
        except InputError as error:
            raise case.place.error(f"in {self.history}, {error}") from None

    def ends_with_user(self, case: Case) -> bool:
        return [turn.role for turn in self.earlier_turns(case)[-1:]] == ["user"]

    def request(self, case: Case) -> Request:
        assert self.model is not None, "a recorded variant makes no request"
        messages = self.render(case)
        if "cache_control" not in self.params:
            return Request(self.model, messages, self.params)
        alike = takewhile(bool, map(eq, messages[:-1], self.turns))
        return Request(self.model, messages, self.params, sum(alike))


def _is_system(turn: Message) -> bool:
    return turn.role == "system"
