"""Follows a stretch of a text through an edit."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

_LINE = re.compile(r".*\n")
_WORD = re.compile(r"[A-Za-z0-9]+|.", re.DOTALL)
_MOST_WORD_PAIRS = 4_000_000  # past this, comparing word by word takes too long
_NEIGHBOURHOOD = 20  # characters


class Range(NamedTuple):
    """A stretch of a text, from `start` up to `end`."""

    start: int
    end: int


class _Block(NamedTuple):
    """A stretch of the old text, and what stands for it in the new."""

    old: Range
    new: Range
    is_same: bool


class TextChange:
    """An edit from the text `old` to the text `new`."""

    def __init__(self, old: str, new: str) -> None:
        self._old = old
        self._new = new
        self._blocks = list(_blocks(old + "\n", new + "\n"))

    def follow(self, stretch: Range) -> Range | None:
        """Find a stretch in the new text. None means that it has gone, or has no clear ends."""
        before = self._old[stretch.start : stretch.end]
        found = self._between_its_ends(stretch)
        if found and before in self._new[found.start : found.end]:
            return found
        if self._old.count(before) == 1 and self._new.count(before) == 1:  # it has moved
            start = self._new.index(before)
            return Range(start, start + len(before))
        if found and self._is_still_itself(stretch, found):
            return found
        return None

    def _between_its_ends(self, stretch: Range) -> Range | None:
        starts = self._positions(stretch.start)
        ends = self._positions(stretch.end)
        if not (starts and ends):
            return None
        # What was typed at an end is outside, unless it is on a line that the stretch had alone.
        start = max(starts)
        end = min(ends)
        if stretch.start == stretch.end:
            return Range(end, end)
        has_whole_lines = self._old[stretch.start - 1 : stretch.start] in ("", "\n")
        if has_whole_lines and self._old[stretch.end : stretch.end + 1] in ("", "\n"):
            if self._old[stretch.start] != "\n":
                start = max(min(starts), self._new.rfind("\n", 0, start) + 1)
            if self._old[stretch.end - 1] != "\n":
                end = min(max(ends), (self._new + "\n").find("\n", end))
        return Range(start, end) if start <= end else None

    def _positions(self, position: int) -> list[int]:
        """Give where an old position may be now: nowhere if a change runs across it."""
        found = []
        for old, new, is_same in self._blocks:
            if is_same and old.start <= position <= old.end:
                found.append(new.start + position - old.start)
            if not is_same and position == old.start:
                found.append(new.start)
            if not is_same and position == old.end:
                found.append(new.end)
            ends_deleted_lines = position == old.end - 1 and self._old[position:][:1] in ("", "\n")
            if new.start == new.end > 0 and ends_deleted_lines and self._old[old.start - 1] == "\n":
                found.append(new.start - 1)
        return [min(position, len(self._new)) for position in found]

    def _is_still_itself(self, old: Range, new: Range) -> bool:
        """Tell an edit of the stretch from a rewrite that only happens to have the same lines."""
        old_words = _words(self._old[old.start : old.end])
        new_words = _words(self._new[new.start : new.end])
        if not new_words:
            return False
        if SequenceMatcher(None, old_words, new_words).quick_ratio() >= 0.5:
            return True
        neighbours = _neighbours(self._old, old)
        return any(map(str.strip, neighbours)) and neighbours == _neighbours(self._new, new)


def _words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text) if not word.isspace()]


def _neighbours(text: str, stretch: Range) -> tuple[str, str]:
    return text[: stretch.start][-_NEIGHBOURHOOD:], text[stretch.end :][:_NEIGHBOURHOOD]


def _blocks(old: str, new: str) -> Iterator[_Block]:
    """Compare two texts by lines, and the lines that differ by words."""
    for block in _compared(_LINE.findall(old), _LINE.findall(new), old_start=0, new_start=0):
        old_words = _WORD.findall(old, *block.old)
        new_words = _WORD.findall(new, *block.new)
        is_comparable = 0 < len(old_words) * len(new_words) <= _MOST_WORD_PAIRS
        if block.is_same or not is_comparable:
            yield block
            continue
        # Both end with a line break, which must be matched with no earlier one.
        yield from _compared(
            old_words[:-1], new_words[:-1], old_start=block.old.start, new_start=block.new.start
        )


def _compared(
    old: Sequence[str], new: Sequence[str], *, old_start: int, new_start: int
) -> Iterator[_Block]:
    old_offsets = list(accumulate(map(len, old), initial=old_start))
    new_offsets = list(accumulate(map(len, new), initial=new_start))
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    for kind, old_first, old_last, new_first, new_last in matcher.get_opcodes():
        yield _Block(
            Range(old_offsets[old_first], old_offsets[old_last]),
            Range(new_offsets[new_first], new_offsets[new_last]),
            is_same=kind == "equal",
        )
