"""The keys that say what happens to an app's own model calls: `capture`, `override` and `price`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from difflib import get_close_matches

from workbench.core.app import App
from workbench.core.captured import Override
from workbench.core.errors import Place, suggest
from workbench.core.prices import Price
from workbench.suite.variant_keys import VariantKeys
from workbench.util.values import as_data, as_text, quote

PlaceOf = Callable[[str], Place]  # gives the place of one of the variant's keys

_REPLACING = ("replace", "replace_in_user")
_WELL_KNOWN = (
    *(*_REPLACING, "model", "models", "temperature", "top_p", "top_k", "top_a", "seed", "stop"),
    *("max_tokens", "min_tokens", "max_new_tokens", "max_output_tokens", "max_completion_tokens"),
    *("reasoning", "reasoning_effort", "reasoning_format", "tools", "tool_choice"),
)
_PROMPT_KEYS = ("messages", "input", "system", "instructions", "user")
_OUR_PREFIXES = ("openai", "openai-chat", "anthropic")


def with_capture(app: App, keys: VariantKeys, place_of: PlaceOf) -> App:
    """Give the app its `capture` and its `price`, and check that its keys go together."""
    captures = not app.http and keys.capture is not False
    given = [key for key in ("override", "price") if getattr(keys, key)]
    if app.http and keys.capture:
        given.insert(0, "capture")
    if given and not captures:
        app_kind = "an HTTP app" if app.http else "an app with `capture: false`"
        raise place_of(given[0]).error(
            f"the model calls of {app_kind} are not captured, so this has no effect. Remove it."
        )
    price = None if keys.price is None else Price.parse(keys.price, place_of("price"))
    return replace(app, captures=captures, price=price)


def read_override(raw: Mapping[str, object] | None, place: Place) -> Override:
    keys = dict(raw or {})
    for key, value in keys.items():
        if key in _REPLACING:
            keys[key] = _replacements(value, place)
        elif key == "model":
            keys[key] = _model_name(value, place)
        else:
            _check_param(key, place)
            keys[key] = as_data(value)
    return Override.from_spec(keys)


def _check_param(key: str, place: Place) -> None:
    if key in _PROMPT_KEYS:
        raise place.error(
            f"`override` cannot set `{key}`, which your app's code writes. "
            "To change some of its text, write replace: {OLD: NEW}."
        )
    if key == "stream":
        raise place.error(
            "`override` cannot set `stream`, since your app's code depends on it. Remove it."
        )
    if key == "params":
        raise place.error("write each param directly under `override`, as in {temperature: 0}.")
    # Services have keys of their own, so only a near miss of a well-known one is refused.
    if key not in _WELL_KNOWN and get_close_matches(key, _WELL_KNOWN, cutoff=0.8):
        raise place.error(f"unknown key {key!r}. {suggest(key, _WELL_KNOWN)}")


def _model_name(raw: object, place: Place) -> str:
    """Read a model's name. The request keeps its API, so a provider's prefix says nothing."""
    if not (isinstance(raw, str) and raw.strip()):
        raise place.error(f"`model` must be a model's name, such as gpt-5-mini, not {quote(raw)}.")
    prefix, _, name = raw.partition(":")
    return name if name and prefix in _OUR_PREFIXES else str(raw)


def _replacements(raw: object, place: Place) -> dict[str, str]:
    if not isinstance(raw, Mapping):
        raise place.error(
            f'write pairs, as in replace: {{"Be brief.": "Be exact."}}, not {quote(raw)}.'
        )
    for old, new in raw.items():
        if not as_text(old):
            raise place.error("the text to replace is empty. Give some of the prompt's text.")
        if isinstance(new, Mapping | list):
            raise place.error(f"the new text for {quote(old)} is not text. Put it in quotes.")
    return {as_text(old): as_text(new) for old, new in raw.items()}
