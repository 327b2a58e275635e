"""A model that plays the user."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from workbench.core.app import SimulatedUser
from workbench.core.messages import Message
from workbench.core.model import Request
from workbench.core.reply import Reply

_END = "###STOP###"
# _END, and what models write in its place: ## DONE ##, [END], <STOP>, or such a word alone.
_ENDING = re.compile(
    r"#{2,} ?(STOP|END|DONE) ?#{2,}|[\[<](STOP|END|DONE)[\]>]|\A\W*(STOP|END|DONE)\W*\Z"
)
_SWAPPED_ROLES = {"user": "assistant", "assistant": "user"}
_TASK = (
    "You play a user who is talking to an assistant. Write only the user's next message, briefly, "
    "and never the assistant's part. Give details when they are asked for, and invent none. "
    f"Once your goal is reached, or plainly cannot be, write only {_END}\n\nYour goal:\n"
)


class UsersTurn(NamedTuple):
    """What the simulated user says next.

    `text` is None if it says no more. Its last words still get an answer.
    """

    text: str | None
    is_last: bool


def users_request(user: SimulatedUser, goal: str, steps: Sequence[Message]) -> Request:
    """The request for the user's next turn. Its model sees the roles swapped, and no tools."""
    turns = [Message("system", _TASK + goal), Message("user", "(The conversation begins.)")]
    for step in steps:
        role = _SWAPPED_ROLES.get(step.role)
        if role is None:
            continue
        texts = [step.content]
        if turns[-1].role == role:  # two turns in a row from one speaker become one
            texts.insert(0, turns.pop().content)
        text = "\n\n".join(filter(None, texts))
        turns.append(Message(role, text or "…"))
    return Request(user.model, tuple(turns), user.params)


def users_turn(reply: Reply) -> UsersTurn:
    """Read the user's turn from its model's reply."""
    ending = _ENDING.search(reply.output)
    if ending is None:
        return UsersTurn(reply.output.strip() or None, is_last=False)
    last_words = reply.output[: ending.start()].strip()
    if not any(character.isalnum() for character in last_words):
        return UsersTurn(None, is_last=True)
    return UsersTurn(last_words, is_last=True)
