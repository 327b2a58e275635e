"""Variants from a mapping, a list of prompt files, or a folder of versions."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from workbench.core.errors import InputError, Place
from workbench.core.variant import AppVariant, Swept, Variant, apps_of
from workbench.suite.key_types import (
    PROMPT_SUFFIXES,
    VariantListing,
    check_param_pairs,
    is_file_name,
)
from workbench.suite.models import build_model, params_as_data
from workbench.suite.sweep import MOST_VARIANTS, Combination, Sweep, name_of, param_of
from workbench.suite.variant_builder import Shared, VariantBuilder
from workbench.suite.variant_keys import VariantKeys
from workbench.templating.template import template
from workbench.util.values import Json, as_text, fold, natural_order


class VariantEntry(NamedTuple):
    """One entry of a suite's `variants`, as it was typed."""

    name: str
    raw: Any
    place: Place


class VariantDraft(NamedTuple):
    """A variant, and its prompt if that was given without a role."""

    variant: Variant
    prompt: str | None = None

    def placed(self, fields: set[str]) -> Variant:
        """Give the variant with its prompt in a role, for cases with these folded field names.

        A prompt that takes in the case's input is the user turn; any other is the system's.
        """
        if self.prompt is None:
            return self.variant
        parsed = template(self.prompt, self.variant.syntax)
        required = {fold(name) for name in parsed.required}
        optional = {fold(name) for name in parsed.optional}
        used = required | (optional & fields)
        if "input" in used or (used and "input" not in fields):
            return self.variant.edited(user=self.prompt)
        return self.variant.edited(system=self.prompt)

    def field_names(self) -> Iterator[str]:
        """Yield the names of the case fields that the variant may read."""
        variant = self.variant
        if variant.history:
            yield variant.history
        if variant.script:
            yield variant.script
        yield from variant.attached_fields
        for app in apps_of([variant]):
            yield from app.code.parameters
        turn_texts = [turn.content for turn in variant.turns]
        for text in [self.prompt or "", *turn_texts]:
            try:
                parsed = template(text, variant.syntax)
            except InputError as error:
                raise variant.place.error(str(error)) from None
            yield from parsed.required | parsed.optional


def draft_variants(
    listing: VariantListing | None, place: Place, *, shared: Shared, sweep: Sweep
) -> dict[str, VariantDraft]:
    """Draft all of a suite's variants, crossed with its sweep, by name."""
    drafts: dict[str, VariantDraft] = {}
    entry_names: set[str] = set()
    for entry in variant_entries(listing, place, shared.folder):
        if entry.name in entry_names or not entry.name.strip():
            raise entry.place.error(
                f"the name {entry.name!r} is empty or taken. Give each variant a different name."
            )
        entry_names.add(entry.name)
        for draft in drafts_of(entry.name, entry.raw, entry.place, shared=shared, sweep=sweep):
            drafts[draft.variant.name] = draft
        if sweep.axes and len(drafts) > MOST_VARIANTS:
            raise sweep.place.error(
                f"this makes over {MOST_VARIANTS:,} variants. List fewer values in the sweep."
            )
    sweep.check_prompts(entry_names)
    if not drafts:
        raise place.error('there are no variants. Add one, such as v1: {system: "Answer briefly."}')
    _check_every_axis_is_used(sweep, drafts.values())
    return drafts


def _check_every_axis_is_used(sweep: Sweep, drafts: Iterable[VariantDraft]) -> None:
    used: set[str] = set()
    for draft in drafts:
        if draft.variant.swept:
            used.update(draft.variant.swept.axes)
    for axis in sweep.axes:
        if axis not in used:
            raise sweep.place.error(f"{axis} would change no variant here. Remove it.")


def drafts_of(
    name: str, raw: object, place: Place, shared: Shared, sweep: Sweep
) -> list[VariantDraft]:
    """Draft the variants that one entry makes: one for each combination of the sweep."""
    entry = VariantEntry(name, raw, place)
    if not sweep.axes:
        return [_draft(entry, shared, {})]
    stand_in = None
    if shared.model is None and "model" in sweep.axes:
        first_model = sweep.axes["model"][0].typed
        stand_in = build_model(first_model, sweep.place, shared.context.functions)
        shared = shared._replace(model=stand_in)
    unswept = _draft(entry, shared, {}).variant
    own_model = None if unswept.model is stand_in else unswept.model
    axes = []
    if _takes_part_in_sweep(entry):
        axes = [axis for axis in sweep.axes if _axis_applies(axis, entry, unswept)]
    drafts = []
    for combination in sweep.combinations(axes, name):
        if own_model and "model" in combination:
            combination["model"] = sweep.model_beside(own_model, combination["model"])
        draft = _draft(entry._replace(name=name_of(name, combination)), shared, combination)
        swept = Swept(name, {axis: setting.shown for axis, setting in combination.items()})
        drafts.append(VariantDraft(replace(draft.variant, swept=swept), draft.prompt))
    return drafts


