"""The difference between two variants, as edits of which any subset can be applied."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from workbench.core.app import App, SimulatedUser, ToolHandler, UserFunction
from workbench.core.attach import Attach
from workbench.core.errors import InputError
from workbench.core.messages import Message
from workbench.core.variant import DEFAULT_USER, AppVariant, Variant
from workbench.features.blame.alignment import align, are_alike
from workbench.features.blame.pieces import Piece, pieces, repeated_labels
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
)


class Edit(NamedTuple):
    """One difference between two variants, in words that a person can read."""

    part: str  # system, example, user, or a setting's name
    old: str
    new: str

    @property
    def text(self) -> str:
        """What it puts in, or else what it takes out."""
        return self.new or self.old

    def __str__(self) -> str:
        if self.part == "code":
            return self.new
        old = " / ".join(self.old.splitlines())
        new = " / ".join(self.new.splitlines())
        if old and new:
            return f"{self.part} changed from “{old}” to “{new}”"
        if new:
            return f"{self.part} added: “{new}”"
        return f"{self.part} removed: “{old}”"


class PromptPart(NamedTuple):
    """A place in a prompt, what each side has there, and the edit that decides between them."""

    old: Any
    new: Any
    edit: int | None  # its index, or None if the sides agree

    def under(self, applied: Collection[int]) -> Any:
        """Return what stands here once these edits are applied."""
        return self.new if self.edit in applied else self.old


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
        user: str | None = _text_under(self._user, applied)
        ends_with_user = bool(messages) and messages[-1].role == "user"
        if self._baseline.user is None and user == DEFAULT_USER and not ends_with_user:
            user = None  # it is implied, as in the baseline
        return self._baseline.edited(
            name=name,
            system=_text_under(self._system, applied) or None,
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
        labels = repeated_labels(old_text, new_text)
        old_pieces = pieces(old_text, labels)
        new_pieces = pieces(new_text, labels)
        parts = []
        latest_edit = None
        follows_new_words = False
        for old, new in align(old_pieces, new_pieces, lambda piece: piece.key):
            if old == new:
                parts.append(PromptPart(old, new, None))
                follows_new_words = False
                continue
            if old and new and old.key == new.key:
                # Spacing beside an edit, and renumbering after one, are part of that edit.
                is_side_effect = follows_new_words or old.lead == new.lead
                if latest_edit is None or not is_side_effect:
                    latest_edit = self._add_edit(section, _with_spacing(old), _with_spacing(new))
                follows_new_words = False
            else:
                latest_edit = self._add_edit(section, _piece_text(old), _piece_text(new))
                follows_new_words = True
            parts.append(PromptPart(old, new, latest_edit))
        return parts

    def _diff_examples(
        self, old_examples: list[Example], new_examples: list[Example]
    ) -> list[PromptPart]:
        parts = []
        for old, new in align(old_examples, new_examples, _example_text):
            edit = None
            if old != new:
                edit = self._add_edit("example", _example_text(old), _example_text(new))
            parts.append(PromptPart(old, new, edit))
        return parts

    def _diff_setting(self, name: str, old: object, new: object) -> PromptPart:
        if old == new:
            return PromptPart(old, new, None)
        if isinstance(old, ToolHandler) and isinstance(new, ToolHandler) and old.mcp and new.mcp:
            # One edit for all of a server's tools, which may share its state.
            change = Edit("code", "", f"{new.mcp.server} changed")
            edit = self.edits.index(change) if change in self.edits else self._add_edit(*change)
            return PromptPart(old, new, edit)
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


def _piece_text(piece: Piece | None) -> str:
    if piece is None:
        return ""
    return piece.body or _with_spacing(piece)


def _with_spacing(piece: Piece) -> str:
    return repr(piece.lead + piece.body)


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
    elif isinstance(value, UserFunction | ToolHandler | SimulatedUser):
        value = value.spec()
    return f"{name}: {as_text(value)}"


def _own_words(text: str) -> str:
    return _PLACEHOLDER.sub("", text).strip()


# Putting a variant together


def _values_under(parts: Mapping[str, PromptPart], applied: Collection[int]) -> Json:
    values = {key: part.under(applied) for key, part in parts.items()}
    return {key: value for key, value in values.items() if value is not _ABSENT}


def _text_under(parts: Sequence[PromptPart], applied: Collection[int]) -> str:
    """Join the chosen pieces. One that has become the first, or no longer is, is spaced anew."""
    first_old = next((part.old for part in parts if part.old), None)
    first_new = next((part.new for part in parts if part.new), None)

    def was_first(piece: Piece) -> bool:
        return piece is first_old or piece is first_new

    def usual_gap() -> str:
        for part in parts:
            for piece in (part.old, part.new):
                if piece and piece.body and not was_first(piece):
                    return str(piece.lead)
        return " "

    text = ""
    for part in parts:
        piece = part.under(applied)
        if piece is None:
            continue
        is_first = not text
        if was_first(piece) == is_first or not piece.body:
            text += piece.lead
        elif not is_first:
            text += usual_gap()
        elif first_new and part.new is first_new:
            text += first_new.lead
        text += piece.body
    return text
