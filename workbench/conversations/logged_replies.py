"""Replies that were made elsewhere, and what is known about them."""

import math
from contextlib import suppress
from typing import Any

from workbench.core.case import Case
from workbench.core.reply import Reply
from workbench.util.values import Json

REPLY_FACTS: dict[str, type] = {
    "model": str,
    "latency_ms": float,
    "cost": float,
    "input_tokens": int,
    "cached_tokens": int,
    "output_tokens": int,
    "reasoning_tokens": int,
}


def as_fact(value: Any, kind: type) -> Any:
    """Give the value as text, or as a finite amount from 0 up. Give None if it is no such thing."""
    if kind is str:
        return value if isinstance(value, str) else None
    if isinstance(value, str | bool):
        return None
    with suppress(TypeError, ValueError, OverflowError):
        if 0 <= float(value) < math.inf:
            return kind(value)
    return None


def logged_facts(case: Case) -> Json:
    """Give what a log says of the call that a case was made from. It is empty for other cases."""
    metadata = case.fields.get("metadata")
    if not isinstance(metadata, dict):
        return {}
    logged = metadata.get("logged")
    if not isinstance(logged, dict):
        return {}
    return logged


def recorded_reply(case: Case, text: str) -> Reply:
    """Make a reply of a recorded text, with its model, tokens, time and cost if a log has them."""
    logged = logged_facts(case)
    if not logged:
        return Reply(text)
    facts = {key: as_fact(logged.get(key), kind) for key, kind in REPLY_FACTS.items()}
    return Reply(text, **facts)
