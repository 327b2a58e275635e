"""Writes a variant's params and tools into its entry, without repeating the suite's own."""

from collections.abc import Callable
from typing import Any

from workbench.core.variant import Variant
from workbench.files.yaml_edit import meaning
from workbench.suite.changed_variants import changed_keys
from workbench.suite.sweep import param_of
from workbench.suite.tool_handlers import typed_tools
from workbench.util.values import Json


def change_params(
    keys: Json,
    root: Json,
    *,
    old: Variant,
    new: Variant,
    is_alone: bool,
    spell_tools: Callable[[Any, list[Any]], list[Any]],
) -> None:
    """Make the entry of `old` give the params of `new`. The suite's change if it `is_alone`.

    `spell_tools` gives what to write, from the tools as they were typed and the new ones.
    """
    new_params = _typed_params(new)
    for param in changed_keys(_typed_params(old), new_params):
        value = new_params.get(param)
        if param == "tools" and isinstance(value, list):
            typed = _own_tools(keys) or (root.get("params") or {}).get("tools")
            value = spell_tools(typed, value)
        _change_param(keys, root, param, value=value, is_alone=is_alone)


def has_own_tools(keys: Json) -> bool:
    return bool(_own_tools(keys))


def _own_tools(keys: Json) -> Any:
    return keys.get("tools") or (keys.get("params") or {}).get("tools")


def state_swept_params(keys: Json, root: Json, variant: Variant) -> None:
    """Write the params that a sweep gave a variant into an entry that takes no part in it."""
    for axis in variant.swept.axes if variant.swept else ():
        if param := param_of(axis):
            value = _typed_params(variant).get(param)
            _change_param(keys, root, param, value=value, is_alone=False)


def put_key(keys: Json, key: str, value: object) -> None:
    """Set a key or, if the value is None, take it away."""
    if value is None:
        keys.pop(key, None)
    else:
        keys[key] = value


def _typed_params(variant: Variant) -> Json:
    params = dict(variant.params)
    if variant.handlers or variant.tools_field:
        params["tools"] = typed_tools(variant)
    return params


def _change_param(keys: Json, root: Json, param: str, *, value: Any, is_alone: bool) -> None:
    """Set a param or, if the value is None, take it away."""
    own = dict(keys.get("params") or {})
    shared = dict(root.get("params") or {})
    if param == "tools" and ("tools" in keys or "tools" not in own | shared):
        put_key(keys, "tools", value)
        if value is not None:
            return
    if is_alone and param not in own and (param in shared or not own):
        put_key(shared, param, value)
        put_key(root, "params", shared or None)
        return
    if meaning(value) == meaning(shared.get(param)):
        own.pop(param, None)
    else:
        own[param] = value  # a null takes away one of the suite's params
    put_key(keys, "params", own or None)
