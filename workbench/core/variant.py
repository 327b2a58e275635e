"""A variant, which is one column of the matrix. Each kind has a record of its own."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from workbench.core.app import App, SimulatedUser, ToolHandler, UserFunction
from workbench.core.attach import Attach
from workbench.core.captured import Override
from workbench.core.errors import Place
from workbench.core.mcp import McpTool
from workbench.core.messages import Message
from workbench.core.model import Model
from workbench.util.values import Json, digest

DEFAULT_USER = "{{ input }}"
Syntax = Literal["plain", "jinja", "nunjucks"]

# A version is a hash of a variant's keys in this order, which must therefore stay.
_KEY_ORDER = (
    *("system", "messages", "user", "model", "params", "extract", "recorded", "transcript"),
    *("history", "template", "attach", "handlers", "environment", "max_steps", "turns"),
    *("simulate", "app", "config", "tools_field", "override"),
)


@dataclass(frozen=True, slots=True)
class Swept:
    """Where a variant stands in a sweep."""

    prompt: str  # the variant that was crossed
    axes: Mapping[str, object]  # each axis's value; a model's is its name


class Origin(NamedTuple):
    """Where the stretch of a text from `start` on is written. No `file` means in the suite."""

    start: int
    file: str  # from the top of the repository
    line: int


class _Unset:
    """What a variant answers when asked for a part that its kind does not have."""

    system: str | None = None
    messages: tuple[Message, ...] = ()
    user: str | None = None
    model: Model | None = None
    params: Mapping[str, Any] = MappingProxyType({})
    syntax: Syntax = "plain"
    history: str | None = None
    tools_field: str | None = None
    recorded: str | tuple[str, ...] | None = None
    attach: Attach | None = None
    script: str | None = None
    handlers: Mapping[str, ToolHandler] = MappingProxyType({})
    config: Mapping[str, object] = MappingProxyType({})
    override: Override = Override()


@dataclass(frozen=True)
class Variant(_Unset):
    """One thing to test: a prompt with its model, an app, or recorded answers.

    Get one from `suite.variant(name)`. An attribute that does not apply to this kind of variant is
    None or empty.

    Attributes:
        name: The variant's name in the suite.
        system: The template of the system prompt.
        messages: The fixed turns that follow the system prompt. Each has a `role` and a `content`.
        history: The case field that holds the earlier turns of a conversation.
        user: The template of the user's message.
        model: The model that it calls, which has a `provider` and a `name`.
        params: The params that it sends to the model, including those from the suite.
        extract: The regex that picks the answer out of a reply.
        recorded: The case field, or the fields, that hold its recorded answers.
        config: The settings that it passes to an app.

    Example:
        variant = wb.load("my-suite").variant("v2")
        print(variant.system, variant.version)
    """

    name: str
    extract: str | None = None
    place: Place = field(default=Place(), compare=False, repr=False)
    swept: Swept | None = field(default=None, compare=False)
    # By the whole text, so that they say nothing of a text that has been edited since.
    origins: Mapping[str, tuple[Origin, ...]] = field(
        default_factory=dict, compare=False, repr=False
    )

    @property
    def version(self) -> str:
        """A short hash of its keys. Editing the variant changes it, and renaming it does not."""
        return digest(self.spec())[:8]

    def spec(self) -> Json:
        """The keys that are set, as JSON data."""
        keys = self._keys()
        return {key: keys[key] for key in _KEY_ORDER if keys.get(key) is not None}

    def place_of(self, text: str, position: int) -> str:
        """Where a character of one of its texts is written, as in `tone.md, line 3`, if known."""
        before = [origin for origin in self.origins.get(text, ()) if origin.start <= position]
        if not before or not before[-1].file:
            return ""
        origin = before[-1]
        line = origin.line + text.count("\n", origin.start, position)
        return f"{origin.file}, line {line}"

    def edited(self, **changes: Any) -> "Variant":
        """A copy with these changes. It may be of another kind, as a prompt that gains tools is."""
        own = {each.name: getattr(self, each.name) for each in fields(self)}
        return make_variant(**own | changes)

    @property
    def turns(self) -> tuple[Message, ...]:
        """The templates of its prompt, in order."""
        return ()

    @property
    def outputs(self) -> tuple[str, ...]:
        """The case fields that hold its recorded outputs, one for each repeat."""
        return ()

    @property
    def attached_fields(self) -> tuple[str, ...]:
        """The case fields that hold its attachments."""
        return self.attach.fields if self.attach else ()

    @property
    def models(self) -> list[Model]:
        """Its own model, and that of its simulated user."""
        return [self.model] if self.model else []

    @property
    def functions(self) -> list[UserFunction]:
        """The user's functions that it runs as an app, as tools or as their environment."""
        return []

    @property
    def mcp_tools(self) -> list[McpTool]:
        """Its tools that an MCP server answers."""
        return [handler.mcp for handler in self.handlers.values() if handler.mcp]

    @property
    def makes_calls(self) -> bool:
        """Whether it can answer a new case, or the same one again."""
        return True

    @property
    def is_single_call(self) -> bool:
        """Whether it answers a case with one call of its model, with text alone."""
        return False

    @property
    def needs_input(self) -> bool:
        """Whether a case must have an `input` for a template to use."""
        return True

    @property
    def has_environment(self) -> bool:
        return False

    @property
    def declares_its_tools(self) -> bool:
        """Whether `params` and its `tools_field` list every tool that it may call."""
        return False

    @property
    def runs_code(self) -> bool:
        """Whether it may have changed, and yet have the same `version`."""
        if any(tool.server.command for tool in self.mcp_tools):
            return True
        return bool(self.functions) or any(model.function for model in self.models)

    @property
    def is_in_git(self) -> bool:
        """Whether what answers for it can be had from a commit."""
        return True

    @property
    def reads_every_input(self) -> bool:
        """Whether it may use fields of a case that none of its templates names."""
        return False

    @property
    def other_templates(self) -> list[object]:
        """Its templates besides the prompt: a user's goal, tools' results, an HTTP request."""
        return []

    def with_cache_bypassed(self) -> "Variant":
        """The same variant, but an app in it is called again whatever is stored."""
        return self

    def _keys(self) -> Json:
        return {"extract": self.extract}


