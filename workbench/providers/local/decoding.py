"""How the embedded model picks its tokens."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import Field, NonNegativeFloat, PositiveInt

from workbench.core.options import Options


class Decoding(Options):
    """The params that the embedded model takes. It is greedy unless given a temperature."""

    max_tokens: PositiveInt = 256
    temperature: NonNegativeFloat = 0
    stop: str | list[str] = []  # noqa: RUF012
    shape: Annotated[dict[str, Any] | None, Field(alias="schema")] = None
