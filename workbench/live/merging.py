"""Merges what a user has typed with what has changed on disk meanwhile: a three-way merge."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from workbench.live.draft import Touched
from workbench.live.override_form import REPLACING

_PAIRS = ("params", "config", "override")  # fields with a key on each line, in no order


class _Hunk(NamedTuple):
    """Lines that take the place of those from `start` to `end`."""

    start: int
    end: int
    lines: tuple[Any, ...]


def onto(
    typed: Mapping[str, Touched], saved: Mapping[str, Any], *, insist: bool = False
) -> dict[str, Touched]:
    """Make each typed field start from its saved value. One that ends as that value is dropped.

    A field in conflict stays as it is, so its `was` differs from the saved value. With `insist`,
    the typed lines win there.
    """
    result = {}
    for field, touched in typed.items():
        theirs = saved.get(field, "")
        now = _merged(field, touched, theirs, insist=insist)
        if now is None:
            result[field] = touched
        elif now != theirs:
            result[field] = Touched(was=theirs, now=now)
    return result


def _merged(field: str, touched: Touched, theirs: Any, *, insist: bool) -> Any:
    if theirs in (touched.was, touched.now):
        return touched.now
    if touched.was is None:  # nobody knows what it started from
        return touched.now if insist else None
    if field in REPLACING:
        return _merged_replacements(touched, dict(theirs), insist=insist)
    base = _lines(touched.was)
    mine = _hunks(base, _lines(touched.now))
    hunks = list(mine)
    for hunk in _hunks(base, _lines(theirs)):
        if hunk in mine:
            continue
        if not any(_clash(hunk, own, in_order=field not in _PAIRS) for own in mine):
            hunks.append(hunk)
        elif not insist:
            return None
    lines = list(base)
    for hunk in sorted(hunks, reverse=True):
        lines[hunk.start : hunk.end] = hunk.lines
    if isinstance(touched.now, str):
        return "\n".join(lines)
    return [list(turn) for turn in lines]


def _merged_replacements(
    touched: Touched, theirs: dict[str, str], *, insist: bool
) -> list[list[str]] | None:
    """Merge pair by pair. Two changes clash if the text that one replaces holds the other's."""
    base = dict(touched.was)
    mine = dict(touched.now)
    my_changes = [old for old in base | mine if base.get(old) != mine.get(old)]
    merged = dict(mine)
    for old in base | theirs:
        if theirs.get(old) in (base.get(old), mine.get(old)):
            continue
        if any(old in own or own in old for own in my_changes):
            if not insist:
                return None
        elif old in theirs:
            merged[old] = theirs[old]
        else:
            del merged[old]
    return [list(pair) for pair in merged.items()]


def _lines(value: Any) -> list[Any]:
    """Split a text into its lines, or example turns into single turns."""
    if isinstance(value, str):
        return value.split("\n") if value else []
    return [tuple(turn) for turn in value]


def _hunks(base: Sequence[Any], other: Sequence[Any]) -> list[_Hunk]:
    opcodes = SequenceMatcher(None, base, other, autojunk=False).get_opcodes()
    return [
        _Hunk(start, end, tuple(other[other_start:other_end]))
        for kind, start, end, other_start, other_end in opcodes
        if kind != "equal"
    ]


def _clash(one: _Hunk, other: _Hunk, *, in_order: bool) -> bool:
    """Tell whether two changes are to the same lines, or leave it open how they go together."""
    if one.start < other.end and other.start < one.end:
        return True
    if one.start == one.end == other.start == other.end and in_order:
        return True
    are_adjacent = one.end == other.start or other.end == one.start
    return are_adjacent and any(line in other.lines for line in one.lines if line)
