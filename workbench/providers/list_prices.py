"""The vendors' published prices, from the genai-prices package."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache

from workbench.core.prices import BATCH_SHARE

_TERMS = ("service_tier", "speed")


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

    if not _is_listed(vendor, model):
        return None
    counts = Usage(**{name: count for name, count in usage.items() if count})

    def price(**context: str) -> float:
        return float(
            calc_price(counts, model, provider_id=vendor, price_context=context).total_price
        )

    try:
        if not batched:
            return price(**{key: str(terms[key]) for key in _TERMS if terms.get(key)})
        batch_price = price(processing="batch")
        usual_price = price()
    except (LookupError, ValueError):
        return None
    if batch_price < usual_price:
        return batch_price
    return usual_price * BATCH_SHARE  # the model has no listed batch price


@cache
def _is_listed(vendor: str, model: str) -> bool:
    """Whether the list has a model. A search that finds nothing takes long, so it is made once."""
    from genai_prices import Usage, calc_price

    try:
        with suppress(ValueError):
            calc_price(Usage(), model, provider_id=vendor)
    except LookupError:
        return False
    return True


@cache
def context_window(vendor: str, model: str) -> int | None:
    """The most tokens that a listed model can hold, and so the most that it can write."""
    from genai_prices import Usage, calc_price

    try:
        return calc_price(Usage(), model, provider_id=vendor).model.context_window
    except (LookupError, ValueError):
        return None
