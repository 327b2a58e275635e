"""What a variant tells its model, in which to look for the lines that coverage has stored."""

import re
from collections.abc import Iterable
from itertools import accumulate

from workbench.core.cell import Cell
from workbench.core.coverage import CoveredLine
from workbench.core.variant import AppVariant, Variant
from workbench.providers.tools import read_tools

_LIST_NUMBER = re.compile(r"\A\d+[.)、]\s*")
_SENTENCE_END = r"""[.!?。！？；]["'”’)\]」』）]*"""
_BEFORE_A_LINE = re.compile(rf"(?:\A|\n|\d、|\d\)|{_SENTENCE_END})\s*\Z")
_ENDS_A_SENTENCE = re.compile(rf"{_SENTENCE_END}\Z")
_LINE_END = re.compile(r"[^\S\n]*(?:\n|\Z)")
_LOOK_BACK = 200  # characters


class PromptText:
    """A variant's templates and tools' descriptions, and those that its app sent for dev cases.

    It `is_known` unless the variant is recorded, or is an app of which nothing was captured.
    """

    def __init__(self, variant: Variant, cells: Iterable[Cell]) -> None:
        self._turns = variant.turns
        self._sent: set[str] = set()
        tools = read_tools(variant.params.get("tools") or []) if variant.makes_calls else []
        self._descriptions = {
            (f"tool {tool.get('name')}", str(tool.get("description"))) for tool in tools
        }
        self.is_known = variant.makes_calls
        if isinstance(variant, AppVariant):
            self._add_captured(variant, cells)
            self.is_known = bool(self._sent or self._descriptions or variant.system)

    def _add_captured(self, variant: AppVariant, cells: Iterable[Cell]) -> None:
        as_sent = variant.override.instruction
        for cell in cells:
            if cell.case.split != "dev" or not cell.answer_transcript:
                continue
            for prompt in cell.answer_transcript.traffic.prompts:
                self._sent.update(map(as_sent, prompt.system))
                for tool, text in prompt.descriptions.items():
                    self._descriptions.add((f"tool {tool}", as_sent(text)))

    def is_same_as(self, other: "PromptText") -> bool:
        return vars(self) == vars(other)

    def count(self, line: CoveredLine) -> int:
        """How often it has this line, whole. A line that only moved or was renumbered counts."""
        if line.role.startswith("tool "):
            return int((line.role, line.text) in self._descriptions)
        if line.role == "example":
            return self._count_example(line.text)
        words = _LIST_NUMBER.sub("", line.text) or line.text
        written = sum(_count_whole(words, turn.content) for turn in self._turns)
        return written + max((_count_whole(words, text) for text in self._sent), default=0)

    def _count_example(self, text: str) -> int:
        turns = [f"{turn.role}: {turn.content}" for turn in self._turns]
        starts = [index for index, turn in enumerate(turns) if text.startswith(turn)]
        return sum(text in accumulate(turns[start:], "{}\n{}".format) for start in starts)


def _count_whole(words: str, text: str) -> int:
    """Count the places where the words are a sentence or a line, and no part of a longer one.

    >>> _count_whole("- Be kind", "- Be kind\\n- Be kind to nobody"), _count_whole("Go.", "No Go.")
    (1, 0)
    """
    is_sentence = bool(_ENDS_A_SENTENCE.search(words))
    count = 0
    for match in re.finditer(re.escape(words), text):
        before = text[max(match.start() - _LOOK_BACK, 0) : match.start()]
        if _BEFORE_A_LINE.search(before) and (is_sentence or _LINE_END.match(text, match.end())):
            count += 1
    return count
