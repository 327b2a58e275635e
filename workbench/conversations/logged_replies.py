"""Replies that were made elsewhere, and what is known about them."""

import math
from typing import Any

from workbench.core.case import Case
from workbench.core.reply import Reply
from workbench.util.values import Json

REPLY_FACTS: dict[str, type] = {"model": str, "latency_ms": float, "cost": float} | dict.fromkeys(
    ("input_tokens", "cached_tokens", "output_tokens", "reasoning_tokens"), int
)


def as_fact(value: Any, kind: type) -> Any:
    """The value as text or as a plain amount. None if it is no such thing."""
    if kind is str or isinstance(value, str | bool):
        return value if kind is str and isinstance(value, str) else None
    try:
        return kind(value) if 0 <= float(value) < math.inf else None
    except (TypeError, ValueError, OverflowError):
        return None


def logged_facts(case: Case) -> Json:
    """What a log says of the call that a case was made from. Empty for any other case."""
    about = case.fields.get("metadata")
    logged = about.get("logged") if isinstance(about, dict) else None
    return logged if isinstance(logged, dict) else {}


def recorded_reply(case: Case, text: str) -> Reply:
    """With its model, tokens, time and cost, where a log has them."""
    if not (logged := logged_facts(case)):
        return Reply(text)
    return Reply(text, **{key: as_fact(logged.get(key), kind) for key, kind in REPLY_FACTS.items()})
