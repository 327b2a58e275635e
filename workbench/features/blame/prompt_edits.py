"""The difference between two variants, as edits of which any subset can be applied."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from workbench.core.app import App, SimulatedUser, ToolHandler, UserFunction
from workbench.core.attach import Attach
from workbench.core.captured import Override
from workbench.core.errors import InputError
from workbench.core.messages import Message
from workbench.core.variant import DEFAULT_USER, AppVariant, Variant
from workbench.features.blame.alignment import align, are_alike
from workbench.features.blame.edits import Edit, PromptPart, diff_text, text_under
from workbench.features.blame.pieces import Piece
from workbench.features.blame.places import Spot, place_of_turns, places_of_edits
from workbench.providers.tools import read_tools
from workbench.util.values import Json, as_text

Example = tuple[Message, ...]  # a user's turn with its answer, or any other turn alone
APP_CHANGED = "the app's code changed"
_ABSENT = object()  # the value of a key that one side lacks
_PLACEHOLDER = re.compile(r"\{\{.*?\}\}")
_SETTINGS = (
    "model",
    "extract",
    "history",
    "tools_field",
    "attach",
    "environment",
    "max_steps",
    "script",
    "simulate",
    "override",
)


class _ToolParts(NamedTuple):
    """Whether each side has a tool at all, and each of the tool's keys."""

    is_present: PromptPart
    keys: dict[str, PromptPart]


class _PromptSections(NamedTuple):
    system: str
    examples: list[Example]
    user: str


class PromptEdits:
    """The `edits` that turn a baseline into a candidate. An edit goes by its index in that list."""

    def __init__(self, baseline: Variant, candidate: Variant) -> None:
        self.edits: list[Edit] = []
        self._baseline = baseline
        self._candidate = candidate
        old = _sections_of(baseline)
        new = _sections_of(candidate)
        self._system = self._diff_text("system", old.system, new.system)
        self._examples = self._diff_examples(old.examples, new.examples)
        self._user = self._diff_text("user", old.user, new.user)

        # Tools with distinct names are compared one by one. Any others are just one more param.
        has_named_tools = _has_named_tools(baseline) and _has_named_tools(candidate)
        old_params = dict(baseline.params)
        new_params = dict(candidate.params)
        self._tools_as_typed: list[object] = []
        if has_named_tools:
            self._tools_as_typed += old_params.pop("tools", ())
            self._tools_as_typed += new_params.pop("tools", ())
        self._params = self._diff_keys("", old_params, new_params)
        self._config = self._diff_keys("config ", baseline.config, candidate.config)
        self._tools: dict[str, _ToolParts] | None = None
        if has_named_tools:
            self._tools = self._diff_tools(_tools_of(baseline), _tools_of(candidate))

        self._settings = {}
        for name in _SETTINGS:
            old_value = getattr(baseline, name, None)
            new_value = getattr(candidate, name, None)
            self._settings[name] = self._diff_setting(name, old_value, new_value)
        old_app = _app_of(baseline)
        new_app = _app_of(candidate)
        self._settings["app"] = self._diff_apps(old_app, new_app)
        self._bypass_cache = any(app and app.bypass_cache for app in (old_app, new_app))

    @property
    def is_rewrite(self) -> bool:
        """Whether both sides have words of their own, and none of their pieces are alike."""
        pairs = []
        for part in (*self._system, *self._user):
            pairs.append((_own_words(_body_of(part.old)), _own_words(_body_of(part.new))))
        for part in self._examples:
            pairs.append((_own_words(_example_text(part.old)), _own_words(_example_text(part.new))))
        both_have_words = any(old for old, _ in pairs) and any(new for _, new in pairs)
        if not both_have_words:
            return False
        return not any(are_alike(old, new) for old, new in pairs if old and new)

    def apply(self, applied: Collection[int], name: str = "probe") -> Variant:
        """Return the baseline with these edits. With all of them, it is the candidate."""
        params = _values_under(self._params, applied)
        handlers = self._baseline.handlers
        if self._tools is not None:
            tools, handlers = self._tools_under(self._tools, applied)
            if tools:
                params["tools"] = tools
        settings = {key: part.under(applied) for key, part in self._settings.items()}
        if settings["app"]:
            settings["app"] = replace(settings["app"], bypass_cache=self._bypass_cache)
        messages: list[Message] = []
        for part in self._examples:
            messages += part.under(applied) or ()
        user: str | None = text_under(self._user, applied)
        ends_with_user = bool(messages) and messages[-1].role == "user"
        if self._baseline.user is None and user == DEFAULT_USER and not ends_with_user:
            user = None  # it is implied, as in the baseline
        return self._baseline.edited(
            name=name,
            system=text_under(self._system, applied) or None,
            messages=tuple(messages),
            user=user,
            params=params,
            handlers=handlers,
            config=_values_under(self._config, applied),
            **settings,
        )

    def _tools_under(
        self, parts: Mapping[str, _ToolParts], applied: Collection[int]
    ) -> tuple[list[object], dict[str, ToolHandler]]:
        """Return the tools' definitions and their handlers, once these edits are applied."""
        tools = []
        handlers = {}
        for name, tool in parts.items():
            if not tool.is_present.under(applied):
                continue
            keys = _values_under(tool.keys, applied)
            if "handler" in keys:
                handlers[name] = keys.pop("handler")
            tools.append(self._as_typed(keys))
        return tools, handlers

    def _as_typed(self, tool: Json) -> object:
        """Return a tool as a side wrote it, if one has it, so that its stored replies are found."""
        for typed in self._tools_as_typed:
            if read_tools([typed]) == [tool]:
                return typed
        return tool

    def _add_edit(self, part: str, old: str, new: str) -> int:
        self.edits.append(Edit(part, old, new))
        return len(self.edits) - 1

    def _diff_text(self, section: str, old_text: str, new_text: str) -> list[PromptPart]:
        parts = diff_text(old_text, new_text, partial(self._add_edit, section))
        old = Spot(self._baseline, old_text)
        new = Spot(self._candidate, new_text)
        for index, place in places_of_edits(parts, old, new).items():
            self.edits[index] = self.edits[index]._replace(place=place)
        return parts

    def _diff_examples(
        self, old_examples: list[Example], new_examples: list[Example]
    ) -> list[PromptPart]:
        parts = []
        for old, new in align(old_examples, new_examples, _example_text):
            edit = None
            if old != new:
                edit = self._add_edit("example", _example_text(old), _example_text(new))
                place = place_of_turns(
                    self._baseline, self._candidate, old=old or (), new=new or ()
                )
                self.edits[edit] = self.edits[edit]._replace(place=place)
            parts.append(PromptPart(old, new, edit))
        return parts

    def _diff_setting(self, name: str, old: object, new: object) -> PromptPart:
        if old == new:
            return PromptPart(old, new, None)
        if isinstance(old, ToolHandler) and isinstance(new, ToolHandler) and old.mcp and new.mcp:
            # One edit for all of a server's tools, which may share its state.
            change = Edit("code", "", f"{new.mcp.server} changed")
            if change not in self.edits:
                self.edits.append(change)
            return PromptPart(old, new, self.edits.index(change))
        edit = self._add_edit("setting", _setting_text(name, old), _setting_text(name, new))
        return PromptPart(old, new, edit)

    def _diff_keys(
        self, prefix: str, old: Mapping[str, object], new: Mapping[str, object]
    ) -> dict[str, PromptPart]:
        return {
            key: self._diff_setting(prefix + key, old.get(key, _ABSENT), new.get(key, _ABSENT))
            for key in {**old, **new}
        }

    def _diff_tools(
        self, old_tools: Mapping[str, Json], new_tools: Mapping[str, Json]
    ) -> dict[str, _ToolParts]:
        """Compare the tools by name. A new order is no edit."""
        parts = {}
        for name in {**old_tools, **new_tools}:
            old = old_tools.get(name, {})
            new = new_tools.get(name, {})
            edit = None
            if not (old and new):
                edit = self._add_edit("tool", _tool_text(name, old), _tool_text(name, new))
            # A tool that only one side has is compared with itself, so its keys are no edits.
            keys = self._diff_keys(f"tool {name}, ", old or new, new or old)
            parts[name] = _ToolParts(PromptPart(bool(old), bool(new), edit), keys)
        return parts

    def _diff_apps(self, old: App | None, new: App | None) -> PromptPart:
        is_same = old.is_same(new) if old else new is None
        if is_same:
            return PromptPart(old, new, None)
        return PromptPart(old, new, self._add_edit("code", "", APP_CHANGED))


