"""promptfoo's providers as models and params."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from workbench.core.errors import InputError, Place
from workbench.features.promptfoo.apps import app_keys
from workbench.features.promptfoo.config import DATA_SUFFIXES, Config, Lost, mapping, placed_items
from workbench.providers.anthropic import SAMPLING, takes_sampling
from workbench.suite.models import build_model
from workbench.usercode.loader import FunctionLoader
from workbench.util.values import Json

ECHO = "echo.py:echo"
_TOGETHER_URL = "https://api.together.xyz/v1"
_TOGETHER_KEY = "TOGETHER_API_KEY"
_KEYS = {"id", "label", "config", "prompts"}
# The vendors that promptfoo and a suite call by the same name.
_SAME_NAME = ("anthropic", "openrouter", "ollama", "groq", "deepseek", "mistral", "xai")
_MODES = ("chat", "completion", "messages", "responses", "embedding", "embeddings")
_OTHER_APIS = ("assistant", "realtime", "image", "moderation", "transcription")
_PARAMS = {
    "temperature",
    "max_tokens",
    "top_p",
    "top_k",
    "seed",
    "stop",
    "stop_sequences",
    "thinking",
    "frequency_penalty",
    "presence_penalty",
    "reasoning",
    "reasoning_effort",
    "response_format",
}
_NAMES_FOR_MAX_TOKENS = ("max_completion_tokens", "max_output_tokens", "num_predict")


class ImportedProvider(NamedTuple):
    """A promptfoo provider in a suite's terms: a model with params, or an app."""

    label: str
    model: Any  # a name, a model's keys, or None for an app
    params: Json
    prompts: list[str] | None  # the labels of the prompts that it is sent, or None for all
    app: Json | None = None  # a variant's keys, in place of the model


def read_providers(config: Config, raw: object, place: Place) -> Iterator[ImportedProvider]:
    """Yield the providers that can be carried over, and note the others as lost."""
    for entry, entry_place in placed_items(raw, place):
        try:
            if isinstance(entry, str) and entry.lower().endswith(DATA_SUFFIXES):
                for path in config.paths(entry, entry_place):
                    in_file = config.data(path, entry_place)
                    yield from read_providers(config, in_file, Place(str(path)))
            else:
                yield read_provider(config, entry, entry_place, as_variant=True)
        except Lost as why:
            config.lose(_name_to_report(entry), entry_place, why)


def _name_to_report(entry: object) -> str:
    """Name a provider without an address's query or password, either of which could be a key."""
    name = entry
    if isinstance(entry, dict):
        name = entry.get("id") or list(entry)[:1]
    return str(name).partition("?")[0].rpartition("@")[2]


def read_provider(
    config: Config, entry: Any, place: Place, *, as_variant: bool = False
) -> ImportedProvider:
    """Read one provider, or raise Lost if it has no counterpart. Only a variant may be an app."""
    keys = _provider_keys(entry, place)
    if "transform" in keys:
        raise Lost("its `transform` is code")
    for key in keys.keys() - _KEYS:
        config.lose(key, place.at(keys, key), "this provider key has no counterpart")
    name = str(keys.get("id"))
    label = str(keys.get("label") or name)
    prompts = keys.get("prompts")
    options = dict(mapping(keys.get("config"), place))  # a copy, since used options are popped
    if as_variant and (app := app_keys(name, options, place=place, config=config)):
        label = label.rpartition("/")[2] or "app"
        return ImportedProvider(label, model=None, params={}, prompts=prompts, app=app)
    model = _model(name, options, place=place, config=config)
    params = read_params(config, options, place.at(keys, "config"))
    if _refuses_sampling(model):
        config.warn(name, place, "this model refuses temperature, top_p and top_k")
    return ImportedProvider(label, model=model, params=params, prompts=prompts)


