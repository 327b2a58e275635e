"""What a change to one entry of `variants` makes of its columns. In a sweep it has several."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from workbench.core.captured import Override
from workbench.core.variant import Swept, Variant
from workbench.files.yaml_edit import meaning
from workbench.suite.sweep import Setting, model_name, name_of, param_of
from workbench.util.values import Json

EDITED = " (edited)"  # ends the name of the column that an unsaved edit has


class Copy(NamedTuple):
    """A variant that was made from a saved one, its `source`."""

    variant: Variant
    source: str
    model: object = None  # as it was typed, if it is another than the source's


def entry_name(variant: Variant) -> str:
    """Name the entry of `variants` that makes a column."""
    return variant.swept.prompt if variant.swept else variant.name


def axes_in_name(variant: Variant) -> str:
    """Give the end of a column's name that a sweep adds, such as `@seed=1`."""
    return variant.name.removeprefix(entry_name(variant))


def under_entry(variant: Variant, entry: str) -> Variant:
    """Give a column as it is once its entry has another name."""
    if entry == entry_name(variant):
        return variant
    swept = variant.swept and replace(variant.swept, prompt=entry)
    return replace(variant, name=entry + axes_in_name(variant), swept=swept)


def as_edit(variant: Variant) -> Variant:
    """Name a column as an unsaved edit, which can stand beside the saved one."""
    swept = variant.swept and replace(variant.swept, prompt=variant.swept.prompt + EDITED)
    return replace(variant, name=variant.name + EDITED, swept=swept)


def as_when_saved(variant: Variant) -> Variant:
    """Give the column of an edit the name that it has after Save. Any other stays as it is."""
    swept = variant.swept
    if swept:
        swept = replace(swept, prompt=swept.prompt.removesuffix(EDITED))
    return replace(variant, name=variant.name.removesuffix(EDITED), swept=swept)


def changed_keys(before: Mapping[str, object], after: Mapping[str, object]) -> list[str]:
    """List the keys that were added, removed or given another value."""
    keys = dict.fromkeys([*before, *after])
    return [
        key
        for key in keys
        if (key in before) != (key in after) or meaning(before.get(key)) != meaning(after.get(key))
    ]


def changed_like(column: Variant, source: Variant, copy: Copy) -> Variant:
    """Make the same change to another column of the source's entry."""
    after = copy.variant
    override = with_changes(column.override.spec(), source.override.spec(), after.override.spec())
    changes: Json = {
        "override": Override.from_spec(override),
        "params": with_changes(column.params, source.params, after.params),
        "config": with_changes(column.config, source.config, after.config),
    }
    for part in ("system", "messages", "user", "extract", "handlers", "tools_field"):
        changes[part] = getattr(after, part)
    if copy.model:
        changes["model"] = after.model
    return column.edited(**changes)


def with_changes(
    pairs: Mapping[str, object], before: Mapping[str, object], after: Mapping[str, object]
) -> Json:
    """Give the pairs with the changes that lead from `before` to `after`."""
    changed = dict(pairs)
    for key in changed_keys(before, after):
        if key in after:
            changed[key] = after[key]
        else:
            changed.pop(key, None)
    return changed


def changed_axes(source: Variant, copy: Copy) -> Json:
    """Give the copy's own value for each axis of a sweep on which it has left its source."""
    after = copy.variant
    axes: Json = {}
    for axis in source.swept.axes if source.swept else ():
        key = param_of(axis) or axis.partition(".")[2]
        if axis == "model":
            if copy.model:
                axes[axis] = model_name(copy.model)
        elif key in changed_keys(_pairs_set_by(axis, source), _pairs_set_by(axis, after)):
            axes[axis] = _pairs_set_by(axis, after).get(key)
    return axes


def _pairs_set_by(axis: str, variant: Variant) -> Mapping[str, object]:
    if param_of(axis):
        return variant.params
    return variant.config if axis.startswith("config.") else variant.override.spec()


def with_own_axes(source: Variant, copy: Copy, entry: str) -> Variant:
    """Give a copy as a column of `entry`, named for the model and params that it really has."""
    if source.swept is None:
        return replace(copy.variant, name=entry)
    axes = {**source.swept.axes, **changed_axes(source, copy)}
    name = name_of(entry, {axis: Setting(value, value) for axis, value in axes.items()})
    return replace(copy.variant, name=name, swept=Swept(entry, axes))
