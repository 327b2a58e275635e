"""The user's turns of a scripted conversation."""

from typing import NamedTuple

from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.util.values import as_text, data_in, fold, is_blank, quote


class ScriptedTurn(NamedTuple):
    user: str
    graders: object = None  # as they were typed


def script_in(case: Case, name: str) -> list[ScriptedTurn]:
    """From a list, its JSON in a table's cell, or a cell with a turn on each line."""
    value = data_in(case.get(name))
    if isinstance(value, str) and not value.lstrip().startswith("["):
        value = [line for line in value.splitlines() if line.strip()]
    try:
        if not (isinstance(value, list) and value):
            raise InputError(f'{quote(value)} is not a list of turns. Write ["Hi", "Thanks"].')
        return [_turn(turn, number) for number, turn in enumerate(value, 1)]
    except InputError as error:
        raise case.place.error(f"in {name} of case {case.id!r}, {error}") from None


def _turn(turn: object, number: int) -> ScriptedTurn:
    keys = {fold(k): v for k, v in turn.items()} if isinstance(turn, dict) else {"user": turn}
    if fold(as_text(keys.get("role"))) == "user" and "content" in keys:
        keys = {"user": keys.pop("content"), **keys}
        del keys["role"]
    if is_blank(keys.get("user")) or not set(keys) <= {"user", "graders"}:
        raise InputError(f"turn {number} is {quote(turn)}. Write a text, or {{user, graders}}.")
    return ScriptedTurn(as_text(keys["user"]), keys.get("graders"))
