"""The difference between two variants, as edits of which any subset can be applied."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from workbench.core.app import SimulatedUser, ToolHandler, UserFunction
from workbench.core.attach import Attach
from workbench.core.errors import InputError
from workbench.core.messages import Message
from workbench.core.variant import DEFAULT_USER, AppVariant, Variant
from workbench.features.blame.pieces import pieces, repeated_labels
from workbench.providers.tools import read_tools
from workbench.util.values import Json, as_text

Example = tuple[Message, ...]
APP_CHANGED = "the app's code changed"
_ABSENT = object()
_ALIKE = 0.5
_SETTINGS = (
    "model",
    "extract",
    "history",
    "attach",
    "environment",
    "max_steps",
    "script",
    "simulate",
)


class Edit(NamedTuple):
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
        old, new = (" / ".join(text.splitlines()) for text in (self.old, self.new))
        if old and new:
            return f"{self.part} changed from “{old}” to “{new}”"
        return f"{self.part} {'added' if new else 'removed'}: “{new or old}”"


class PromptPart(NamedTuple):
    """A place in a prompt, what each side has there, and the edit that decides between them."""

    old: Any
    new: Any
    edit: int | None

    def under(self, applied: Collection[int]) -> Any:
        return self.new if self.edit in applied else self.old


class PromptEdits:
    def __init__(self, baseline: Variant, candidate: Variant) -> None:
        self.edits: list[Edit] = []
        self._baseline = baseline
        old, new = _parts(baseline), _parts(candidate)
        self.system = self._text_slots("system", old[0], new[0])
        self.examples = self._example_slots(old[1], new[1])
        self.user = self._text_slots("user", old[2], new[2])
        apart = _has_named_tools(baseline) and _has_named_tools(candidate)
        params = [
            {k: v for k, v in each.params.items() if k != "tools" or not apart}
            for each in (baseline, candidate)
        ]
        self._params = self._setting_slots("", *params)
        self._config = self._setting_slots("config ", baseline.config, candidate.config)
        self._tools = self._tool_slots(baseline, candidate) if apart else None
        self._settings = {
            name: self._setting(name, getattr(baseline, name, None), getattr(candidate, name, None))
            for name in _SETTINGS
        }
        apps = [
            each.app if isinstance(each, AppVariant) else None for each in (baseline, candidate)
        ]
        same = apps[0].is_same(apps[1]) if apps[0] else apps[1] is None
        edit = None if same else self._add("code", "", APP_CHANGED)
        self._settings["app"] = PromptPart(apps[0], apps[1], edit)
        self._typed = [t for v in (baseline, candidate) if apart for t in v.params.get("tools", ())]
        self._afresh = any(app and app.bypass_cache for app in apps)

    @property
    def is_rewrite(self) -> bool:
        """Whether both sides have words of their own, and none of their pieces are alike."""
        texts = [[s.old and s.old.body, s.new and s.new.body] for s in (*self.system, *self.user)]
        texts += [[_spelled(slot.old), _spelled(slot.new)] for slot in self.examples]
        pairs = [
            [re.sub(r"\{\{.*?\}\}", "", text or "").strip() for text in pair] for pair in texts
        ]
        both_have_words = all(any(pair[side] for pair in pairs) for side in (0, 1))
        return both_have_words and not any(old and new and _alike(old, new) for old, new in pairs)

    def apply(self, applied: Collection[int], name: str = "probe") -> Variant:
        """The baseline with these edits. With all of them, it is the candidate."""
        params = _chosen(self._params, applied)
        handlers: dict[str, ToolHandler] = {}
        for tool_name, (there, parts) in (self._tools or {}).items():
            if there.under(applied):
                keys = _chosen(parts, applied)
                handlers |= {tool_name: keys.pop("handler")} if "handler" in keys else {}
                params.setdefault("tools", []).append(self._as_typed(keys))
        settings = {key: slot.under(applied) for key, slot in self._settings.items()}
        if settings["app"]:
            settings["app"] = replace(settings["app"], bypass_cache=self._afresh)
        messages = tuple(turn for slot in self.examples for turn in slot.under(applied) or ())
        user = _joined(self.user, applied)
        implied = user == DEFAULT_USER and not (messages and messages[-1].role == "user")
        return self._baseline.edited(
            name=name,
            system=_joined(self.system, applied) or None,
            messages=messages,
            user=None if implied and self._baseline.user is None else user,
            params=params,
            handlers=self._baseline.handlers if self._tools is None else handlers,
            config=_chosen(self._config, applied),
            **settings,
        )

    def _add(self, part: str, old: str, new: str) -> int:
        self.edits.append(Edit(part, old, new))
        return len(self.edits) - 1

    def _text_slots(self, part: str, old: str, new: str) -> list[PromptPart]:
        labels = repeated_labels(old, new)
        before, after = pieces(old, labels), pieces(new, labels)
        slots: list[PromptPart] = []
        latest, next_to_latest = None, False
        for i, j in _aligned([piece.key for piece in before], [piece.key for piece in after]):
            a, b = None if i is None else before[i], None if j is None else after[j]
            edit, moved = None, a and b and a.key == b.key
            if a != b:
                # Spacing beside an edit, and renumbering after one, are part of that edit.
                follows = moved and (next_to_latest or (a and b and a.lead == b.lead))
                texts = [
                    (p.body if not moved and p.body else repr(p.lead + p.body)) if p else ""
                    for p in (a, b)
                ]
                edit = latest if follows and latest is not None else self._add(part, *texts)
                latest = edit
            next_to_latest = a != b and not moved
            slots.append(PromptPart(a, b, edit))
        return slots

    def _example_slots(self, old: list[Example], new: list[Example]) -> list[PromptPart]:
        slots = []
        for i, j in _aligned([*map(_spelled, old)], [*map(_spelled, new)]):
            a, b = None if i is None else old[i], None if j is None else new[j]
            slots.append(
                PromptPart(a, b, None if a == b else self._add("example", _spelled(a), _spelled(b)))
            )
        return slots

    def _setting(self, name: str, old: object, new: object, part: str = "setting") -> PromptPart:
        texts = (_shown(name, value) for value in (old, new))
        return PromptPart(old, new, None if old == new else self._add(part, *texts))

    def _setting_slots(
        self, prefix: str, old: Mapping[str, object], new: Mapping[str, object]
    ) -> dict[str, PromptPart]:
        return {
            key: self._setting(prefix + key, old.get(key, _ABSENT), new.get(key, _ABSENT))
            for key in {**old, **new}
        }

    def _tool_slots(self, *sides: Variant) -> dict[str, tuple[PromptPart, dict[str, PromptPart]]]:
        """For each tool, whether it is there, and each of its keys. A new order is no edit."""
        old, new = map(_tools_of, sides)
        slots = {}
        for name in {**old, **new}:
            before, after = old.get(name), new.get(name)
            edit = None
            if not (before and after):
                about = [
                    f"{name}: {tool.get('description', '')}" if tool else ""
                    for tool in (before, after)
                ]
                edit = self._add("tool", *(text.removesuffix(": ") for text in about))
            parts = self._setting_slots(
                f"tool {name}, ", before or after or {}, after or before or {}
            )
            slots[name] = PromptPart(bool(before), bool(after), edit), parts
        return slots

    def _as_typed(self, tool: Json) -> object:
        """In a side's own form where it has this tool, so that its stored replies are found."""
        return next((typed for typed in self._typed if read_tools([typed]) == [tool]), tool)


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


