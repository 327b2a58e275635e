"""The difference between two variants, as edits of which any subset can be applied."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from workbench.core.model import Message
from workbench.core.values import as_text
from workbench.core.variant import DEFAULT_USER, Variant
from workbench.features.blame.pieces import pieces, repeated_labels

Example = tuple[Message, ...]
_ALIKE = 0.5


class Edit(NamedTuple):
    part: str  # system, example, user, or a setting's name
    old: str
    new: str

    @property
    def text(self) -> str:
        """What it puts in, or else what it takes out."""
        return self.new or self.old

    def __str__(self) -> str:
        old, new = (" / ".join(text.splitlines()) for text in (self.old, self.new))
        if old and new:
            return f"{self.part} changed from “{old}” to “{new}”"
        return f"{self.part} {'added' if new else 'removed'}: “{new or old}”"


class Slot(NamedTuple):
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
        self._params = {
            name: self._setting(name, baseline.params.get(name), candidate.params.get(name))
            for name in {**baseline.params, **candidate.params}
        }
        self._settings = {
            name: self._setting(name, getattr(baseline, name), getattr(candidate, name))
            for name in ("model", "extract", "history")
        }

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
        params = {key: slot.under(applied) for key, slot in self._params.items()}
        messages = tuple(turn for slot in self.examples for turn in slot.under(applied) or ())
        user = _joined(self.user, applied)
        implied = user == DEFAULT_USER and not (messages and messages[-1].role == "user")
        return replace(
            self._baseline,
            name=name,
            system=_joined(self.system, applied) or None,
            messages=messages,
            user=None if implied and self._baseline.user is None else user,
            params={key: value for key, value in params.items() if value is not None},
            **{key: slot.under(applied) for key, slot in self._settings.items()},
        )

    def _add(self, part: str, old: str, new: str) -> int:
        self.edits.append(Edit(part, old, new))
        return len(self.edits) - 1

    def _text_slots(self, part: str, old: str, new: str) -> list[Slot]:
        labels = repeated_labels(old, new)
        before, after = pieces(old, labels), pieces(new, labels)
        slots: list[Slot] = []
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
            slots.append(Slot(a, b, edit))
        return slots

    def _example_slots(self, old: list[Example], new: list[Example]) -> list[Slot]:
        slots = []
        for i, j in _aligned([*map(_spelled, old)], [*map(_spelled, new)]):
            a, b = None if i is None else old[i], None if j is None else new[j]
            slots.append(
                Slot(a, b, None if a == b else self._add("example", _spelled(a), _spelled(b)))
            )
        return slots

    def _setting(self, name: str, old: object, new: object) -> Slot:
        texts = ("" if value is None else f"{name}: {as_text(value)}" for value in (old, new))
        return Slot(old, new, None if old == new else self._add("setting", *texts))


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
    return "\n".join(f"{role}: {content}" for role, content in example or ())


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


def _joined(slots: Sequence[Slot], applied: Collection[int]) -> str:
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