def _provider_keys(entry: object, place: Place) -> Json:
    """Give `{id: NAME, ...}` for a provider that may also be written NAME, or `{NAME: {...}}`."""
    if isinstance(entry, str):
        return {"id": entry}
    keys = mapping(entry, place)
    if "id" in keys or len(keys) != 1:
        return keys
    [(name, inner)] = keys.items()
    inner = mapping(inner, place)
    return {"label": inner.get("id"), **inner, "id": name}


def read_params(config: Config, options: Json, place: Place) -> Json:
    """Give the params in the `config` of a provider or a prompt, and note the rest as lost."""
    params = {}
    for key, value in options.items():
        is_json_schema = isinstance(value, dict) and value.get("type") == "json_schema"
        if key in _NAMES_FOR_MAX_TOKENS:
            params["max_tokens"] = value
        elif key == "response_format" and is_json_schema:
            params["schema"] = value.get("json_schema", value).get("schema", {})
            config.warn(key, place, "assertions see this output as JSON text, not as an object")
        elif key in _PARAMS and not str(value).startswith("file://"):
            params[key] = value
        elif key == "apiKey":
            config.lose(key, place, "keys are never copied; use api_key_env")
        else:
            config.lose(key, place, "it has no counterpart")
    return params


def params_with_defaults(provider: ImportedProvider, prompt_params: Json) -> Json:
    """Give the params that promptfoo would send."""
    model = provider.model
    if model in (ECHO, None):
        return {}
    params = provider.params | prompt_params
    is_at_together = isinstance(model, dict) and model.get("base_url") == _TOGETHER_URL
    if _model_id(model).startswith(("openai", "anthropic")) and not is_at_together:
        params = {"max_tokens": 1024, "temperature": 0} | params
        if _model_id(model).startswith("openai-chat:") and not params["temperature"]:
            del params["temperature"]
    if _refuses_sampling(model):
        return {key: value for key, value in params.items() if key not in SAMPLING}
    return params


def _model_id(model: str | Json) -> str:
    if isinstance(model, str):
        return model
    return str(model["id"])


def _refuses_sampling(model: str | Json) -> bool:
    provider, _, name = _model_id(model).partition(":")
    return provider == "anthropic" and not takes_sampling(name)


def _model(provider_id: str, options: Json, *, place: Place, config: Config) -> str | Json:
    """Give the model for `vendor:name` or `vendor:mode:name`, and pop the options that it uses."""
    if provider_id == "echo":
        return ECHO
    vendor, _, name = provider_id.partition(":")
    mode, _, after_mode = name.partition(":")
    if mode in _MODES:
        name = after_mode
    if vendor not in ("openai", "togetherai", *_SAME_NAME) or mode in _OTHER_APIS or not name:
        raise Lost("this provider has no counterpart; a Python function can stand in for it")
    if mode == "completion" or (vendor == "ollama" and mode != "chat"):
        config.warn(provider_id, place, "it is called as a chat, not as a bare completion")

    url = None
    key_variable = None
    if vendor == "togetherai":
        url = _TOGETHER_URL
        key_variable = _TOGETHER_KEY
    if "apiHost" in options:
        url = f"https://{options.pop('apiHost')}/v1"
    url = options.pop("apiBaseUrl", url)
    key_variable = options.pop("apiKeyEnvar", key_variable)
    if url and not key_variable and vendor != "ollama":
        config.warn(
            provider_id, place, "no API key is sent to its address unless you add `api_key_env`"
        )

    model_id = f"{_api_of(vendor, mode)}:{name}"
    model = {"id": model_id, "base_url": url, "api_key_env": key_variable}
    try:
        build_model(model, Place(), FunctionLoader(config.folder))
    except InputError as error:
        raise Lost(error) from None
    if url or key_variable:
        return {key: value for key, value in model.items() if value}
    return model_id


def _api_of(vendor: str, mode: str) -> str:
    if vendor in _SAME_NAME:
        return vendor
    if mode == "responses":
        return "openai"
    return "openai-chat"
