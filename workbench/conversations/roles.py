"""Who speaks in a turn, and the keys under which a turn may say so."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from workbench.util.values import as_text, fold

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
TOOL_ROLES = ("tool", "function")
ROLE_KEYS = ("role", "from", "type")
TEXT_KEYS = ("content", "value", "text")

_folded = lru_cache(maxsize=256)(fold)


def role_of(turn: Mapping[str, object]) -> str:
    """Give the folded name that a turn has for its role, or an empty text."""
    return _folded(as_text(first_of(turn, ROLE_KEYS)))


def first_of(turn: Mapping[str, object], keys: tuple[str, ...]) -> Any:
    """Give the value of the first of these keys that is set, whatever its letter case."""
    for key in _spellings(tuple(turn), keys):
        if turn[key] is not None:
            return turn[key]
    return None


@lru_cache(maxsize=4096)
def _spellings(present: tuple[str, ...], keys: tuple[str, ...]) -> tuple[str, ...]:
    """Give those of `keys` that are present, as they are spelled there."""
    by_folded = {fold(str(key)): key for key in present}
    return tuple(by_folded[key] for key in keys if key in by_folded)


def unwrapped(turn: Mapping[str, Any]) -> Mapping[str, Any]:
    """Give the keys of a message that LangChain has serialized. Any other turn stays as it is."""
    if "lc" in turn and isinstance(turn.get("kwargs"), Mapping) and turn.get("id"):
        return {**turn["kwargs"], "type": _role_of_class(as_text(turn["id"][-1]))}
    kind = turn.get("type")
    if not isinstance(kind, str):
        return turn
    if len(turn) == 2 and isinstance(turn.get("data"), Mapping) and "content" in turn["data"]:
        return {**turn["data"], "type": _role_of_class(kind)}
    if kind.endswith(("Message", "MessageChunk")):
        return {**turn, "type": _role_of_class(kind)}
    return turn


def _role_of_class(name: str) -> str:
    return name.removesuffix("Chunk").removesuffix("Message").lower()