@dataclass(frozen=True, kw_only=True)
class RecordedVariant(Variant):
    """Outputs or whole conversations that were made elsewhere, and are in fields of the cases."""

    recorded: str | tuple[str, ...]
    holds_conversations: bool = False

    @property
    def outputs(self) -> tuple[str, ...]:
        if isinstance(self.recorded, str):
            return (self.recorded,)
        return self.recorded

    @property
    def makes_calls(self) -> bool:
        return False

    @property
    def is_in_git(self) -> bool:
        return False

    def _keys(self) -> Json:
        key = "transcript" if self.holds_conversations else "recorded"
        return super()._keys() | {key: self.recorded}


@dataclass(frozen=True, kw_only=True)
class PromptVariant(Variant):
    """A prompt on a model. `model` and `params` have the suite's merged in."""

    system: str | None = None
    messages: tuple[Message, ...] = ()
    user: str | None = None
    model: Model | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    syntax: Syntax = "plain"
    history: str | None = None  # the case field that holds earlier turns
    tools_field: str | None = None  # the case field that holds further tools

    @cached_property
    def turns(self) -> tuple[Message, ...]:
        turns = [Message("system", self.system)] if self.system else []
        turns += self.messages
        if self.user is not None:
            turns.append(Message("user", self.user))
        elif not turns or turns[-1].role != "user":
            turns.append(Message("user", DEFAULT_USER))
        return tuple(turns)

    @property
    def is_single_call(self) -> bool:
        return True

    @property
    def declares_its_tools(self) -> bool:
        return True

    def _keys(self) -> Json:
        return super()._keys() | {
            "system": self.system,
            "messages": [turn.role_and_content() for turn in self.messages] or None,
            "user": self.user,
            "model": self.model and self.model.spec(),
            "params": dict(sorted(self.params.items())) or None,
            "history": self.history,
            "tools_field": self.tools_field,
            "template": None if self.syntax == "plain" else self.syntax,
        }


