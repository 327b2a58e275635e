"""A model from the ways in which a suite may name one."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import SplitResult, urlsplit

from pydantic import Field, PositiveFloat

from workbench.backends.keys import variables_in
from workbench.core.errors import InputError, Place, suggest
from workbench.core.model import Limits, Model
from workbench.core.options import Options
from workbench.core.prices import Price
from workbench.core.variant import Syntax, Variant, apps_of
from workbench.graders import build_graders
from workbench.graders.base import Context
from workbench.graders.judging import Judge
from workbench.providers import PROVIDERS, provider_for
from workbench.suite.option_files import read_option
from workbench.suite.schema_classes import with_json_schemas
from workbench.usercode.calling import function_name, params_taken
from workbench.usercode.loader import REFERENCE, FunctionLoader
from workbench.util.values import Json, Plain, as_data, quote

NO_JUDGE = "there is no judge. Give the suite one, such as `judge: openai:gpt-5.6-sol`."

_PROVIDER_BY_PREFIX = {  # by how people begin to name their models
    "grok": "xai",
    "google": "gemini",
    "gemini": "gemini",
    "qwen": "dashscope",
    "claude": "anthropic",
    "gpt": "openai",
}
_NAMELESS_PROVIDERS = ("python", "local")  # they are not written as provider:NAME
_VARIABLE_NAME = re.compile(r"[A-Za-z_]\w{0,59}")
# $NAME with no braces. A `$` inside a word, or before more than a name's length, is part of a
# typed key.
_BARE_VARIABLE = re.compile(r"(?<!\w)\$([A-Za-z_]\w{0,39})\b")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)  # a "token" of HTTP


class ModelKeys(Options):
    """A model with its address, key, price or rate limits.

    Wherever a suite names a model, you can write these keys in place of the plain name.
    """

    id: Any = Field(
        description=(
            "Which model to call: `provider:NAME`, `local` for the embedded model, or "
            "`file.py:function` for your own Python function."
        ),
        examples=["openai-chat:my-model"],
    )
    base_url: str | None = Field(
        default=None,
        description=(
            "The address of the server, if it is not the provider's own. An OpenAI-compatible "
            "address usually ends in `/v1`, and an Anthropic one does not."
        ),
        examples=["http://127.0.0.1:8080/v1"],
    )
    api_key_env: str | None = Field(
        default=None,
        description=(
            "The name of the environment variable that holds the API key. Without it, the "
            "provider's own service gets the usual key, and any other `base_url` gets none."
        ),
        examples=["MY_KEY"],
    )
    headers: dict[str, str] | None = Field(
        default=None,
        description=(
            "HTTP headers to send with each call. `${NAME}` in a value is read from the shell or "
            "from a `.env` file."
        ),
        examples=[{"X-Team": "search", "X-Gateway-Key": "${GATEWAY_KEY}"}],
    )
    price: object = Field(
        default=None,
        description=(
            "What the model costs, in dollars per million tokens. By default, the vendor's list "
            "price is used if it is known."
        ),
        examples=[{"input": 2.5, "cached_input": 0.625, "output": 15}],
    )
    requests_per_minute: PositiveFloat | None = Field(
        default=None,
        description="Your rate limit in requests. Calls are spaced out to stay under it.",
        examples=[500],
    )
    tokens_per_minute: PositiveFloat | None = Field(
        default=None,
        description=(
            "Your rate limit in tokens, counting both input and output. Calls are spaced out to "
            "stay under it."
        ),
        examples=[200000],
    )


def build_model(raw: object, place: Place, functions: FunctionLoader) -> Model:
    """Read `provider:name`, `local`, a function, `file.py:function`, or a mapping with an `id`."""
    if isinstance(raw, Model):
        return raw
    if not isinstance(raw, Mapping):
        raw = {"id": raw}
    keys = ModelKeys.parse(raw, place)
    price = None
    if keys.price is not None:
        price = Price.parse(keys.price, place.at(raw, "price"))
    function = _function_named(keys.id, place, functions)
    if function:
        provider = "python"
        name = function_name(function)
    else:
        provider, name = split_model_id(keys.id, place)
    if not PROVIDERS[provider].remote and (keys.base_url or keys.api_key_env or keys.headers):
        raise place.error(
            f"a {provider} model takes no `base_url`, `api_key_env` or `headers`. Remove it."
        )
    if keys.base_url is not None:
        _check_base_url(keys.base_url, place.at(raw, "base_url"))
    if keys.api_key_env is not None and not _VARIABLE_NAME.fullmatch(keys.api_key_env):
        raise place.at(raw, "api_key_env").error(
            "this takes the name of an environment variable, such as MY_KEY, and never the key."
        )
    headers = keys.headers or {}
    check_headers(headers, place.at(raw, "headers"))
    return Model(
        provider,
        name,
        base_url=keys.base_url,
        api_key_env=keys.api_key_env,
        price=price,
        function=function,
        place=place,
        limits=Limits(keys.requests_per_minute, keys.tokens_per_minute),
        headers=tuple(sorted((key.lower(), value.strip()) for key, value in headers.items())),
        secrets=variables_in(headers.values()),
        folder=functions.home,
    )


def _function_named(
    model_id: object, place: Place, functions: FunctionLoader
) -> Callable[..., Any] | None:
    """Give the Python function that a model's id is or names, if any."""
    if isinstance(model_id, str) and REFERENCE.fullmatch(model_id):
        try:
            return functions.load(model_id.removeprefix("python:"))
        except InputError as error:
            raise place.error(str(error)) from error.__cause__
    if callable(model_id):
        return model_id
    return None


