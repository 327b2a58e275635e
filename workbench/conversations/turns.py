"""A conversation that a case holds in one of its fields."""

from collections.abc import Mapping
from typing import Any

from workbench.core.errors import InputError, suggest
from workbench.core.messages import Message
from workbench.util.values import as_text, data_in, fold, is_blank, quote

ROLES = {  # what each name for a role means
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "gpt": "assistant",
    "bot": "assistant",
    "model": "assistant",
}
ROLE_KEYS = ("role", "from", "type")
TEXT_KEYS = ("content", "value", "text")


def is_conversation(value: object) -> bool:
    """Tell whether a value is a list of turns, even if one of them cannot be sent."""
    turns = data_in(value)
    if not isinstance(turns, list):
        return False
    return any(isinstance(turn, Mapping) and role_of(turn) in ROLES for turn in turns[:3])


def role_of(turn: Mapping[str, object]) -> str:
    """Give the folded name that a turn has for its role, or an empty text."""
    return fold(as_text(first_of(turn, ROLE_KEYS)))


def turns_in(value: object) -> list[Message]:
    """Read a list of turns, or its JSON in a table's cell. Raises InputError for anything else.

    >>> turns_in([{"from": "human", "value": "Hi"}, {"assistant": "Hello"}])
    [Message(role='user', content='Hi'), Message(role='assistant', content='Hello')]
    """
    if is_blank(value):
        return []
    turns = data_in(value)
    if not isinstance(turns, list):
        raise InputError(f"{quote(value)} is not a list of turns. Write [{{role, content}}, ...].")
    messages = []
    for number, turn in enumerate(turns, 1):
        messages.extend(plain_turn(turn, number))
    return messages


def plain_turn(turn: object, number: int) -> list[Message]:
    """Read a turn that holds only text. `{user: ..., assistant: ...}` gives two messages."""
    if isinstance(turn, list) and len(turn) == 2 and fold(as_text(turn[0])) in ROLES:
        turn = {"role": turn[0], "content": turn[1]}
    if not isinstance(turn, Mapping) or not turn:
        raise InputError(f"turn {number} is {quote(turn)}. Write it as {{role, content}}.")
    role = first_of(turn, ROLE_KEYS)
    pairs = list(turn.items())  # with no key for its role, its keys are the roles
    if role is not None:
        pairs = [(role, first_of(turn, TEXT_KEYS))]
    if turn.get("tool_calls") or turn.get("function_call") or role in ("tool", "function"):
        raise InputError(f"turn {number} is part of a tool call, and only text can be sent.")
    for name, _ in pairs:
        if fold(as_text(name)) not in ROLES:
            hint = suggest(name, dict.fromkeys(ROLES.values()))
            raise InputError(f"turn {number} has the unknown role {quote(name)}. {hint}")
    return [Message(ROLES[fold(name)], _text(content, number)) for name, content in pairs]


def _text(content: object, number: int) -> str:
    if content is None:
        raise InputError(f"turn {number} has no `content`. Add it.")
    if not isinstance(content, list):
        return as_text(content)
    texts = []
    for part in content:
        text = part.get("text") if isinstance(part, Mapping) else part
        if text is None:
            raise InputError(f"turn {number} holds an image or a file, and only text can be sent.")
        texts.append(as_text(text))
    return "".join(texts)


def first_of(turn: Mapping[str, object], keys: tuple[str, ...]) -> Any:
    """Give the value of the first of these keys that is set, whatever its letter case."""
    folded = {fold(key): value for key, value in turn.items()}
    for key in keys:
        if folded.get(key) is not None:
            return folded[key]
    return None
