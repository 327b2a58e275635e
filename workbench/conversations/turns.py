"""A conversation that a case holds in one of its fields."""

from collections.abc import Mapping, Sequence

from workbench.conversations.recorded_turns import TurnReader
from workbench.conversations.roles import ROLES, role_of, unwrapped
from workbench.conversations.tool_rounds import paired
from workbench.core.messages import Message
from workbench.util.values import Json, data_in, is_blank


def is_conversation(value: object) -> bool:
    """Tell whether a value is a list of turns, even if one of them cannot be sent."""
    turns = data_in(value)
    if not isinstance(turns, list):
        return False
    return any(
        isinstance(turn, Mapping) and role_of(unwrapped(turn)) in ROLES for turn in turns[:3]
    )


def turns_in(value: object) -> list[Message]:
    """Read a list of turns, or its JSON in a table's cell, so that any API takes them.

    Raises InputError for anything else.

    >>> turns_in([{"from": "human", "value": "Hi"}, {"assistant": "Hello"}])
    [Message(role='user', content='Hi'), Message(role='assistant', content='Hello')]
    """
    if is_blank(value):
        return []
    return paired(TurnReader(to_send=True).read(value), drop_unpaired=False)


def user_has_said(text: str, turns: Sequence[Message]) -> bool:
    return any(text.strip() in turn.content for turn in turns if turn.role == "user")


def as_written(turn: Message) -> Json:
    """Give a turn as a case holds it. Arguments stay data, so that they can be read and masked."""
    keys: Json = turn.role_and_content()
    if turn.tool_calls:
        keys["tool_calls"] = [
            {"id": call.id, "name": call.name, "arguments": call.arguments}
            for call in turn.tool_calls
        ]
    if turn.answers is not None:
        keys["tool_call_id"] = turn.answers.id
    if turn.failed:
        keys["is_error"] = True
    return keys
