"""A variant from the keys that a past run or an accepted baseline kept of it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from workbench.core.app import App, SimulatedUser, ToolHandler, UserFunction
from workbench.core.attach import Attach
from workbench.core.captured import Override
from workbench.core.mcp import McpServer, McpTool
from workbench.core.messages import Message
from workbench.core.model import Model
from workbench.core.variant import (
    AppVariant,
    ConversationVariant,
    MultiTurnVariant,
    Variant,
    make_variant,
)
from workbench.util.values import Json

_PLAIN_KEYS = (
    "system",
    "user",
    "params",
    "extract",
    "history",
    "max_steps",
    "config",
    "tools_field",
)


def past_variant(name: str, spec: Mapping[str, Any], today: Variant | None = None) -> Variant:
    """Rebuild a variant from its `spec`.

    It can run only with the functions of `today`, since no spec holds a function.
    """
    parts = {key: spec[key] for key in _PLAIN_KEYS if key in spec}
    parts["messages"] = tuple(Message(**turn) for turn in spec.get("messages", ()))
    parts["syntax"] = spec.get("template", "plain")
    parts["script"] = spec.get("turns")
    parts["handlers"] = {tool: _handler(keys) for tool, keys in spec.get("handlers", {}).items()}
    recorded = spec.get("transcript", spec.get("recorded"))
    parts["recorded"] = tuple(recorded) if isinstance(recorded, list) else recorded
    parts["holds_conversations"] = "transcript" in spec
    if "model" in spec:
        parts["model"] = _model(spec["model"])
    if "attach" in spec:
        parts["attach"] = Attach(tuple(spec["attach"]))
    if "environment" in spec:
        parts["environment"] = UserFunction(**spec["environment"])
    if user := spec.get("simulate"):
        user_keys = {**user, "model": _model(user["model"])}
        parts["simulate"] = SimulatedUser(**user_keys)
    if "app" in spec:
        parts["app"] = _app(spec["app"])
        parts["override"] = Override.from_spec(spec.get("override", {}))
    if today is not None:
        parts |= _code_from(today, parts)
    return make_variant(name, **parts)


def _code_from(today: Variant, past: Json) -> Json:
    """Give today's functions and folders, for the parts that the past variant had."""
    parts: Json = {"handlers": {}, "environment": None, "app": None}
    for tool, handler in past["handlers"].items():
        if handler.run is None and handler.mcp is None:
            parts["handlers"][tool] = handler
        elif tool in today.handlers:
            parts["handlers"][tool] = today.handlers[tool]
    if "attach" in past and today.attach:
        parts["attach"] = replace(today.attach, fields=past["attach"].fields)
    if "simulate" in past and isinstance(today, MultiTurnVariant) and today.simulate:
        parts["simulate"] = replace(past["simulate"], model=today.simulate.model)
    if "environment" in past and isinstance(today, ConversationVariant):
        parts["environment"] = today.environment
    if "app" in past and isinstance(today, AppVariant):
        parts["app"] = today.app
    return parts


def _handler(keys: Json) -> ToolHandler:
    if "run" in keys:
        return ToolHandler(run=UserFunction(**keys["run"]))
    if "mcp" in keys:
        return ToolHandler(mcp=McpTool(McpServer(**keys["mcp"])))
    return ToolHandler(**keys)


def _app(keys: Json) -> App:
    return App(
        UserFunction(keys["name"], keys["hash"]),
        version=keys["version"],
        watch=tuple(keys["watch"]),
        watched=keys["watched"],
    )


def _model(keys: Mapping[str, str]) -> Model:
    provider, _, name = keys["id"].partition(":")
    return Model(
        provider,
        name,
        base_url=keys.get("base_url"),
        api_key_env=keys.get("api_key_env"),
        only_named=True,
    )
