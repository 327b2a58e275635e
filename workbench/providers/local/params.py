"""The params of the embedded model."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveInt

from workbench.core.options import Options
from workbench.util.values import Json


class DecodingParams(Options):
    """The params that the embedded model takes. It is greedy unless given a temperature."""

    max_tokens: PositiveInt = 256
    temperature: NonNegativeFloat = 0
    stop: str | list[str] = []  # noqa: RUF012
    shape: Annotated[Json | None, Field(alias="schema")] = None
    tools: list[Json] = []  # noqa: RUF012
