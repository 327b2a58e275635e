"""What a call costs, in dollars."""

from collections.abc import Iterable, Mapping
from functools import cache
from math import fsum

from pydantic import NonNegativeFloat

from workbench.core.options import Options

BATCH_SHARE = 0.5  # of the usual price, at both vendors
_TERMS = ("service_tier", "speed")


class Price(Options):
    """Dollars per million tokens. Cached input costs the same as other input unless stated."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached_input: NonNegativeFloat | None = None

    def cost(self, input_tokens: float, cached_tokens: float, output_tokens: float) -> float:
        """The cost of a call, where `input_tokens` includes the cached ones.

        >>> Price(input=10, cached_input=1, output=20).cost(100, 80, 10)
        0.00048
        """
        cached_rate = self.input if self.cached_input is None else self.cached_input
        cached = min(cached_tokens, input_tokens)
        fresh = input_tokens - cached
        return (fresh * self.input + cached * cached_rate + output_tokens * self.output) / 1e6


def list_price(
    vendor: str,
    model: str,
    usage: Mapping[str, int | None],
    terms: Mapping[str, object],
    batched: bool = False,
) -> float | None:
    """The vendor's published price for this usage, or None if the model is not listed.

    `terms` may name a `service_tier` or a `speed`.
    """
    from genai_prices import Usage, calc_price

    counts = Usage(**{name: count for name, count in usage.items() if count})

    def price(**context: str) -> float:
        return float(
            calc_price(counts, model, provider_id=vendor, price_context=context).total_price
        )

    try:
        if not batched:
            return price(**{key: str(terms[key]) for key in _TERMS if terms.get(key)})
        in_batch, usual = price(processing="batch"), price()
    except (LookupError, ValueError):
        return None
    return in_batch if in_batch < usual else usual * BATCH_SHARE  # which has no listed batch price


@cache
def context_window(vendor: str, model: str) -> int | None:
    """The most tokens that a listed model can hold, and so the most that it can write."""
    from genai_prices import Usage, calc_price

    try:
        return calc_price(Usage(), model, provider_id=vendor).model.context_window
    except (LookupError, ValueError):
        return None


def total_cost(costs: Iterable[float | None]) -> float | None:
    """The sum, which is unknown if any part of it is."""
    listed = list(costs)
    return None if None in listed else fsum(cost or 0 for cost in listed)


def tokens_in(texts: Iterable[str]) -> float:
    """A guess: a token is about four bytes of text, and each text takes a few more."""
    return sum(len(text.encode(errors="replace")) / 4 + 4 for text in texts)