def _chosen(slots: Mapping[str, PromptPart], applied: Collection[int]) -> Json:
    values = {key: slot.under(applied) for key, slot in slots.items()}
    return {key: value for key, value in values.items() if value is not _ABSENT}


def _shown(name: str, value: object) -> str:
    if value is None or value is _ABSENT:
        return ""
    if isinstance(value, UserFunction | ToolHandler | SimulatedUser | Attach):
        value = list(value.fields) if isinstance(value, Attach) else value.spec()
    return f"{name}: {as_text(value)}"


def _parts(variant: Variant) -> tuple[str, list[Example], str]:
    *turns, last = variant.turns
    system = (
        turns.pop(0).content if turns and turns[0].role == "system" and turns[0].content else ""
    )
    examples: list[Example] = []
    for turn in turns:
        answers = turn.role == "assistant" and examples and examples[-1][-1].role == "user"
        examples.append((*examples.pop(), turn) if answers else (turn,))
    return system, examples, last.content


def _spelled(example: Example | None) -> str:
    return "\n".join(f"{turn.role}: {turn.content}" for turn in example or ())


def _alike(old: str, new: str) -> bool:
    before, after = (re.findall(r"[\u3040-\u9fff]|\w+", text.lower()) for text in (old, new))
    return old == new or SequenceMatcher(None, before, after, autojunk=False).ratio() >= _ALIKE


def _aligned(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int | None, int | None]]:
    """Pairs of positions, in order. One side is None where a piece was added or removed."""
    for _, i, end_i, j, end_j in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if end_i - i == end_j - j:
            yield from zip(range(i, end_i), range(j, end_j), strict=True)
            continue
        for position in range(i, end_i):
            match = next((k for k in range(j, end_j) if _alike(old[position], new[k])), None)
            if match is not None:
                yield from ((None, k) for k in range(j, match))
                j = match + 1
            yield position, match
        yield from ((None, k) for k in range(j, end_j))


def _joined(slots: Sequence[PromptPart], applied: Collection[int]) -> str:
    """The chosen pieces. One that has become the first, or stopped being it, gets fitting space."""
    firsts = [next((s[side] for s in slots if s[side]), None) for side in (0, 1)]
    gap = next(
        (p.lead for s in slots for p in s[:2] if p and p.body and not any(p is f for f in firsts)),
        " ",
    )
    text = ""
    for slot in slots:
        if (piece := slot.under(applied)) is not None:
            was_first = any(piece is first for first in firsts)
            if was_first == (not text) or not piece.body:
                text += piece.lead
            elif text:
                text += gap
            text += piece.body
    return text
