"""The difference between the prompts that two apps really sent, as edits that `override` makes."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from workbench.core.captured import CapturedPrompt, Override, with_descriptions_changed
from workbench.core.variant import AppVariant, Variant
from workbench.features.blame.alignment import align, are_alike
from workbench.features.blame.edits import Edit, PromptPart, diff_text, text_under
from workbench.features.blame.prompt_edits import APP_CHANGED, PromptEdits
from workbench.suite.overriding import replacements_for
from workbench.usercode.text_places import TextFinder
from workbench.util.formatting import listed
from workbench.util.values import as_text

Prompts = Sequence[CapturedPrompt]  # those of one answer, as the app's code wrote them


class Answers(NamedTuple):
    """The prompts of each side's answer to one case."""

    case_input: str
    old: Prompts
    new: Prompts


class _Text(NamedTuple):
    """One text as each side's code wrote it, and the edits between the two as they were sent."""

    is_users: bool  # a user's turn, rather than a system prompt or a tool's description
    old: str
    new: str
    parts: list[PromptPart]


class CapturedEdits:
    """The `edits` between two apps, learnt from the prompts of their answers to the same cases.

    A probe runs the candidate's code, with an override that undoes some edits. Whatever no
    override can undo is left out, until `include_the_rest`.
    """

    def __init__(
        self,
        baseline: AppVariant,
        candidate: AppVariant,
        answers: Iterable[Answers],
        finder: TextFinder,
    ) -> None:
        self.edits: list[Edit] = []
        self._baseline = baseline
        self._candidate = candidate
        self._finder = finder
        self._indexes: dict[tuple[str, str, str], int] = {}
        self._texts: dict[tuple[bool, str, str], _Text] = {}
        self._rest: PromptEdits | None = None
        self._rest_starts_at = 0
        pairs = []
        for each in answers:
            for old, new in _paired(each.old, each.new):
                self._compare_texts(old, new, each.case_input)
                pairs.append((old, new))
        self._as_written = pairs
        self._sent = [
            (baseline.override.applied_to(old), candidate.override.applied_to(new))
            for old, new in pairs
        ]
        self._params: dict[str, PromptPart] = {}
        self._beyond_override = list(dict.fromkeys(self._tool_differences()))
        self._compare_params()

    def include_the_rest(self) -> None:
        """Add an edit for the code itself, and for each other key in which the variants differ."""
        plain = Override()
        self._rest = PromptEdits(
            replace(self._baseline, override=plain), replace(self._candidate, override=plain)
        )
        self._rest_starts_at = len(self.edits)
        what = f"{APP_CHANGED} in its logic"
        if self._beyond_override:
            what = f"{APP_CHANGED} in its logic, or in {listed(self._beyond_override)}"
        for edit in self._rest.edits:
            self.edits.append(edit._replace(new=what) if edit.part == "code" else edit)

    def apply(self, applied: Collection[int], name: str = "probe") -> Variant:
        """Return an app that sends the baseline's prompts with these edits."""
        variant: Variant = self._candidate
        has_new_code = True
        has_old_code = False
        if self._rest is not None and self._rest.edits:
            rest = [index - self._rest_starts_at for index in applied]
            rest = [index for index in rest if index >= 0]
            variant = self._rest.apply(rest)
            has_new_code = bool(rest)
            has_old_code = len(rest) < len(self._rest.edits)
        instructions: dict[str, str] = {}
        user_turns: dict[str, str] = {}
        for text in self._texts.values():
            wanted = user_turns if text.is_users else instructions
            if has_old_code:
                wanted[text.old] = text_under(text.parts, applied)
            if has_new_code:
                wanted[text.new] = text_under(text.parts, applied)
        override = Override(
            params=self._params_under(applied, has_new_code, has_old_code),
            replace=replacements_for(instructions),
            replace_in_user=replacements_for(user_turns),
        )
        return variant.edited(name=name, override=override)

    def _params_under(
        self, applied: Collection[int], has_new_code: bool, has_old_code: bool
    ) -> dict[str, object]:
        """The params to override: those that the code in use would not send by itself."""
        written = [old for old, _ in self._as_written] if has_old_code else []
        written += [new for _, new in self._as_written] if has_new_code else []
        side = self._candidate if has_new_code else self._baseline
        params = dict(side.override.params)
        for key, part in self._params.items():
            params[key] = part.under(applied)
            if all(prompt.params.get(key) == params[key] for prompt in written):
                del params[key]
        return params

    def _add_edit(self, part: str, old: str, new: str) -> int:
        """Give an edit's index. The same edit in another case's prompt is the same edit."""
        if (part, old, new) not in self._indexes:
            self._indexes[part, old, new] = len(self.edits)
            self.edits.append(Edit(part, old, new))
        return self._indexes[part, old, new]

    def _compare_texts(self, old: CapturedPrompt, new: CapturedPrompt, case_input: str) -> None:
        for old_text, new_text in align(old.system, new.system, str):
            self._compare("system", old_text, new_text)
        for old_text, new_text in align(old.user, new.user, str):
            if old_text and new_text:
                self._compare_user_turns(old_text, new_text, case_input)
        old_descriptions = old.descriptions
        for name, new_text in new.descriptions.items():
            self._compare(f"tool {name}", old_descriptions.get(name), new_text)

    def _compare_user_turns(self, old: str, new: str, case_input: str) -> None:
        """Compare the words that the code puts around a case. What it does to the case is logic."""
        if not case_input or (case_input not in old and case_input not in new):
            if old == new or self._finder.where(new):
                self._compare("user", old, new)
        elif case_input in old and case_input in new:
            old_parts = old.split(case_input)
            new_parts = new.split(case_input)
            is_wrapped_alike = list(map(bool, old_parts)) == list(map(bool, new_parts))
            if len(old_parts) == 2 and is_wrapped_alike:
                for old_part, new_part in zip(old_parts, new_parts, strict=True):
                    self._compare("user", old_part, new_part)
            else:
                self._compare("user", old, new)

    def _compare(self, part: str, old: str | None, new: str | None) -> None:
        """Compare two texts. One that a side lacks is beyond an override, which only replaces."""
        is_users = part == "user"
        if not old or not new or (is_users, old, new) in self._texts:
            return
        sent = []
        for variant, text in ((self._baseline, old), (self._candidate, new)):
            override = variant.override
            sent.append(override.user_text(text) if is_users else override.instruction(text))
        known = len(self.edits)
        parts = diff_text(sent[0], sent[1], partial(self._add_edit, part))
        self._texts[is_users, old, new] = _Text(is_users, old, new, parts)
        for index in range(known, len(self.edits)):
            self.edits[index] = self.edits[index]._replace(place=self._place_of(index, parts))

    def _place_of(self, index: int, parts: list[PromptPart]) -> str:
        """Where an edit's new text stands or, if it only takes text out, its neighbour."""
        position = next(at for at, part in enumerate(parts) if part.edit == index)
        nearest_first = [parts[position]]
        if not parts[position].new:
            nearest_first = [*reversed(parts[:position]), *parts[position + 1 :]]
        text = next((part.new.body for part in nearest_first if part.new), "")
        return self._finder.where(text)

    def _compare_params(self) -> None:
        """An override sets a param in every request, so it must be the same in all of a side's."""
        keys = {key: None for pair in self._sent for prompt in pair for key in prompt.params}
        for key in keys:
            values = [(old.params.get(key), new.params.get(key)) for old, new in self._sent]
            if all(old == new for old, new in values):
                continue
            if any(pair != values[0] for pair in values):
                self._beyond_override.append(f"the `{key}` of some calls")
                continue
            old, new = values[0]
            edit = self._add_edit("setting", _setting_text(key, old), _setting_text(key, new))
            self._params[key] = PromptPart(old, new, edit)

    def _tool_differences(self) -> Iterator[str]:
        for old, new in self._sent:
            old_tools = _without_descriptions(old)
            new_tools = _without_descriptions(new)
            for name in {**old_tools, **new_tools}:
                if name not in old_tools:
                    yield f"the new tool {name}"
                elif name not in new_tools:
                    yield f"the lack of the tool {name}"
                elif old_tools[name] != new_tools[name]:
                    yield f"the parameters of the tool {name}"
            if len(old.system) != len(new.system):
                yield "whether it sends a system prompt"


def _paired(old: Prompts, new: Prompts) -> list[tuple[CapturedPrompt, CapturedPrompt]]:
    """Pair two answers' prompts. One that only a side sent has nothing to be compared with."""
    pairs = list(zip(old[:1], new[:1], strict=False))
    for one, other in align(old[1:], new[1:], _text_of):
        if one and other and are_alike(_text_of(one), _text_of(other)):  # and not two agents'
            pairs.append((one, other))
    return pairs


def _text_of(prompt: CapturedPrompt) -> str:
    return "\n".join(prompt.instructions)


def _without_descriptions(prompt: CapturedPrompt) -> dict[str, object]:
    tools = with_descriptions_changed(prompt.tools, lambda _: "")
    return {as_text(tool.get("name") or tool.get("type")): tool for tool in tools}


def _setting_text(key: str, value: object) -> str:
    return "" if value is None else f"{key}: {as_text(value)}"
