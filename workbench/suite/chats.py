"""Cases that are whole conversations, as fine-tuning sets hold them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from workbench.core.errors import InputError
from workbench.core.turns import turns_in
from workbench.core.values import fold, is_blank
from workbench.core.variant import Variant
from workbench.files.rows import Row


def without_last_answers(rows: Iterable[Row], variants: Collection[Variant]) -> Iterator[Row]:
    """Where no input follows a history that ends with the assistant, that turn is expected."""
    asked = {fold(v.history or "") for v in variants if v.user is not None}
    histories = {fold(v.history) for v in variants if v.history} - asked
    for row in rows:
        names = {fold(name): name for name in row.fields} if histories else {}
        for key in histories.intersection(names):
            if key == "input" or is_blank(row.fields.get(names.get("input", ""))):
                row = _answer_taken_off(row, names[key], names.get("expected", "expected"))
        yield row


def _answer_taken_off(row: Row, history: str, expected: str) -> Row:
    with suppress(InputError):  # it is reported when the variant is checked
        turns = turns_in(row.fields[history])
        if [turn.role for turn in turns[-2:]] == ["user", "assistant"]:
            own = row.fields.get(expected)
            taken = {expected: turns[-1].content if is_blank(own) else own}
            return Row(row.fields | {history: [t._asdict() for t in turns[:-1]]} | taken, row.place)
    return row
