"""What a variant may have besides a prompt: an app, tools that answer, a simulated user."""

import inspect
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from workbench.core.case import Case
from workbench.core.errors import InputError, suggest
from workbench.core.mcp import McpTool
from workbench.core.model import Limits, Model
from workbench.core.prices import Price
from workbench.util.values import Json


@dataclass(frozen=True)
class UserFunction:
    """A user's function. A past run knows only its name, and the hash of its source."""

    name: str
    hash: str = ""
    function: Callable[..., Any] | None = field(default=None, compare=False, repr=False)

    @cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        try:
            return inspect.signature(self.function).parameters if self.function else {}
        except ValueError:
            raise InputError(
                f"Python cannot see the parameters of {self.name}. "
                "Call it from a function of your own, and use that instead."
            ) from None

    @cached_property
    def takes_any(self) -> bool:
        return any(each.kind is each.VAR_KEYWORD for each in self.parameters.values())

    def takes(self, name: str) -> bool:
        return name in self.parameters

    def arguments(
        self, case: Case, given: Mapping[str, object], rest: Mapping[str, object]
    ) -> Json:
        """The arguments for a call: each from `given`, or else from the case's fields.

        A function with `**kwargs` gets the `rest` too.
        """
        found = dict(rest) if self.takes_any else {}
        for name, parameter in self.parameters.items():
            if parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
                continue
            if name in given:
                found[name] = given[name]
            elif name in case:
                found[name] = case[name]
            elif parameter.default is parameter.empty:
                raise self._missing_argument(name, case, given)
        return found

    def _missing_argument(self, name: str, case: Case, given: Mapping[str, object]) -> InputError:
        if name == "expected":
            return InputError(
                f"{self.name} takes 'expected', but an app never gets the expected answer. "
                "Remove that parameter."
            )
        return InputError(
            f"{self.name} takes {name!r}, but case {case.id!r} has no field of that name. "
            f"{suggest(name, [*case.fields, *given])}"
        )

    def spec(self) -> dict[str, str]:
        return {"name": self.name, "hash": self.hash}


@dataclass(frozen=True)
class ToolHandler:
    """What answers a tool's calls: a function, an MCP server, or else the template `returns`."""

    run: UserFunction | None = None
    returns: object = None
    mcp: McpTool | None = None

    def spec(self) -> Json:
        if self.mcp:
            return {"mcp": self.mcp.server.spec()}
        return {"run": self.run.spec()} if self.run else {"returns": self.returns}


@dataclass(frozen=True)
class SimulatedUser:
    """A model that plays the user. It speaks first (`opens`) unless the case has a first turn."""

    model: Model
    goal: str
    max_turns: int
    opens: bool = False
    params: Mapping[str, object] = field(default_factory=dict)

    def spec(self) -> Json:
        keys = {"model": self.model.spec(), "goal": self.goal, "max_turns": self.max_turns}
        return keys | {"opens": self.opens, "params": dict(self.params)}


@dataclass(frozen=True)
class App:
    """The user's own function, or the keys of an HTTP request to their service.

    Of either, the store gets only `code`: a name and a hash.
    """

    code: UserFunction
    version: str | None = None
    watch: tuple[str, ...] = ()
    watched: str = ""  # a hash of those files, when the suite was loaded
    http: Json | None = field(default=None, compare=False, repr=False)
    captures: bool = False  # whether the model calls that its code makes go through us
    price: Price | None = field(default=None, compare=False)  # of those calls' models
    limits: Limits = field(default=Limits(), compare=False, repr=False)
    folder: Path = field(default=Path(), compare=False, repr=False)
    # Its variant's name, which tells it apart where the function has no name of its own.
    owner: str = field(default="", compare=False)
    bypass_cache: bool = field(default=False, compare=False)  # no answer of an earlier run will do
    # Random for each load. An app with no version reuses its answers only under the same one.
    token: str = field(default_factory=lambda: uuid.uuid4().hex, compare=False, repr=False)

    @property
    def reusable(self) -> bool:
        return self.version is not None or bool(self.watch)

    @property
    def asks(self) -> bool:
        """Whether it takes `ask`, to call the variant's model."""
        return self.code.takes("ask")

    def is_same(self, other: "App | None") -> bool:
        if other is None or self != other:
            return False
        return (self.code.function, self.http) == (other.code.function, other.http)

    def spec(self) -> Json:
        keys = {"version": self.version, "watch": list(self.watch), "watched": self.watched}
        return self.code.spec() | keys
