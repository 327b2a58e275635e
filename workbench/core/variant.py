"""A prompt variant."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from workbench.core.case import Case
from workbench.core.errors import InputError, Place
from workbench.core.model import Message, Model, Request
from workbench.core.template import Syntax, template
from workbench.core.values import digest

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

    def spec(self) -> dict[str, Any]:
        """The keys that are set, as JSON data."""
        keys = {
            "system": self.system,
            "messages": [turn._asdict() for turn in self.messages] or None,
            "user": self.user,
            "model": self.model and self.model.spec(),
            "params": dict(sorted(self.params.items())) or None,
            "extract": self.extract,
            "recorded": self.recorded,
            "template": None if self.syntax == "plain" else self.syntax,
        }
        return {key: value for key, value in keys.items() if value is not None}

    def render(self, case: Case) -> tuple[Message, ...]:
        """The messages that this variant sends for a case."""
        try:
            return tuple(
                Message(role, template(text, self.syntax).render(case)) for role, text in self.turns
            )
        except InputError as error:
            raise self.place.error(str(error)) from None

    def request(self, case: Case) -> Request:
        assert self.model is not None, "a recorded variant makes no request"
        return Request(self.model, self.render(case), self.params)
