"""A prompt variant."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import dropwhile, takewhile
from operator import eq
from typing import Any, NamedTuple

from workbench.core.attached import Attach
from workbench.core.behaviour import App, Code, Handler, Simulate
from workbench.core.case import Case
from workbench.core.errors import InputError, Place
from workbench.core.messages import Message
from workbench.core.model import Model, Request
from workbench.core.template import Syntax, template
from workbench.core.turns import turns_in
from workbench.core.values import Json, digest

DEFAULT_USER = "{{ input }}"


class Swept(NamedTuple):
    """Where a variant stands in a sweep."""

    prompt: str  # the variant that was crossed
    axes: Mapping[str, object]  # each axis's value; a model's is its name


@dataclass(frozen=True, slots=True)
class Variant:
    """One column of the matrix: a prompt on a model, an app, or fields of recorded outputs.

    `model` and `params` are the ones in force, with the suite's already merged in.
    """

    name: str
    system: str | None = None
    messages: tuple[Message, ...] = ()
    user: str | None = None
    model: Model | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    extract: str | None = None
    recorded: str | tuple[str, ...] | None = None
    syntax: Syntax = "plain"
    place: Place = field(default=Place(), compare=False, repr=False)
    history: str | None = None  # the case field that holds earlier turns
    talks: bool = False  # whether what is `recorded` is whole conversations
    attach: Attach | None = None
    handlers: Mapping[str, Handler] = field(default_factory=dict)  # by the tool's name
    environment: Code | None = None
    max_steps: int | None = None
    script: str | None = None  # the case field that holds the user's turns
    simulate: Simulate | None = None
    app: App | None = None
    config: Mapping[str, object] = field(default_factory=dict)
    swept: Swept | None = field(default=None, compare=False)

    @property
    def outputs(self) -> tuple[str, ...]:
        """The case fields that are recorded, one for each repeat."""
        return (self.recorded,) if isinstance(self.recorded, str) else self.recorded or ()

    @property
    def needs_input(self) -> bool:
        """Whether a case must have an `input` for a template to use."""
        return not (self.script or self.simulate or self.attach or self.app)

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
            "transcript" if self.talks else "recorded": self.recorded,
            "history": self.history,
            "template": None if self.syntax == "plain" else self.syntax,
            "attach": self.attach and list(self.attach.fields),
            "handlers": {name: each.spec() for name, each in self.handlers.items()} or None,
            "environment": self.environment and self.environment.spec(),
            "max_steps": self.max_steps,
            "turns": self.script,
            "simulate": self.simulate and self.simulate.spec(),
            "app": self.app and self.app.spec(),
            "config": dict(self.config) or None,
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


def past_variant(name: str, spec: Mapping[str, Any], today: Variant | None = None) -> Variant:
    """From its `spec`. It can run only with the functions of `today`, which no spec holds."""
    keys = dict(spec)
    keys["messages"] = tuple(Message(**turn) for turn in spec.get("messages", ()))
    keys["syntax"], keys["script"] = keys.pop("template", "plain"), keys.pop("turns", None)
    recorded = keys.pop("transcript", keys.get("recorded"))
    keys["recorded"] = tuple(recorded) if isinstance(recorded, list) else recorded
    keys["handlers"] = {
        tool: Handler(Code(**each["run"])) if "run" in each else Handler(**each)
        for tool, each in spec.get("handlers", {}).items()
    }
    readers: dict[str, Callable[[Any], object]] = {
        "model": _past_model,
        "attach": lambda fields: Attach(tuple(fields)),
        "environment": lambda code: Code(**code),
        "simulate": lambda each: Simulate(**each | {"model": _past_model(each["model"])}),
        "app": lambda a: App(
            Code(a["name"], a["hash"]), a["version"], (*a["watch"],), a["watched"]
        ),
    }
    keys |= {key: read(spec[key]) for key, read in readers.items() if key in spec}
    then = Variant(name, talks="transcript" in spec, **keys)
    return _with_code_of(today, then) if today else then


def _with_code_of(today: Variant, then: Variant) -> Variant:
    handlers = {
        tool: today.handlers.get(tool) if each.run else each for tool, each in then.handlers.items()
    }
    simulate, attach = then.simulate, then.attach
    if simulate and today.simulate:
        simulate = replace(simulate, model=today.simulate.model)
    if attach and today.attach:
        attach = replace(today.attach, fields=attach.fields)
    return replace(
        then,
        handlers={tool: each for tool, each in handlers.items() if each},
        simulate=simulate,
        attach=attach,
        environment=then.environment and today.environment,
        app=then.app and today.app,
    )


def _past_model(spec: Mapping[str, str]) -> Model:
    provider, _, name = spec["id"].partition(":")
    return Model(provider, name, spec.get("base_url"), spec.get("api_key_env"), only_named=True)
