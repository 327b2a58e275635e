"""What the exported file holds, and which variants cannot be exported."""

import json
from collections.abc import Iterator

from workbench.core.errors import InputError
from workbench.core.variant import AppVariant, ConversationVariant, Variant
from workbench.features.export.plain_templates import as_plain_template
from workbench.runtime.prompt_file import PROMPT_FORMAT
from workbench.templating.prompts import templates_of
from workbench.util.secrets import Secrets
from workbench.util.values import Json, encodable, fold

# Where a request may carry credentials, as for an MCP server that the vendor calls.
_CREDENTIALS = ("headers", "authorization", "authorization_token", "api_key")
_SCHEMAS = ("schema", "parameters", "input_schema")  # whose properties may have any name


def exported_text(variant: Variant) -> str:
    """Give a variant's file. Raises InputError if the runtime could not render it exactly."""
    try:
        _check_kind(variant)
        text = _as_json(_contents(variant))
        _check_no_key(json.loads(text))
    except InputError as error:
        raise variant.place.error(f"{variant.name} cannot be exported: {error}") from None
    return text


def _check_kind(variant: Variant) -> None:
    if not variant.makes_calls:
        raise InputError(
            "it holds recorded answers, and no prompt. Name a variant that has a prompt."
        )
    if isinstance(variant, AppVariant):
        raise InputError(
            "it is an app, whose own code makes its requests. Ship that code, or name a variant "
            "that is a prompt."
        )
    if variant.attach:
        raise InputError(
            "it has `attach`, and the runtime renders only text. Export a copy without `attach`, "
            "and add the files to its last message in your application."
        )


def _contents(variant: Variant) -> Json:
    templates = templates_of(variant)
    params = dict(sorted(variant.params.items()))
    tools = params.pop("tools", [])
    contents: Json = {
        "format": PROMPT_FORMAT,
        "variant": variant.name,
        "version": variant.version,
        "model": str(variant.model),
        "params": params,
        "tools": tools,
        "messages": [
            {"role": turn.role, "content": as_plain_template(turn.content, templates.syntax)}
            for turn in templates.turns
        ],
    }
    if templates.history_field:
        contents["history"] = {
            "field": templates.history_field,
            "user_turn_after_tool_result": templates.has_own_user_turn,
        }
    if variant.tools_field:
        contents["tools_field"] = variant.tools_field
    if variant.extract is not None:
        contents["extract"] = variant.extract
    if isinstance(variant, ConversationVariant) and variant.max_steps:
        contents["max_steps"] = variant.max_steps
    return contents


def _as_json(contents: Json) -> str:
    try:
        text = json.dumps(contents, ensure_ascii=False, indent=2, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"a param or a tool is not JSON ({error}). Write it as data.") from None
    if encodable(text) != text:  # only an escape can hold half a surrogate pair
        text = json.dumps(contents, indent=2)
    return text + "\n"


def _check_no_key(contents: Json) -> None:
    """Refuse a key rather than hide it, since hiding would change the request."""
    secrets = Secrets()
    for name, value in contents.items():
        if secrets.out_of(value) != value:
            raise InputError(
                f"`{name}` holds an API key, or what looks like one. Take it out of the suite. "
                "If the prompt needs that text, pass it in as a field."
            )
    for name in _setting_names([contents["params"], contents["tools"]]):
        if fold(name) in _CREDENTIALS:
            raise InputError(
                f"a param or a tool has `{name}`, which may hold an API key. Export a copy "
                "without it, and add it in your application."
            )


def _setting_names(value: object) -> Iterator[str]:
    """Give the keys of every mapping in some data, except those inside a JSON Schema."""
    if isinstance(value, list):
        for item in value:
            yield from _setting_names(item)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield name
            if name not in _SCHEMAS:
                yield from _setting_names(item)