def _takes_part_in_sweep(entry: VariantEntry) -> bool:
    if isinstance(entry.raw, Mapping):
        return VariantKeys.parse(entry.raw, entry.place).sweep
    return not isinstance(entry.raw, Variant)


def _axis_applies(axis: str, entry: VariantEntry, variant: Variant) -> bool:
    """Tell whether the variant has what the axis sets: an app for a config, or else a model."""
    if axis.startswith("config."):
        return isinstance(variant, AppVariant)
    if axis.startswith("override."):
        return isinstance(variant, AppVariant) and variant.app.captures
    if axis == "model" and callable(entry.raw):  # the variant is nothing but its own model
        return False
    return variant.model is not None


def _draft(entry: VariantEntry, shared: Shared, combination: Combination) -> VariantDraft:
    if isinstance(entry.raw, Variant):
        return VariantDraft(replace(entry.raw, name=entry.name))
    raw = entry.raw
    inline_prompt = None
    if callable(raw):
        raw = {"model": raw}
    elif isinstance(raw, Path) or (isinstance(raw, str) and is_file_name(raw)):
        raw = {"file": raw}
    elif isinstance(raw, str):
        inline_prompt = str(raw)
        raw = {}
    keys = _with_combination(VariantKeys.parse(raw or {}, entry.place), combination)
    builder = VariantBuilder(keys, raw=raw, place=entry.place, shared=shared)
    return VariantDraft(*builder.build(entry.name, inline_prompt))


def _with_combination(keys: VariantKeys, combination: Combination) -> VariantKeys:
    """Give the keys with the model, params, config and override that a sweep's combination sets."""
    changes: Json = {}
    for axis, setting in combination.items():
        param = param_of(axis)
        if axis == "model":
            changes["model"] = setting.typed
        elif param:
            params = changes.setdefault("params", params_as_data(keys.params))
            params[param] = setting.typed
        else:
            key, _, name = axis.partition(".")  # the key is `config` or `override`
            changes.setdefault(key, dict(getattr(keys, key) or {}))[name] = setting.typed
    return keys.model_copy(update=changes)


def read_params(raw: object, place: Place) -> Json:
    """Check a `params` value that may be anything, and give it as data."""
    if raw is None:
        return {}
    try:
        pairs = check_param_pairs(raw)
    except ValueError as error:
        raise place.error(str(error)) from None
    return params_as_data(pairs)


def variant_entries(
    listing: VariantListing | None, place: Place, folder: Path
) -> Iterator[VariantEntry]:
    """Yield the entries of a suite's `variants`, which is a mapping, a list or a folder's path."""
    if isinstance(listing, Mapping):
        for name, raw in listing.items():
            yield VariantEntry(str(name), raw, place.at(listing, str(name)))
    elif isinstance(listing, str | Path):
        yield from _folder_entries(folder / listing, place)
    elif listing is not None:
        for index, raw in enumerate(listing):
            yield list_entry(raw, index, place.at(listing, index))


def _folder_entries(folder: Path, place: Place) -> Iterator[VariantEntry]:
    """Yield a folder's prompt files in natural order, with v2 before v10."""
    files = [
        file
        for file in folder.glob("[!.]*")
        if file.suffix.lower() in PROMPT_SUFFIXES and file.stem.lower() != "readme"
    ]
    if not files:
        raise place.error(
            f"{folder} is not a folder with prompt files. Put v1.txt, v2.txt ... in it."
        )
    for file in sorted(files, key=lambda file: natural_order(file.stem)):
        yield VariantEntry(file.stem, {"file": file.absolute()}, Place(str(file)))


def list_entry(raw: object, index: int, place: Place) -> VariantEntry:
    """Name an item of a list by its `name` key, by its file, or else by its position."""
    if isinstance(raw, Mapping) and "name" in raw:
        other_keys = {key: value for key, value in raw.items() if key != "name"}
        return VariantEntry(as_text(raw["name"]), other_keys, place)
    if isinstance(raw, str | Path) and Path(raw).suffix.lower() in PROMPT_SUFFIXES:
        return VariantEntry(Path(raw).stem, {"file": raw}, place)
    return VariantEntry(f"v{index + 1}", raw, place)
