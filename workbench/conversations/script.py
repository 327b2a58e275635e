"""The user's turns of a scripted conversation."""

from typing import NamedTuple

from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.util.values import as_text, data_in, fold, is_blank, quote


class ScriptedTurn(NamedTuple):
    """What the user says in one turn of a script, and the graders of the answer to it."""

    user: str
    graders: object = None  # as they were typed


def script_in(case: Case, name: str) -> list[ScriptedTurn]:
    """Read a case's script: a list, its JSON in a table's cell, or a turn on each line."""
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
    """Read a text, `{user, graders}`, or `{role: user, content, graders}`."""
    if isinstance(turn, dict):
        keys = {fold(key): value for key, value in turn.items()}
    else:
        keys = {"user": turn}
    if fold(as_text(keys.get("role"))) == "user" and "content" in keys:
        keys.setdefault("user", keys["content"])
        del keys["content"]
        del keys["role"]
    if is_blank(keys.get("user")) or not set(keys) <= {"user", "graders"}:
        raise InputError(f"turn {number} is {quote(turn)}. Write a text, or {{user, graders}}.")
    return ScriptedTurn(as_text(keys["user"]), keys.get("graders"))
