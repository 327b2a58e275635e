"""The body of a captured request: its prompt, its conversation, and an override of it."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from workbench.core.captured import CapturedPrompt, Override, TextChange, with_descriptions_changed
from workbench.core.errors import InputError
from workbench.providers.tools import read_tools
from workbench.usercode.model_calls import ModelCall
from workbench.util.values import Json

# Keys that only label a call, and that frameworks fill with a new value on each run.
LABELS = ("metadata", "prompt_cache_key", "safety_identifier")
_CONVERSATION = ("messages", "input", "system", "instructions", "user")
_NOT_PARAMS = (*_CONVERSATION, *LABELS, "tools", "stream", "stream_options", "previous_response_id")
_TOKEN_LIMITS = ("max_output_tokens", "max_completion_tokens", "max_tokens")
_SYSTEM_ROLES = ("system", "developer")
_DEPLOYMENT = re.compile(r"(?<=/deployments/)[^/]+")  # at Azure, which names the model there


def model_name(call: ModelCall) -> str:
    deployment = _DEPLOYMENT.search(call.url)
    return str(call.body.get("model") or (deployment[0] if deployment else ""))


def turns_in(body: Json) -> list[Any]:
    """The turns of any of the three APIs' bodies, with the system prompt as the first."""
    turns = body.get("messages", body.get("input")) or []
    if isinstance(turns, str):
        turns = [{"role": "user", "content": turns}]
    if system := body.get("system") or body.get("instructions"):
        return [{"role": "system", "content": system}, *turns]
    return list(turns)


def tools_in(body: Json) -> list[Json]:
    """The tools that a request offers. A list that cannot be read is left to the service."""
    with suppress(InputError):
        return read_tools(body.get("tools") or [])
    return []


def params_in(body: Json) -> Json:
    """A request's model and settings. Each API's name for the token limit becomes `max_tokens`."""
    params = {}
    for key, value in body.items():
        if key not in _NOT_PARAMS and value is not None:
            params["max_tokens" if key in _TOKEN_LIMITS else key] = value
    return params


def texts_of(body: Json, roles: tuple[str, ...]) -> list[str]:
    """The texts of the turns with these roles."""
    texts: list[str] = []

    def note(text: str) -> str:
        texts.append(text)
        return text

    _with_texts_changed(turns_in(body), roles, note)
    return texts


def prompt_in(body: Json) -> CapturedPrompt:
    return CapturedPrompt(
        system=tuple(texts_of(body, _SYSTEM_ROLES)),
        user=tuple(texts_of(body, ("user",))),
        tools=tuple(tools_in(body)),
        params=params_in(body),
    )


def overridden(call: ModelCall, override: Override) -> ModelCall:
    """The call with a variant's changes."""
    if not override:
        return call
    body = dict(call.body)
    for key in ("system", "instructions"):
        if key in body:
            body[key] = _content_changed(body[key], override.instruction)
    for key in ("messages", "input"):
        if isinstance(body.get(key), str):
            body[key] = override.user_text(body[key])
        elif body.get(key):
            turns = _with_texts_changed(body[key], _SYSTEM_ROLES, override.instruction)
            body[key] = _with_texts_changed(turns, ("user",), override.user_text)
    if "tools" in body:
        body["tools"] = with_descriptions_changed(body["tools"], override.instruction)
    for key, value in override.params.items():
        name = _limit_name(call) if key == "max_tokens" else key
        if value is None:
            body.pop(name, None)
        else:
            body[name] = value
    if model := override.params.get("model"):
        call = replace(call, url=_DEPLOYMENT.sub(quote(model, safe=""), call.url))
    return with_body(call, body)


def with_body(call: ModelCall, body: Json) -> ModelCall:
    if body == call.body:
        return call
    return replace(call, body=body, content=json.dumps(body).encode())


def _limit_name(call: ModelCall) -> str:
    """The key for the token limit: the one that the app used, or else its API's."""
    for name in _TOKEN_LIMITS:
        if name in call.body:
            return name
    if call.api == "openai":
        return "max_output_tokens"
    is_openai = "//api.openai.com/" in call.url or ".azure.com/" in call.url
    return "max_completion_tokens" if is_openai else "max_tokens"


def _with_texts_changed(turns: list[Any], roles: tuple[str, ...], change: TextChange) -> list[Any]:
    changed = []
    for turn in turns:
        if isinstance(turn, dict) and turn.get("role") in roles and "content" in turn:
            turn = turn | {"content": _content_changed(turn["content"], change)}
        changed.append(turn)
    return changed


def _content_changed(content: Any, change: TextChange) -> Any:
    """A turn's content, which is a text or a list of parts, with each text changed."""
    if isinstance(content, str):
        return change(content)
    if isinstance(content, list):
        return [_content_changed(part, change) for part in content]
    if isinstance(content, dict) and isinstance(content.get("text"), str):
        return content | {"text": change(content["text"])}
    return content