# Taking a variant apart


def _sections_of(variant: Variant) -> _PromptSections:
    *turns, last = variant.turns
    system = ""
    if turns and turns[0].role == "system" and turns[0].content:
        system = turns.pop(0).content
    examples: list[Example] = []
    for turn in turns:
        follows_user = bool(examples) and examples[-1][-1].role == "user"
        if turn.role == "assistant" and follows_user:
            examples[-1] += (turn,)
        else:
            examples.append((turn,))
    return _PromptSections(system, examples, last.content)


def _app_of(variant: Variant) -> App | None:
    return variant.app if isinstance(variant, AppVariant) else None


def _has_named_tools(variant: Variant) -> bool:
    with suppress(InputError):
        names = [tool.get("name") for tool in read_tools(variant.params.get("tools", []))]
        return None not in names and len(set(names)) == len(names)
    return False


def _tools_of(variant: Variant) -> dict[str, Json]:
    tools = {tool["name"]: dict(tool) for tool in read_tools(variant.params.get("tools", []))}
    for name, handler in variant.handlers.items():
        tools[name]["handler"] = handler
    return tools


# The words for one side of an edit. They are empty where that side has nothing.


def _body_of(piece: Piece | None) -> str:
    return piece.body if piece else ""


def _example_text(example: Example | None) -> str:
    return "\n".join(f"{turn.role}: {turn.content}" for turn in example or ())


def _tool_text(name: str, tool: Json) -> str:
    if not tool:
        return ""
    return f"{name}: {tool.get('description', '')}".removesuffix(": ")


def _setting_text(name: str, value: object) -> str:
    if value is None or value is _ABSENT:
        return ""
    if isinstance(value, Attach):
        value = list(value.fields)
    elif isinstance(value, UserFunction | ToolHandler | SimulatedUser | Override):
        value = value.spec()
    return f"{name}: {as_text(value)}"


def _own_words(text: str) -> str:
    return _PLACEHOLDER.sub("", text).strip()


# Putting a variant together


def _values_under(parts: Mapping[str, PromptPart], applied: Collection[int]) -> Json:
    values = {key: part.under(applied) for key, part in parts.items()}
    return {key: value for key, value in values.items() if value is not _ABSENT}
