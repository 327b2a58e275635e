"""The difference between two texts, word by word."""

from typing import NamedTuple

import regex

# One Chinese or Japanese character, a word, a run of white space, or any other character.
_TOKEN = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}]|[\w--\p{Han}]+|\s+|.", regex.V1 | regex.S
)


class DiffPart(NamedTuple):
    """A stretch that two texts share, or where `old` became `new`."""

    old: str
    new: str


def word_diff(old: str, new: str) -> list[DiffPart]:
    """Split two texts into the parts that they share and the parts that changed.

    >>> [(part.old, part.new) for part in word_diff("a big dog", "a small dog")]
    [('a ', 'a '), ('big', 'small'), (' dog', ' dog')]
    """
    from rapidfuzz.distance import Levenshtein

    old_tokens = _TOKEN.findall(old)
    new_tokens = _TOKEN.findall(new)
    parts: list[DiffPart] = []
    for edit in Levenshtein.opcodes(old_tokens, new_tokens):
        part = DiffPart(
            old="".join(old_tokens[edit.src_start : edit.src_end]),
            new="".join(new_tokens[edit.dest_start : edit.dest_end]),
        )
        while part.old != part.new and _ends_in_change(parts):
            last = parts.pop()
            part = DiffPart(last.old + part.old, last.new + part.new)
        parts.append(part)
    return parts


def _ends_in_change(parts: list[DiffPart]) -> bool:
    """Tell whether the last part is a change. A lone space between two changes counts as one."""
    if not parts:
        return False
    last = parts[-1]
    return last.old != last.new or (last.old == " " and len(parts) > 1)
