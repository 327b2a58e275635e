"""Lines up the parts of an old text with those of a new one."""

import re
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import TypeVar

_T = TypeVar("_T")
_WORD = re.compile(r"[\u3040-\u9fff]|\w+")  # a Chinese or Japanese character is a word of its own
_LEAST_SIMILARITY = 0.5


def are_alike(old: str, new: str) -> bool:
    """Tell whether two texts share at least half of their words, in order."""
    if old == new:
        return True
    old_words = _WORD.findall(old.lower())
    new_words = _WORD.findall(new.lower())
    matcher = SequenceMatcher(None, old_words, new_words, autojunk=False)
    return matcher.ratio() >= _LEAST_SIMILARITY


def align(
    old: Sequence[_T], new: Sequence[_T], text_of: Callable[[_T], str]
) -> Iterator[tuple[_T | None, _T | None]]:
    """Pair up old and new items, in order. One side is None where an item was added or removed."""
    old_texts = [text_of(item) for item in old]
    new_texts = [text_of(item) for item in new]
    matcher = SequenceMatcher(None, old_texts, new_texts, autojunk=False)
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        old_run = old[old_start:old_end]
        new_run = new[new_start:new_end]
        if len(old_run) == len(new_run):
            yield from zip(old_run, new_run, strict=True)
        else:
            yield from _pair_by_likeness(old_run, new_run, text_of)


def _pair_by_likeness(
    old: Sequence[_T], new: Sequence[_T], text_of: Callable[[_T], str]
) -> Iterator[tuple[_T | None, _T | None]]:
    """Pair each old item with the next new one that is like it."""
    unpaired = new
    for old_item in old:
        position = _first_alike(text_of(old_item), map(text_of, unpaired))
        if position is None:
            yield old_item, None
            continue
        for added in unpaired[:position]:
            yield None, added
        yield old_item, unpaired[position]
        unpaired = unpaired[position + 1 :]
    for added in unpaired:
        yield None, added


def _first_alike(text: str, others: Iterator[str]) -> int | None:
    for position, other in enumerate(others):
        if are_alike(text, other):
            return position
    return None