@dataclass(frozen=True, kw_only=True)
class MultiTurnVariant(PromptVariant):
    """What conversations and apps share: attachments, and a user who may say more than once."""

    attach: Attach | None = None
    script: str | None = None  # the case field that holds the user's turns
    simulate: SimulatedUser | None = None

    @property
    def models(self) -> list[Model]:
        if self.simulate is None:
            return super().models
        return [*super().models, self.simulate.model]

    @property
    def reads_every_input(self) -> bool:
        return self.simulate is not None

    @property
    def other_templates(self) -> list[object]:
        return [self.simulate.goal] if self.simulate else []

    def _keys(self) -> Json:
        return super()._keys() | {
            "attach": self.attach and list(self.attach.fields),
            "turns": self.script,
            "simulate": self.simulate and self.simulate.spec(),
        }


@dataclass(frozen=True, kw_only=True)
class ConversationVariant(MultiTurnVariant):
    """A prompt with more than one text and one reply: files, tools that answer, further turns."""

    handlers: Mapping[str, ToolHandler] = field(default_factory=dict)  # by the tool's name
    environment: UserFunction | None = None
    max_steps: int | None = None

    @property
    def functions(self) -> list[UserFunction]:
        found = [self.environment, *(handler.run for handler in self.handlers.values())]
        return [function for function in found if function]

    @property
    def is_single_call(self) -> bool:
        return self.needs_input and not (self.handlers or self.environment)

    @property
    def needs_input(self) -> bool:
        return not (self.script or self.simulate or self.attach)

    @property
    def has_environment(self) -> bool:
        return self.environment is not None

    @property
    def other_templates(self) -> list[object]:
        return [*super().other_templates, *(each.returns for each in self.handlers.values())]

    def _keys(self) -> Json:
        return super()._keys() | {
            "handlers": {name: each.spec() for name, each in self.handlers.items()} or None,
            "environment": self.environment and self.environment.spec(),
            "max_steps": self.max_steps,
        }


@dataclass(frozen=True, kw_only=True)
class AppVariant(MultiTurnVariant):
    """The user's own function or HTTP service. It has a `model` only if it takes `ask`."""

    app: App
    config: Mapping[str, object] = field(default_factory=dict)
    override: Override = field(default_factory=Override)

    @property
    def functions(self) -> list[UserFunction]:
        return [self.app.code]

    @property
    def is_single_call(self) -> bool:
        return False

    @property
    def needs_input(self) -> bool:
        return False

    @property
    def declares_its_tools(self) -> bool:
        return False

    @property
    def is_in_git(self) -> bool:
        return not self.app.http

    @property
    def reads_every_input(self) -> bool:
        return True

    @property
    def other_templates(self) -> list[object]:
        return [*super().other_templates, self.app.http]

    def with_cache_bypassed(self) -> "AppVariant":
        return replace(self, app=replace(self.app, bypass_cache=True))

    def _keys(self) -> Json:
        return super()._keys() | {
            "app": self.app.spec(),
            "config": dict(self.config) or None,
            "override": self.override.spec() or None,
        }


def make_variant(name: str, **parts: Any) -> Variant:
    """A variant of the simplest kind that has these parts. Those of other kinds are left out."""
    kind: type[Variant] = PromptVariant
    if parts.get("recorded") is not None:
        kind = RecordedVariant
    elif parts.get("app"):
        kind = AppVariant
    elif any(parts.get(part) for part in _parts_of(ConversationVariant) - _parts_of(PromptVariant)):
        kind = ConversationVariant
    return kind(name, **{part: parts[part] for part in _parts_of(kind) & parts.keys()})


def _parts_of(kind: type[Variant]) -> set[str]:
    return {each.name for each in fields(kind)}


def apps_of(variants: Iterable[Variant]) -> list[App]:
    """The apps among these variants."""
    return [variant.app for variant in variants if isinstance(variant, AppVariant)]
