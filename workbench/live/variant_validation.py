"""What a draft's variants come to on the saved suite: edits, columns and problems."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from workbench.core.errors import InputError
from workbench.core.variant import Swept, Variant
from workbench.live.disk_changes import disk_lines
from workbench.live.draft import Draft, VariantForm
from workbench.live.mcp_consent import unconnected
from workbench.live.override_form import REPLACING
from workbench.live.problems import Problem
from workbench.live.variant_form import fields_of, variant_from
from workbench.providers import provider_for
from workbench.suite.changed_variants import (
    Copy,
    as_edit,
    axes_in_name,
    changed_axes,
    changed_like,
    entry_name,
    under_entry,
    with_own_axes,
)
from workbench.suite.edits import Edits
from workbench.suite.in_place import check_keeps_axes
from workbench.suite.suite import Suite

_TAKEN = "another variant has this name. Choose another."


class EditColumn(NamedTuple):
    """The column of an unsaved edit."""

    variant: Variant
    saved: str  # the column that it is an edit of, as that is named on screen
    key: str


def entry_versions(saved: Suite) -> dict[str, str]:
    """Give the version of the first column of each entry, by the entry's name."""
    return {entry_name(variant): variant.version for variant in reversed(saved.variants.values())}


def fallback_source(saved: Suite) -> Variant | None:
    """Give the variant that replaces a draft's lost source: the last that is not recorded."""
    editable = [variant for variant in saved.variants.values() if variant.recorded is None]
    return editable[-1] if editable else None


def source_of(form: VariantForm, saved: Suite) -> Variant | None:
    source = saved.variants.get(form.source)
    return source if source and source.recorded is None else None


def resolve_variants(draft: Draft, saved: Suite, problems: list[Problem]) -> Edits:
    """Give the valid edits of variants, and add the problems of the others."""
    entries = {entry_name(variant) for variant in saved.variants.values()}
    removed = _removed(draft, saved, problems)
    renamed = _renamed(draft, entries - removed, problems)
    taken = {renamed.get(entry, entry) for entry in entries - removed}
    new = {}
    changed = {}
    for key, form in draft.variants.items():
        about = form.name or renamed.get(key, key)
        if form.name in taken:
            problems.append(Problem("variants", key, about, message=_TAKEN, field="name"))
            continue
        copy = _copy(form, saved, problems, about=Problem("variants", key, about, message=""))
        if copy and form.name:
            new[form.name] = copy
            taken.add(form.name)
        elif copy and (copy.model or copy.variant.version != saved.variant(copy.source).version):
            changed[key] = copy
    if removed == entries and not new:
        last = min(removed)
        problems.append(Problem("removed", last, last, message="a suite needs a variant."))
        removed -= {last}
    return Edits(new, changed=changed, renamed=renamed, removed_variants=frozenset(removed))


def _removed(draft: Draft, saved: Suite, problems: list[Problem]) -> set[str]:
    versions = entry_versions(saved) if draft.removed else {}
    removed = set()
    for name, version in draft.removed.items():
        if versions.get(name) == version:
            removed.add(name)
        else:
            changed = "it has changed on disk since you removed it."
            problem = Problem("removed", name, name, message=changed, is_conflict=True)
            problems.append(problem._replace(on_disk=_whole_entry(name, saved)))
    return removed


def _whole_entry(name: str, saved: Suite) -> tuple[str, ...]:
    """Give all of a saved variant as lines from disk, where nobody knows what it was before."""
    variant = next(each for each in saved.variants.values() if entry_name(each) == name)
    return disk_lines(None, {field: text for field, text in fields_of(variant).items() if text})


def _renamed(draft: Draft, entries: Collection[str], problems: list[Problem]) -> dict[str, str]:
    """Give the new names that are free. One that is not may keep another from being free."""
    renamed = dict(draft.renamed)
    while clashes := [old for old, new in renamed.items() if new in entries and new not in renamed]:
        for old in clashes:
            about = f"{old}, as {renamed.pop(old)}"
            problems.append(Problem("renamed", old, about, message=_TAKEN, field="name"))
    return renamed


def _copy(
    form: VariantForm, saved: Suite, problems: list[Problem], *, about: Problem
) -> Copy | None:
    """Build a form's variant, or give None. Its problems are `about` with a message."""
    source = source_of(form, saved)
    if source is None:
        gone = f"it was made from {form.source}, which is gone from the suite."
        problems.append(about._replace(message=gone, is_conflict=bool(fallback_source(saved))))
        return None
    fields = fields_of(source)
    conflicts = [field for field, typed in form.typed.items() if typed.was != fields.get(field, "")]
    if conflicts:
        changed = "the lines that you edited have also changed on disk."
        for field in conflicts:
            lines = disk_lines(form.typed[field].was, fields.get(field))
            conflict = about._replace(message=changed, field=field, is_conflict=True)
            problems.append(conflict._replace(on_disk=lines))
        return None
    typed = {field: touched.now for field, touched in form.typed.items()}
    copy = variant_from(typed, source, saved)
    if not isinstance(copy, Copy):
        for field, text in copy.items():
            waits = field == "tools" and bool(unconnected(typed[field], saved))
            problems.append(about._replace(message=text, field=field, needs_connect=waits))
        return None
    if form.name:
        return _as_new(copy, source, form.name)
    try:
        for column in _columns_of_edit(copy, saved).values():
            if column.model:
                provider_for(column.model).check_params(column.params)
    except InputError as error:
        problems.append(about._replace(message=str(error), field="params"))
        return None
    try:
        check_keeps_axes(source, copy)
    except InputError as error:
        field = _field_of(next(iter(changed_axes(source, copy))))
        problems.append(about._replace(message=str(error), field=field, can_run=True))
    return copy


def _field_of(axis: str) -> str:
    """Name the field of a form that holds what a sweep's axis sets."""
    kind, _, key = axis.partition(".")
    if kind == "override" and key in REPLACING:
        return key
    return kind if kind in ("model", "config", "override") else "params"


def _as_new(copy: Copy, source: Variant, name: str) -> Copy:
    swept = with_own_axes(source, copy, name).swept
    swept = swept and Swept(name, swept.axes)
    return copy._replace(variant=replace(copy.variant, name=name, swept=swept))


def _columns_of_edit(copy: Copy, saved: Suite) -> dict[str, Variant]:
    """Give what an edit makes of each saved column. One that leaves the sweep has just one."""
    source = saved.variant(copy.source)
    entry = entry_name(source)
    if changed_axes(source, copy):
        return {source.name: with_own_axes(source, copy, entry)}
    columns = [variant for variant in saved.variants.values() if entry_name(variant) == entry]
    return {column.name: changed_like(column, source, copy) for column in columns}


def edit_columns(edits: Edits, draft: Draft, saved: Suite) -> list[EditColumn]:
    """Give the columns in which the valid edits of saved variants stand until they are saved."""
    columns = []
    for entry, copy in edits.changed.items():
        new_entry = edits.renamed.get(entry, entry)
        for name, variant in _columns_of_edit(copy, saved).items():
            before = saved.variant(name)
            column = EditColumn(
                as_edit(under_entry(variant, new_entry)),
                saved=under_entry(before, new_entry).name,
                key=draft.variants[entry].id + axes_in_name(before),
            )
            columns.append(column)
    return columns
