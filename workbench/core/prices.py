"""What a call costs, in dollars."""

from collections.abc import Iterable
from math import fsum

from pydantic import Field, NonNegativeFloat

from workbench.core.options import Options

BATCH_SHARE = 0.5  # of the usual price, at both vendors


class Price(Options):
    """What a model costs, in dollars per million tokens."""

    input: NonNegativeFloat = Field(
        description="Dollars per million input tokens.",
        examples=[2.5],
    )
    output: NonNegativeFloat = Field(
        description="Dollars per million output tokens, which include the model's thinking.",
        examples=[15],
    )
    cached_input: NonNegativeFloat | None = Field(
        default=None,
        description=(
            "Dollars per million input tokens that the provider reads from its prompt cache. By "
            "default, they cost the same as `input`."
        ),
        examples=[0.625],
    )

    def cost(self, input_tokens: float, cached_tokens: float, output_tokens: float) -> float:
        """The cost of a call, where `input_tokens` includes the cached ones.

        >>> Price(input=10, cached_input=1, output=20).cost(100, 80, 10)
        0.00048
        """
        cached_rate = self.input if self.cached_input is None else self.cached_input
        cached = min(cached_tokens, input_tokens)
        fresh = input_tokens - cached
        return (fresh * self.input + cached * cached_rate + output_tokens * self.output) / 1e6


def total_cost(costs: Iterable[float | None]) -> float | None:
    """The sum, which is unknown if any part of it is."""
    listed = list(costs)
    return None if None in listed else fsum(cost or 0 for cost in listed)


def tokens_in(texts: Iterable[str]) -> float:
    """A guess: a token is about four bytes of text, and each text takes a few more."""
    return sum(len(text.encode(errors="replace")) / 4 + 4 for text in texts)
