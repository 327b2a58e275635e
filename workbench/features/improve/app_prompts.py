"""An app's shared text as one prompt for a writer, and a rewrite of that as an override."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from workbench.core.captured import CapturedPrompt, Override, replaced
from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.core.variant import PromptVariant, Variant
from workbench.features.blame.edits import Edit, PromptPart, diff_text
from workbench.features.improve.shared_text import (
    FEWEST_CASES,
    Sent,
    SharedPrompt,
    is_volatile,
    shared_prompts,
)
from workbench.suite.overriding import replacements_for
from workbench.usercode.text_places import TextFinder

_PLACEHOLDER = re.compile(r"(\{\{ (?:varying_text|prompt)_\d+ \}\})")


class CaseTraffic(NamedTuple):
    """The prompts of the answers to one case, as the app's code wrote them."""

    case: Case
    prompts: Sequence[CapturedPrompt]


class _Change(NamedTuple):
    """A passage or a tool's description: as the code has it, and as a rewrite wants it."""

    part: str
    written: str
    wanted: str
    texts: Sequence[str]  # the whole texts that it stands in


class AppPrompts:
    """What an app's answers to some cases show of its prompts.

    A `draft` holds the shared passages as its `system`, with a placeholder for each stretch that
    varies and before each of several prompts. Its `tools` have the descriptions.
    """

    def __init__(self, traffic: Sequence[CaseTraffic], override: Override) -> None:
        self._override = override
        sent = [
            Sent(case, list(dict.fromkeys(text for each in prompts for text in each.system)))
            for case, prompts in traffic
        ]
        self.prompts = shared_prompts([each for each in sent if each.texts], override.replace)
        self.descriptions = _shared_descriptions(traffic)
        self._all_texts = {
            text for _, prompts in traffic for each in prompts for text in each.instructions
        }

    def draft(self, name: str) -> Variant:
        """The text as the variant sends it now."""
        numbers = count(1)
        blocks = []
        for number, prompt in enumerate(self.prompts, 1):
            lines = [f"{{{{ prompt_{number} }}}}"] if len(self.prompts) > 1 else []
            for passage in _layout(prompt):
                if passage is None:
                    lines.append(f"{{{{ varying_text_{next(numbers)} }}}}")
                else:
                    lines.append(self._override.instruction(passage))
            blocks.append("\n".join(lines))
        tools = [
            {"name": tool, "description": self._override.instruction(text)}
            for tool, text in self.descriptions.items()
        ]
        params = {"tools": tools} if tools else {}
        return PromptVariant(name, system="\n\n".join(blocks), user="", params=params)

    def override_for(self, draft: Variant) -> Override:
        """The variant's override, with which the app also sends this draft's changes.

        Raises InputError if there is none.
        """
        own = self._override.replace
        changes = list(self._changes(draft))
        wanted = {change.written: change.wanted for change in changes}
        expected = {}
        tuned = {text for prompt in self.prompts for text in prompt.texts}
        tuned.update(self.descriptions.values())
        for text in self._all_texts:
            its = {change.written: change.wanted for change in changes if text in change.texts}
            if text not in tuned:  # it may be a further form of a prompt, as at a later step
                its = wanted
            expected[text] = replaced(text, {**own, **its})
        short = replacements_for(wanted)
        # A short pair may also match another prompt, which then needs a pair of its own.
        kept = {
            text: self._override.instruction(text)
            for text in self._shared_texts()
            if any(old in text for old in wanted)
        }
        for pairs in (short, wanted, kept | wanted):
            merged = {**own, **pairs}
            if all(replaced(text, merged) == new for text, new in expected.items()):
                return replace(self._override, replace=merged)
        raise InputError("would change another text too")

    def edits_in(self, draft: Variant, finder: TextFinder) -> list[Edit]:
        """The draft's edits, each with the place of the text that it changes or follows."""
        edits = []
        for change in self._changes(draft):
            edits += _edits_of(change, self._override.instruction(change.written), finder)
        return edits

    def _shared_texts(self) -> list[str]:
        passages = [passage for prompt in self.prompts for passage in prompt.passages]
        return [*passages, *self.descriptions.values()]

    def _changes(self, draft: Variant) -> Iterator[_Change]:
        found = []
        new_passages = iter(self._passages_in(draft.system or ""))
        for prompt in self.prompts:
            for passage in prompt.passages:
                found.append(_Change("system", passage, next(new_passages), prompt.texts))
        for tool in draft.params.get("tools", ()):
            written = self.descriptions[tool["name"]]
            found.append(_Change(f"tool {tool['name']}", written, tool["description"], [written]))
        for change in found:
            if change.wanted.strip() != self._override.instruction(change.written).strip():
                yield change

    def _passages_in(self, system: str) -> list[str]:
        """A draft's text for each passage. Text beyond a prompt's ends joins the nearest one."""
        if _PLACEHOLDER.findall(system) != _PLACEHOLDER.findall(self.draft("").system or ""):
            raise InputError("drops or moves a placeholder")
        between = [text.strip() for text in _PLACEHOLDER.split(system)[::2]]
        if len(self.prompts) > 1:
            between[:2] = [_joined(between[:2])]
        passages = []
        for prompt in self.prompts:
            layout = _layout(prompt)
            size = layout.count(None) + 1
            texts = between[:size]
            del between[:size]
            if layout[0] is None:
                texts[:2] = [_joined(texts[:2])]
            if layout[-1] is None:
                texts[-2:] = [_joined(texts[-2:])]
            passages += texts
        return passages


def _joined(texts: Sequence[str]) -> str:
    return "\n".join(text for text in texts if text)


def _layout(prompt: SharedPrompt) -> list[str | None]:
    """A prompt's passages in order, with None for each stretch that is not tuned."""
    layout: list[str | None] = []
    for passage in prompt.passages:
        layout += [None, passage]
    if all(text.lstrip().startswith(prompt.passages[0]) for text in prompt.texts):
        del layout[0]
    if not all(text.rstrip().endswith(prompt.passages[-1]) for text in prompt.texts):
        layout.append(None)
    return layout


def _shared_descriptions(traffic: Sequence[CaseTraffic]) -> Mapping[str, str]:
    """The description of each tool that several cases were offered, always in the same words."""
    case_ids: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for case, prompts in traffic:
        for tool in (tool for prompt in prompts for tool in prompt.tools):
            if tool.get("name") and isinstance(tool.get("description"), str):
                case_ids[tool["name"]][tool["description"]].add(case.id)
    descriptions = {}
    for name, by_text in case_ids.items():
        (text, ids), *others = by_text.items()
        if text.strip() and len(ids) >= FEWEST_CASES and not others and not is_volatile(text):
            descriptions[name] = text
    return descriptions


def _edits_of(change: _Change, sent: str, finder: TextFinder) -> list[Edit]:
    edits: list[Edit] = []

    def add_edit(old: str, new: str) -> int:
        edits.append(Edit(change.part, old, new))
        return len(edits) - 1

    parts = diff_text(sent, change.wanted, add_edit)
    return [edit._replace(place=_place_of(at, parts, finder)) for at, edit in enumerate(edits)]


def _place_of(edit: int, parts: Sequence[PromptPart], finder: TextFinder) -> str:
    """Where an edit's old text stands or, if it only adds text, its neighbour."""
    position = next(at for at, part in enumerate(parts) if part.edit == edit)
    nearest_first = [*reversed(parts[: position + 1]), *parts[position + 1 :]]
    return finder.where(next((part.old.body for part in nearest_first if part.old), ""))
