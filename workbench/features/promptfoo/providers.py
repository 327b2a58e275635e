"""promptfoo's providers as models and params."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from workbench.core.errors import InputError, Place
from workbench.features.promptfoo.apps import app_keys
from workbench.features.promptfoo.config import DATA_SUFFIXES, Config, Lost, each, mapping
from workbench.providers.anthropic import SAMPLING, takes_sampling
from workbench.suite.models import build_model
from workbench.usercode.loader import FunctionLoader
from workbench.util.values import Json

ECHO = "echo.py:echo"
_TOGETHER = ("https://api.together.xyz/v1", "TOGETHER_API_KEY")
_SAME_NAME = ("anthropic", "openrouter", "ollama", "groq", "deepseek", "mistral", "xai")
_MODES = ("chat", "completion", "messages", "responses", "embedding", "embeddings")
_OTHER_APIS = ("assistant", "realtime", "image", "moderation", "transcription")
_PARAMS = {
    *("temperature", "max_tokens", "top_p", "top_k", "seed", "stop", "stop_sequences", "thinking"),
    *("frequency_penalty", "presence_penalty", "reasoning", "reasoning_effort", "response_format"),
}
_LIMITS = ("max_completion_tokens", "max_output_tokens", "num_predict")


class ImportedProvider(NamedTuple):
    label: str
    model: Any
    params: Json
    prompts: list[str] | None
    app: Json | None = None  # a variant's keys, in place of the model


def read_providers(config: Config, raw: object, place: Place) -> Iterator[ImportedProvider]:
    for entry, where in each(raw, place):
        name = (entry.get("id") or [*entry][:1]) if isinstance(entry, dict) else entry
        try:
            if isinstance(entry, str) and entry.lower().endswith(DATA_SUFFIXES):
                for path in config.paths(entry, where):
                    yield from read_providers(config, config.data(path, where), Place(str(path)))
            else:
                yield read_provider(config, entry, where, as_variant=True)
        except Lost as why:
            config.lose(str(name).partition("?")[0].rpartition("@")[2], where, why)


def read_provider(
    config: Config, entry: Any, place: Place, as_variant: bool = False
) -> ImportedProvider:
    """Raises Lost if it has no counterpart."""
    entry = {"id": entry} if isinstance(entry, str) else mapping(entry, place)
    if "id" not in entry and len(entry) == 1:
        [(name, keys)] = entry.items()
        entry = {"label": mapping(keys, place).get("id"), **mapping(keys, place), "id": name}
    if "transform" in entry:
        raise Lost("its `transform` is code")
    for key in entry.keys() - {"id", "label", "config", "prompts"}:
        config.lose(key, place.at(entry, key), "this provider key has no counterpart")
    options = dict(mapping(entry.get("config"), place))
    if as_variant and (app := app_keys(str(entry.get("id")), options, place, config)):
        label = str(entry.get("label") or entry["id"]).rpartition("/")[2] or "app"
        return ImportedProvider(label, None, {}, entry.get("prompts"), app)
    model = _model(str(entry.get("id")), options, place, config)
    params = read_params(config, options, place.at(entry, "config"))
    if _refuses_sampling(model):
        config.warn(str(entry["id"]), place, "this model refuses temperature, top_p and top_k")
    return ImportedProvider(
        str(entry.get("label") or entry["id"]), model, params, entry.get("prompts")
    )


def read_params(config: Config, options: Json, place: Place) -> Json:
    params = {}
    for key, value in options.items():
        if key in _LIMITS:
            params["max_tokens"] = value
        elif (
            key == "response_format"
            and isinstance(value, dict)
            and value.get("type") == "json_schema"
        ):
            params["schema"] = value.get("json_schema", value).get("schema", {})
            config.warn(key, place, "assertions see this output as JSON text, not as an object")
        elif key in _PARAMS and not str(value).startswith("file://"):
            params[key] = value
        else:
            why = (
                "keys are never copied; use api_key_env"
                if key == "apiKey"
                else "it has no counterpart"
            )
            config.lose(key, place, why)
    return params


def with_defaults(target: ImportedProvider, params: Json) -> Json:
    """The params that promptfoo would send."""
    if target.model in (ECHO, None):
        return {}
    name = target.model if isinstance(target.model, str) else target.model["id"]
    at_together = target.model != name and target.model.get("base_url") == _TOGETHER[0]
    is_vendor = name.startswith(("openai", "anthropic")) and not at_together
    params = ({"max_tokens": 1024, "temperature": 0} if is_vendor else {}) | target.params | params
    if is_vendor and name.startswith("openai-chat:") and not params["temperature"]:
        del params["temperature"]
    if _refuses_sampling(target.model):
        return {key: value for key, value in params.items() if key not in SAMPLING}
    return params


def _refuses_sampling(model: Any) -> bool:
    provider, _, name = (model if isinstance(model, str) else model["id"]).partition(":")
    return provider == "anthropic" and not takes_sampling(name)


def _model(name: str, options: Json, place: Place, config: Config) -> Any:
    if name == "echo":
        return ECHO
    vendor, _, rest = name.partition(":")
    mode, _, after = rest.partition(":")
    rest = after if mode in _MODES else rest
    if vendor not in ("openai", "togetherai", *_SAME_NAME) or mode in _OTHER_APIS or not rest:
        raise Lost("this provider has no counterpart; a Python function can stand in for it")
    if mode == "completion" or (vendor == "ollama" and mode != "chat"):
        config.warn(name, place, "it is called as a chat, not as a bare completion")
    api = "openai" if mode == "responses" else "openai-chat"
    api = vendor if vendor in _SAME_NAME else api
    url, key = _TOGETHER if vendor == "togetherai" else (None, None)
    url = options.pop(
        "apiBaseUrl", f"https://{options.pop('apiHost')}/v1" if "apiHost" in options else url
    )
    key = options.pop("apiKeyEnvar", key)
    if url and not key and vendor != "ollama":
        config.warn(name, place, "its address gets no key unless you add api_key_env")
    model = {"id": f"{api}:{rest}", "base_url": url, "api_key_env": key}
    try:
        build_model(model, Place(), FunctionLoader(config.folder))
    except InputError as error:
        raise Lost(error) from None
    return {k: v for k, v in model.items() if v} if url or key else model["id"]