def check_headers(headers: Mapping[str, str], place: Place) -> None:
    """Raise InputError for a variable without braces, or a name that no header can have."""
    if variable := _BARE_VARIABLE.search(" ".join(headers.values())):
        raise place.error(f"write {variable[0]} with braces: ${{{variable[1]}}}.")
    for name in headers:
        if not _HEADER_NAME.fullmatch(name):
            raise place.error("a header's name has no spaces or colons. Write {X-Team: search}.")


def split_model_id(model_id: object, place: Place) -> tuple[str, str]:
    """Give the provider and the name in `provider:name`. `local` has an empty name."""
    provider, _, name = str(model_id).partition(":")
    provider = provider.strip().lower()
    name = name.strip()
    if provider == "local" and not name:
        return provider, name
    takes_a_name = provider in PROVIDERS and provider not in _NAMELESS_PROVIDERS
    if takes_a_name and name and PROVIDERS[provider].chats:
        return provider, name
    forms = ", ".join(f"{known}:NAME" for known in _chat_providers())
    hint = _model_hint(provider, name)
    raise place.error(
        f"{quote(model_id)} is not a model. Write {forms}, local, "
        f"or file.py:function. {hint}".strip()
    )


def _chat_providers() -> list[str]:
    return [
        provider
        for provider in PROVIDERS
        if provider not in _NAMELESS_PROVIDERS and not provider.endswith("-embeddings")
    ]


def _model_hint(provider: str, name: str) -> str:
    """Guess what a wrong id meant. If it had no colon, all of it is in `provider`."""
    for prefix, likely_provider in _PROVIDER_BY_PREFIX.items():
        if provider.startswith(prefix):
            likely_name = name or provider.rpartition("/")[2]
            return f"Did you mean {likely_provider}:{likely_name}?"
    if name and provider != "local":
        return suggest(provider, _chat_providers())
    return ""


def split_http_url(url: str) -> SplitResult | None:
    """Give the parts of an http or https address, or None if it is not a usable one."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts
    except ValueError:  # also from reading a port that is no number
        return None
    return None


def _check_base_url(url: str, place: Place) -> None:
    parts = split_http_url(url)
    if parts is None:
        raise place.error("this is not an address. Write it like http://127.0.0.1:8080/v1.")
    if parts.username or parts.password or parts.query:
        raise place.error(
            "an address with a password or a query could put a key into reports. "
            "Remove that part, and name the key's variable in `api_key_env`."
        )


def build_judge(raw: object, place: Place, functions: FunctionLoader) -> Judge:
    """Read a judge. It is written as a model, whose mapping form may also have `params`."""
    if isinstance(raw, Judge):
        return raw
    params: Any = {}
    if isinstance(raw, Mapping) and "params" in raw:
        params = as_data(raw["params"])
        raw = {key: value for key, value in raw.items() if key != "params"}
    model = build_model(raw, place, functions)
    if not isinstance(params, dict):
        raise place.error("`params` takes pairs, such as {max_tokens: 500}.")
    params = with_json_schemas(params, model, place=place, functions=functions)
    set_params = {name: value for name, value in params.items() if value is not None}
    try:
        provider_for(model).check_params(set_params)
    except InputError as error:
        raise place.error(str(error)) from None
    return Judge(model, params)


def params_as_data(pairs: Mapping[str, object] | None) -> Json:
    """Give a model's params with their numbers and booleans read as such."""
    params = dict(as_data(pairs or {}))
    for name in ("max_tokens", "temperature", "top_p"):  # numbers even if they were put in quotes
        if isinstance(params.get(name), str):
            params[name] = as_data(Plain(params[name]))
    return params


def params_not_taken(model: Model, params: Mapping[str, object]) -> list[str]:
    """List the params that a model has no parameter for, if it is a Python function."""
    if not model.function:
        return []
    taken = params_taken(model.function, params)
    return [name for name, value in params.items() if name not in taken and value is not None]


def grader_context(functions: FunctionLoader, syntax: Syntax, judge: Judge | None) -> Context:
    """Make the context in which graders are built. `judge` serves those that name no model."""

    def judge_for(raw: object) -> Judge:
        if raw is not None:
            return build_judge(raw, Place(), functions)
        if judge is None:
            raise InputError(NO_JUDGE)
        return judge

    return Context(
        functions,
        syntax,
        judge=judge_for,
        build=build_graders,
        read_file=partial(read_option, functions.home),
    )


def with_offers_of(variants: Collection[Variant], context: Context) -> Context:
    """Add to a context what these variants offer to graders: attachments, `data` and `env`."""
    attached_fields: list[str] = []
    offers = set()
    for variant in variants:
        attached_fields.extend(variant.attached_fields)
        if variant.has_environment:
            offers.add("env")
    if apps_of(variants):
        offers.add("data")
    attach = replace(context.attach, fields=tuple(dict.fromkeys(attached_fields)))
    return context._replace(attach=attach, offers=frozenset(offers))
