"""Replies that were made elsewhere, and what is known about them."""

import math
from typing import Any

from workbench.core.case import Case
from workbench.core.model import Reply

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


def recorded_reply(case: Case, text: str) -> Reply:
    """A log's cases know their model, tokens, time and cost, under `metadata.logged`."""
    about = case.fields.get("metadata")
    logged = about.get("logged") if isinstance(about, dict) else None
    if not isinstance(logged, dict):
        return Reply(text)
    return Reply(text, **{key: as_fact(logged.get(key), kind) for key, kind in REPLY_FACTS.items()})
