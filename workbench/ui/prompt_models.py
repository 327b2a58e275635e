"""The model picker: the suite's models, the vendors' with list prices, and a server's keys."""

import re
from datetime import UTC, datetime
from functools import cache
from typing import Any

from workbench.core.model import Model
from workbench.live.field_data import changing, data_in
from workbench.live.schema_form import put
from workbench.live.session import Session
from workbench.live.variant_form import model_text
from workbench.live.variants import set_field
from workbench.providers import provider_for
from workbench.providers.vendors import VENDORS
from workbench.util.formatting import dollars
from workbench.util.values import Json, as_text

# Each provider's id in genai-prices. OpenRouter resells the others' models, so it comes last.
_PRICE_LISTS = {"openai": "openai", "anthropic": "anthropic"} | {
    name: vendor.price_list
    for name, vendor in sorted(VENDORS.items(), key=lambda item: item[0] == "openrouter")
    if vendor.price_list
}
_NOT_FOR_CHAT = re.compile(
    r"\b(ft|embed\w*|audio|realtime|tts|image|transcribe|live|ada|babbage|curie|davinci)\b"
)
_VERSION = re.compile(r"(?<!\d)(\d)(?![\dbx])(?:[.-](\d)(?![\db]))?")  # as in 4.1 or 4-1, not 8b
_QUOTED_TOKENS = 1000  # few enough for a price list's lowest tier


def model_form(text: str) -> Json | None:
    """Give what the picker shows of a model, or None if its text cannot be read."""
    keys = data_in("model", text)
    if keys is None:
        return None
    return {key: as_text(keys.get(key, "")) for key in ("id", "base_url", "api_key_env")}


def suite_models(session: Session) -> list[Json]:
    state = session.editing
    variants = [*state.saved.variants.values(), *state.suite.variants.values()]
    models = [variant.model for variant in variants]
    if state.suite.judge:
        models.append(state.suite.judge.model)
    by_text = {model_text(model): model for model in models if model and not model.function}
    return [
        {"id": str(model), "text": text, "server": model.base_url or "", "price": _quote(model)}
        for text, model in by_text.items()
    ]


def _quote(model: Model) -> str:
    provider = provider_for(model)
    read = provider.quote(_QUOTED_TOKENS, 0)
    written = provider.quote(0, _QUOTED_TOKENS)
    if read is None or written is None:
        return ""
    return _prices(read * 1e6 / _QUOTED_TOKENS, written * 1e6 / _QUOTED_TOKENS)


def _prices(read: float, written: float) -> str:
    return f"{dollars(read)} in · {dollars(written)} out" if read or written else "free"


def known_models(session: Session) -> list[Json]:
    return _listed_models()


@cache
def _listed_models() -> list[Json]:
    from genai_prices.data_snapshot import get_snapshot

    price_lists = {each.id: each.models for each in get_snapshot().providers}
    now = datetime.now(UTC)
    found = []
    for provider, list_id in _PRICE_LISTS.items():
        models = sorted(price_lists.get(list_id, ()), key=lambda model: _newest_first(model.id))
        for model in models:
            prices = model.get_prices(now)
            is_priced = prices.input_mtok and prices.output_mtok
            if is_priced and not model.deprecated and not _NOT_FOR_CHAT.search(model.id):
                price = _prices(_lowest_tier(prices.input_mtok), _lowest_tier(prices.output_mtok))
                found.append({"id": f"{provider}:{model.id}", "price": price})
    return found


def _newest_first(model_id: str) -> float:
    version = _VERSION.search(model_id)
    return -float(f"{version[1]}.{version[2] or 0}") if version else 0


def _lowest_tier(price: Any) -> float:
    return float(getattr(price, "base", price))


def choose_id(session: Session, name: str, model_id: str) -> None:
    """Take another model. The server's keys stay only with the same provider, and no price does."""
    with changing(session, name, "model") as keys:
        old_id = as_text(keys.get("id", ""))
        if old_id.partition(":")[0] != model_id.partition(":")[0]:
            keys.clear()
        elif old_id != model_id:
            keys.pop("price", None)
        keys["id"] = model_id


def choose_suite_model(session: Session, name: str, text: str) -> None:
    set_field(session, name, "model", text, box="")


def type_server_key(session: Session, name: str, key: str, value: str) -> None:
    with changing(session, name, "model", box=key) as keys:
        put(keys, key, value.strip())


VIEWS = {"prompt.suite_models": suite_models, "prompt.known_models": known_models}
ACTIONS = {
    "prompt.model": choose_id,
    "prompt.suite_model": choose_suite_model,
    "prompt.server": type_server_key,
}
