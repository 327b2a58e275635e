"""Which lines of a coverage belong in which editor of a variant's form."""

from collections.abc import Sequence

from workbench.core.coverage import CoveredLine
from workbench.core.variant import Variant
from workbench.util.values import Json

Turns = Sequence[Sequence[str]]  # each is a role and its text


def measured_texts(variant: Variant, lines: Sequence[CoveredLine], typed: Turns) -> Json:
    """Give each editor the `text` that was measured, and the indexes of its `lines`.

    `typed` are the form's example turns, which may have been moved or edited since.
    """
    first = 1 if variant.system else 0
    has_user = variant.user is not None
    texts = {
        "system": _text(variant.system or "", _in_turn(lines, 0) if first else []),
        "user": _text(variant.user or "", _in_turn(lines, len(variant.turns) - 1) * has_user),
    }
    old = [[turn.role, turn.content] for turn in variant.messages]
    turns = _turn_texts(old, [list(turn) for turn in typed], lines, first=first)
    texts |= {f"turn {number}": text for number, text in enumerate(turns)}
    for index, line in enumerate(lines):
        if line.role.startswith("tool "):
            texts[line.role] = _text(line.text, [index])
    return texts


def _text(text: str, lines: list[int]) -> Json:
    return {"text": text, "lines": lines}


def _in_turn(lines: Sequence[CoveredLine], turn: int) -> list[int]:
    return [index for index, line in enumerate(lines) if line.turn == turn]


def _turn_texts(
    old: Turns, typed: Turns, lines: Sequence[CoveredLine], *, first: int
) -> list[Json]:
    """An example keeps its mark while all its turns are as they were, wherever they stand."""
    found: dict[int, Json] = {}
    start = 0
    while start < len(old):
        own = _in_turn(lines, first + start)
        is_example = bool(own) and lines[own[0]].role == "example"
        size = _turns_in(lines[own[0]], old[start:]) if is_example else 1
        turns = old[start : start + size]
        free = (at for at in range(len(typed)) if at not in found)
        at = next((at for at in free if typed[at : at + size] == turns), None)
        if at is not None and is_example:
            for offset, (_, text) in enumerate(turns):
                part = "end" if offset == size - 1 else "start"
                found[at + offset] = _text(text, own) | {"example": part}
        elif not is_example:
            found.setdefault(start if at is None else at, _text(turns[0][1], own))
        start += size
    return [found.get(number, _text("", [])) for number in range(len(typed))]


def _turns_in(example: CoveredLine, turns: Turns) -> int:
    length = -1
    for count, (role, text) in enumerate(turns, 1):
        length += len(f"\n{role}: {text}")
        if length >= len(example.text):
            return count
    return len(turns)
