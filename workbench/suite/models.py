"""A model from the ways in which a suite may name one."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from pydantic import PositiveFloat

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
from workbench.usercode.calling import function_name, params_taken
from workbench.usercode.loader import REFERENCE, FunctionLoader
from workbench.util.values import as_data, quote

_MAKERS = {  # by how people begin to name their models
    "grok": "xai",
    "google": "gemini",
    "gemini": "gemini",
    "qwen": "dashscope",
    "claude": "anthropic",
    "gpt": "openai",
}
NO_JUDGE = "there is no judge. Give the suite one, such as `judge: openai:gpt-5.6-sol`."


class ModelKeys(Options):
    id: Any
    base_url: str | None = None
    api_key_env: str | None = None
    headers: dict[str, str] | None = None
    price: object = None
    requests_per_minute: PositiveFloat | None = None
    tokens_per_minute: PositiveFloat | None = None


def build_model(raw: object, place: Place, functions: FunctionLoader) -> Model:
    """From `provider:name`, `local`, a function, `file.py:function`, or a mapping with an `id`."""
    if isinstance(raw, Model):
        return raw
    keys = ModelKeys.parse(raw if isinstance(raw, Mapping) else {"id": raw}, place)
    price = None if keys.price is None else Price.parse(keys.price, place.at(raw, "price"))
    function = keys.id if callable(keys.id) else None
    if isinstance(keys.id, str) and REFERENCE.fullmatch(keys.id):
        try:
            function = functions.load(keys.id.removeprefix("python:"))
        except InputError as error:
            raise place.error(str(error)) from error.__cause__
    provider, name = ("python", function_name(function)) if function else _split(keys.id, place)
    if not PROVIDERS[provider].remote and (keys.base_url or keys.api_key_env or keys.headers):
        raise place.error(
            f"a {provider} model takes no `base_url`, `api_key_env` or `headers`. Remove it."
        )
    if keys.base_url is not None:
        _check_url(keys.base_url, place.at(raw, "base_url"))
    if keys.api_key_env is not None and not re.fullmatch(r"[A-Za-z_]\w{0,59}", keys.api_key_env):
        raise place.at(raw, "api_key_env").error(
            "this takes the name of an environment variable, such as MY_KEY, and never the key."
        )
    limits = Limits(keys.requests_per_minute, keys.tokens_per_minute)
    check_headers(headers := keys.headers or {}, place.at(raw, "headers"))
    model = Model(provider, name, keys.base_url, keys.api_key_env, price, function, place, limits)
    return replace(
        model,
        headers=tuple(sorted((key.lower(), value.strip()) for key, value in headers.items())),
        secrets=variables_in(headers.values()),
        folder=functions.home,
    )


def check_headers(headers: Mapping[str, str], place: Place) -> None:
    # A `$` inside a word, or before more than a name's length, is part of a typed key.
    if found := re.search(r"(?<!\w)\$([A-Za-z_]\w{0,39})\b", " ".join(headers.values())):
        raise place.error(f"write {found[0]} with braces: ${{{found[1]}}}.")
    for name in headers:
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
            raise place.error("a header's name has no spaces or colons. Write {X-Team: search}.")


def _split(text: object, place: Place) -> tuple[str, str]:
    provider, colon, name = (part.strip() for part in str(text).partition(":"))
    provider = provider.lower()
    takes_a_name = provider not in ("python", "local") and provider in PROVIDERS
    if (provider == "local" and not name) or (takes_a_name and name and PROVIDERS[provider].chats):
        return provider, name
    named = [known for known in PROVIDERS if not re.fullmatch("python|local|.*-embeddings", known)]
    hint = ""
    if maker := next((v for word, v in _MAKERS.items() if provider.startswith(word)), None):
        hint = f"Did you mean {maker}:{name or provider.rpartition('/')[2]}?"
    elif colon and name and provider != "local":
        hint = suggest(provider, named)
    raise place.error(
        f"{quote(text)} is not a model. Write {', '.join(f'{p}:NAME' for p in named)}, local, "
        f"or file.py:function. {hint}".strip()
    )


def _check_url(url: str, place: Place) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise place.error("this is not an address. Write it like http://127.0.0.1:8080/v1.")
    if parts.username or parts.password or parts.query:
        raise place.error(
            "an address with a password or a query could put a key into reports. "
            "Remove that part, and name the key's variable in `api_key_env`."
        )


def build_judge(raw: object, place: Place, functions: FunctionLoader) -> Judge:
    """A model, whose mapping form may also have `params`."""
    if isinstance(raw, Judge):
        return raw
    params: Any = {}
    if isinstance(raw, Mapping) and "params" in raw:
        params, raw = as_data(raw["params"]), {k: v for k, v in raw.items() if k != "params"}
    model = build_model(raw, place, functions)
    try:
        if not isinstance(params, dict):
            raise InputError("`params` takes pairs, such as {max_tokens: 500}.")
        provider_for(model).check_params({k: v for k, v in params.items() if v is not None})
    except InputError as error:
        raise place.error(str(error)) from None
    return Judge(model, params)


def grader_context(functions: FunctionLoader, syntax: Syntax, judge: Judge | None) -> Context:
    def judge_for(raw: object) -> Judge:
        if raw is not None:
            return build_judge(raw, Place(), functions)
        if judge is None:
            raise InputError(NO_JUDGE)
        return judge

    return Context(
        functions, syntax, judge_for, build_graders, partial(read_option, functions.home)
    )


def params_left(model: Model, params: Mapping[str, object]) -> list[str]:
    """The params that a Python function has no parameter for."""
    taken = params_taken(model.function, params) if model.function else params
    return [name for name, value in params.items() if name not in taken and value is not None]


def beside(variants: Collection[Variant], context: Context) -> Context:
    """The context, with what these variants offer to graders."""
    fields = dict.fromkeys(name for v in variants for name in v.attached_fields)
    offers = {"data" for _ in apps_of(variants)} | {"env" for v in variants if v.has_environment}
    attach = replace(context.attach, fields=tuple(fields))
    return context._replace(attach=attach, offers=frozenset(offers))
