"""The controls for a variant's params, and for an app's config."""

import re

from workbench.core.errors import InputError
from workbench.live.field_data import changing, data_in, value_from, value_text
from workbench.live.schema_form import put
from workbench.live.session import Session
from workbench.util.values import Json

_TOKEN_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
_EFFORT = "reasoning.effort"  # which OpenAI's Responses API takes in a mapping
# The label and the help of each usual param.
_USUAL = {
    "top_p": ("Top p", "From 0 to 1"),
    "top_k": ("Top k", "A whole number"),
    "seed": ("Seed", "A whole number"),
    "stop": ("Stop at", "END, or [END, STOP]"),
    "stop_sequences": ("Stop at", "A list, as in [END]"),
    "reasoning_effort": ("Reasoning effort", "low, medium or high"),
    _EFFORT: ("Reasoning effort", "low, medium or high"),
    "frequency_penalty": ("Frequency penalty", "From -2 to 2"),
    "presence_penalty": ("Presence penalty", "From -2 to 2"),
}
_USUAL_BY_PROVIDER = {
    "openai": ("top_p", _EFFORT),
    "anthropic": ("top_p", "top_k", "stop_sequences"),
    "local": ("top_p", "top_k", "seed", "stop"),
}
_USUAL_FOR_CHAT = (
    "top_p",
    "seed",
    "stop",
    "reasoning_effort",
    "frequency_penalty",
    "presence_penalty",
)


def params_form(text: str, provider: str, problem: str) -> Json | None:
    """Give the controls for params, or None if their text cannot be read."""
    params = data_in("params", text)
    if params is None:
        return None
    at_fault = _first_named(problem, list(params))
    reasoning = params.get("reasoning", {})
    usual = _USUAL_BY_PROVIDER.get(provider, _USUAL_FOR_CHAT)
    if _EFFORT in usual and isinstance(reasoning, dict) and reasoning.keys() <= {"effort"}:
        params.pop("reasoning", None)
        params[_EFFORT] = reasoning.get("effort")
    else:
        usual = tuple(key for key in usual if key != _EFFORT)
    limit = next((key for key in _TOKEN_LIMITS if key in params), _TOKEN_LIMITS[0])
    placed = {"temperature", limit, "schema", *usual}
    return {
        "temperature": _pair(params, "temperature"),
        "hottest": 1 if provider == "anthropic" else 2,
        "limit": _pair(params, limit),
        "usual": [
            _pair(params, key) | {"label": _USUAL[key][0], "help": _USUAL[key][1]} for key in usual
        ],
        "further": [_pair(params, key) for key in params if key not in placed],
        "at_fault": at_fault,
    }


def config_form(text: str) -> list[Json] | None:
    config = data_in("config", text)
    return None if config is None else [_pair(config, key) for key in config]


def _pair(pairs: Json, key: str) -> Json:
    return {"key": key, "text": value_text(pairs.get(key))}


def _first_named(message: str, keys: list[str]) -> str:
    """Give the key that a message is about: the first that it quotes, or starts with."""
    for word in re.findall(r"(?:^|['`])(\w+)", message):
        for key in keys:
            if word in (key, key.capitalize()):
                return key
    return ""


def type_usual(session: Session, name: str, key: str, value: str) -> None:
    """Type in a usual param. One that is left empty is not sent."""
    typed = value_from(value)
    with changing(session, name, "params", box=key) as params:
        if key == _EFFORT:
            put(params, "reasoning", typed and {"effort": typed})
        elif typed is None:
            params.pop(key, None)
        else:
            params[key] = typed


def type_pair(session: Session, name: str, field: str, *, key: str, value: str) -> None:
    with changing(session, name, field, box=key) as pairs:
        pairs[key] = value_from(value)


def add_pair(session: Session, name: str, field: str, *, key: str, value: str) -> None:
    key = key.strip()
    with changing(session, name, field) as pairs:
        if not key:
            raise InputError("give it a name.")
        if key in pairs:
            raise InputError(f"{key} is already set. Change it in its own field.")
        pairs[key] = value_from(value)


def remove_pair(session: Session, name: str, field: str, *, key: str) -> None:
    with changing(session, name, field) as pairs:
        pairs.pop(key, None)


ACTIONS = {
    "prompt.param": type_usual,
    "prompt.pair": type_pair,
    "prompt.add_pair": add_pair,
    "prompt.remove_pair": remove_pair,
}
