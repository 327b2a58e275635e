"""Typing in a variant's texts and example turns."""

from collections import defaultdict, deque
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from workbench.core.errors import InputError
from workbench.live.session import Session
from workbench.live.variant_form import fields_of
from workbench.live.variants import page_of, set_field

_RECENT = 20  # texts that are remembered of each field
# What was lately typed in each session, by variant and field.
_TYPED: WeakKeyDictionary[Session, dict[tuple[str, str], deque[object]]] = WeakKeyDictionary()


def type_text(session: Session, name: str, field: str, value: dict[str, str]) -> None:
    """Take an editor's `text`, with the saved text that it `started_from`."""
    started_from = start_of_typing(session, name, field, named=value["started_from"])
    type_in(session, name, field, value=value["text"], started_from=started_from)


def start_of_typing(session: Session, name: str, field: str, *, named: Any) -> Any:
    """Give the saved value that some typing rests on. A browser has `named` the one it knows.

    Someone who types on through a Save still names the older text. What Save wrote is their own
    typing then, and no change on disk that has to be merged.
    """
    state = session.editing
    page = page_of(state, name)
    saved = fields_of(state.saved.variant(page.source)).get(field) if page.source else None
    return saved if saved in _recent(session, name, field) else named


def type_in(
    session: Session,
    name: str,
    field: str,
    *,
    value: object,
    started_from: object,
    box: str | None = None,
) -> None:
    """Set a field, and remember the value as the user's own typing."""
    set_field(session, name, field, value, started_from=started_from, box=box)
    _recent(session, name, field).append(value)


def _recent(session: Session, name: str, field: str) -> deque[object]:
    return _TYPED.setdefault(session, defaultdict(partial(deque, maxlen=_RECENT)))[name, field]


def _turns(session: Session, name: str) -> list[list[str]]:
    return [list(turn) for turn in page_of(session.editing, name).fields.get("messages", ())]


def set_in_turn(session: Session, name: str, turn: int, *, part: str, value: str) -> None:
    """Change the `role` or the `text` of an example turn."""
    turns = _turns(session, name)
    if turn >= len(turns):
        raise InputError("that turn is gone.")
    turns[turn][("role", "text").index(part)] = value
    set_field(session, name, "messages", turns)


def add_example(session: Session, name: str) -> None:
    set_field(session, name, "messages", [*_turns(session, name), ["user", ""], ["assistant", ""]])


def remove_turns(session: Session, name: str, turns: list[int]) -> None:
    kept = [turn for index, turn in enumerate(_turns(session, name)) if index not in turns]
    set_field(session, name, "messages", kept)


ACTIONS = {
    "prompt.text": type_text,
    "prompt.turn": set_in_turn,
    "prompt.add_example": add_example,
    "prompt.remove_turns": remove_turns,
}
