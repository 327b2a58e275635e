"""A model that plays the user."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from workbench.core.app import SimulatedUser
from workbench.core.messages import Message
from workbench.core.model import Request
from workbench.core.reply import Reply

_END = "###STOP###"
_ENDING = re.compile(
    r"#{2,} ?(STOP|END|DONE) ?#{2,}|[\[<](STOP|END|DONE)[\]>]|\A\W*(STOP|END|DONE)\W*\Z"
)
_TASK = (
    "You play a user who is talking to an assistant. Write only the user's next message, briefly, "
    "and never the assistant's part. Give details when they are asked for, and invent none. "
    f"Once your goal is reached, or plainly cannot be, write only {_END}\n\nYour goal:\n"
)


class UsersTurn(NamedTuple):
    """`text` is None if it says no more. Its last words still get an answer."""

    text: str | None
    is_last: bool


def users_request(user: SimulatedUser, goal: str, steps: Sequence[Message]) -> Request:
    """It sees the talk from the other side, and nothing of the tools."""
    turns = [Message("system", _TASK + goal), Message("user", "(The conversation begins.)")]
    for step in steps:
        if step.role in ("user", "assistant"):
            role = "assistant" if step.role == "user" else "user"
            before = [turns.pop().content] if turns[-1].role == role else []
            turns.append(Message(role, "\n\n".join(filter(None, [*before, step.content])) or "…"))
    return Request(user.model, tuple(turns), user.params)


def users_turn(reply: Reply) -> UsersTurn:
    if (ending := _ENDING.search(reply.output)) is None:
        return UsersTurn(reply.output.strip() or None, is_last=False)
    before = reply.output[: ending.start()].strip()
    return UsersTurn(before if any(map(str.isalnum, before)) else None, is_last=True)
