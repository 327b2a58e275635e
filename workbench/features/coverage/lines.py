"""A prompt as lines, of which any can be left out."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

from workbench.core.captured import with_descriptions_changed
from workbench.core.coverage import CoveredLine
from workbench.core.messages import Message
from workbench.core.variant import DEFAULT_USER, Variant
from workbench.features.blame.pieces import pieces, repeated_labels
from workbench.providers.tools import read_tools

_VARIABLE = re.compile(r"\{\{.*?\}\}", re.DOTALL)
_INPUT = re.compile(r"\{\{-?\s*input\b", re.IGNORECASE)
_JINJA = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}", re.DOTALL)


class _Stretch(NamedTuple):
    """A piece of a text, and what must stay of it if its line is left out."""

    lead: str
    body: str
    line: int | None
    tags: str = ""


class PromptLines:
    """The `lines` of a variant's own templates and tools. A line goes by its index.

    What carries the case to the model is no line, since every probe needs it.
    """

    def __init__(self, variant: Variant) -> None:
        self.lines: list[CoveredLine] = []
        self._variant = variant
        self._turns = variant.turns
        self._texts: dict[int, list[_Stretch]] = {}  # by turn
        self._examples: dict[int, int] = {}  # the line of each turn that is in one
        self._tools: dict[int, int] = {}  # the line of each tool that has a description
        self._uses_input = any(_INPUT.search(turn.content) for turn in self._turns)
        for index, turn in enumerate(self._turns):
            is_last = index == len(self._turns) - 1
            if turn.role == "system" or is_last or _INPUT.search(turn.content):
                self._texts[index] = self._split(index, is_last=is_last)
            elif index not in self._examples:
                self._add_example(index)
        for index, typed in enumerate(variant.params.get("tools") or ()):
            self._add_tool(index, typed)

    def without(self, left_out: Collection[int], name: str = "probe") -> Variant:
        """The variant without these lines. Without none, it sends the same bytes."""
        variant = self._variant
        turns: list[Message | None] = []
        for index, turn in enumerate(self._turns):
            kept: Message | None = turn
            if self._examples.get(index) in left_out:
                kept = None
            elif index in self._texts:
                text = _joined(self._texts[index], left_out)
                kept = replace(turn, content=text) if text or not turn.content else None
            turns.append(kept)
        system = turns.pop(0) if variant.system else None
        own = [turn for turn in turns[: len(variant.messages)] if turn]
        user = variant.user
        if len(turns) > len(variant.messages):
            last = turns[-1].content if turns[-1] else DEFAULT_USER
            if user is not None or (own and own[-1].role == "user"):
                user = last
        return variant.edited(
            name=name,
            system=system.content if system else None,
            messages=tuple(own),
            user=user,
            params=self._params_without(left_out),
        )

    def _params_without(self, left_out: Collection[int]) -> dict[str, object]:
        params = dict(self._variant.params)
        for index, line in self._tools.items():
            if line in left_out:
                tools = list(params["tools"])
                tools[index] = _undescribed(tools[index], self.lines[line].text)
                params["tools"] = tools
        return params

    def _split(self, turn: int, *, is_last: bool) -> list[_Stretch]:
        text = self._turns[turn].content
        markup = _VARIABLE if self._variant.syntax == "plain" else _JINJA
        marks = list(markup.finditer(text))
        all_pieces = pieces(text, repeated_labels(text))
        stretches = []
        end = 0
        for lead, body in all_pieces:
            start = end + len(lead)
            end = start + len(body)
            words, tags = _words_and_tags(text, marks, start=start, end=end)
            carries_case = bool(_INPUT.search(body))
            if is_last and not self._uses_input:
                carries_case = bool(_VARIABLE.search(body))
            ends_bare_turn = is_last and not _VARIABLE.search(text) and not text[end:].strip()
            if carries_case or ends_bare_turn or not re.search(r"\w", words):
                stretches.append(_Stretch(lead, body, None))
                continue
            stretches.append(_Stretch(lead, body, len(self.lines), tags))
            role = self._turns[turn].role
            place = self._variant.place_of(text, start)
            self.lines.append(CoveredLine(body, role, turn, start, end, place))
        return stretches

    def _add_example(self, first: int) -> None:
        """A user's turn goes with all that answers it."""
        last = first
        while self._turns[last + 1].role not in ("user", "system") and last + 2 < len(self._turns):
            last += 1
        turns = self._turns[first : last + 1]
        self._examples |= dict.fromkeys(range(first, last + 1), len(self.lines))
        text = "\n".join(f"{turn.role}: {turn.content}" for turn in turns)
        place = self._variant.place_of(turns[0].content, 0)
        self.lines.append(CoveredLine(text, "example", first, 0, len(turns[0].content), place))

    def _add_tool(self, index: int, typed: object) -> None:
        for tool in read_tools([typed]):
            text = tool.get("description")
            if isinstance(text, str) and text.strip():
                self._tools[index] = len(self.lines)
                self.lines.append(CoveredLine(text, f"tool {tool.get('name')}", None, 0, len(text)))


def _undescribed(tool: object, description: str) -> object:
    return with_descriptions_changed(tool, lambda text: "" if text == description else text)


def _words_and_tags(
    text: str, marks: list[re.Match[str]], *, start: int, end: int
) -> tuple[str, str]:
    """A piece's own words, and the markup without which the rest of the template would break."""
    words = ""
    tags = ""
    position = start
    for mark in _overlapping(marks, start, end):
        words += text[position : max(mark.start(), position)]
        position = min(mark.end(), end)
        is_whole_variable = mark[0].startswith("{{") and start <= mark.start() < mark.end() <= end
        if not is_whole_variable:
            tags += text[max(mark.start(), start) : position]
    return words + text[position:end], tags


def _overlapping(marks: list[re.Match[str]], start: int, end: int) -> Iterator[re.Match[str]]:
    return (mark for mark in marks if mark.start() < end and mark.end() > start)


def _joined(stretches: list[_Stretch], left_out: Collection[int]) -> str:
    """Join what is kept. Across a gap the widest break stays, so that no two lines run together."""
    text = ""
    leads = []
    for stretch in stretches:
        body = stretch.tags if stretch.line in left_out else stretch.body
        leads.append(stretch.lead)
        if body:
            widest = max(reversed(leads), key=lambda lead: lead.count("\n"))
            text += (widest if text else leads[0]) + body
            leads = []
    if text and not stretches[-1].body:
        text += stretches[-1].lead
    return text
