"""An app's `override` as three fields of its form: the params, and two lists of [old, new]."""

from collections.abc import Sequence
from dataclasses import replace

from workbench.core.errors import InputError, Place
from workbench.core.variant import AppVariant, Variant
from workbench.files.yaml_tree import parse_yaml
from workbench.live.form_checks import check_param
from workbench.suite.capture_keys import read_override
from workbench.suite.changed_variants import changed_keys
from workbench.util.values import Json

REPLACING = ("replace", "replace_in_user")


def captures_calls(variant: Variant) -> bool:
    return isinstance(variant, AppVariant) and variant.app.captures


def with_params(variant: Variant, text: str) -> Variant:
    """Give the variant with these overridden params. Raises InputError for a mistyped one."""
    _check_is_captured(variant)
    typed = parse_yaml(text, Place()) or {}
    if not isinstance(typed, dict):
        raise InputError("write the override as `key: value` pairs, such as `temperature: 0`.")
    if typed.keys() & REPLACING:
        raise InputError("to replace a text, edit it in its own box.")
    if "model" in typed and not typed["model"]:
        raise InputError("give the model's name, such as gpt-5-mini.")
    params = read_override(typed, Place()).params
    for name in changed_keys(variant.override.params, params):
        if params.get(name) is not None:
            check_param(name, params[name], variant)
    return variant.edited(override=replace(variant.override, params=params))


def with_replacements(variant: Variant, field: str, pairs: Sequence[Sequence[str]]) -> Variant:
    _check_is_captured(variant)
    changes: Json = {field: {pair[0]: pair[1] for pair in pairs}}
    return variant.edited(override=replace(variant.override, **changes))


def _check_is_captured(variant: Variant) -> None:
    if not captures_calls(variant):
        raise InputError(
            "this app's model calls are not captured, so you cannot change them. Discard this edit."
        )
