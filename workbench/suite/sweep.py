"""A suite's `sweep`: the models, params and configs that its variants are crossed with."""

from collections.abc import Collection, Mapping
from itertools import product
from math import prod
from typing import NamedTuple

from workbench.core.errors import Place, suggest
from workbench.core.model import Model
from workbench.suite.schema_classes import shown_value
from workbench.usercode.calling import function_name
from workbench.util.values import Json, as_data, as_text, quote

# The params that can be an axis without the prefix `params.`.
WELL_KNOWN = ("max_tokens", "temperature", "top_p", "top_k", "stop", "seed", "reasoning_effort")
MOST_VARIANTS = 1000


class Setting(NamedTuple):
    """One value on one axis, as it was typed and as it is shown."""

    typed: object
    shown: object


Combination = dict[str, Setting]  # by axis


class Sweep:
    """The axes of a sweep, each with its values, and the combinations that it leaves out."""

    def __init__(self, raw: Mapping[str, object] | None, place: Place) -> None:
        self.place = place
        keys = dict(raw or {})
        excluded = keys.pop("exclude", None) or []
        self.axes = {
            str(axis): _settings(str(axis), values, place.at(raw, axis))
            for axis, values in keys.items()
        }
        self._check_axes()
        if not isinstance(excluded, list):
            excluded = [excluded]
        self._exclusions = [self._exclusion(item, place.at(raw, "exclude")) for item in excluded]

    def combinations(self, axes: Collection[str], prompt: str) -> list[Combination]:
        """List the combinations of these axes for a prompt, without those that `exclude` lists."""
        combinations = []
        for settings in product(*(self.axes[axis] for axis in axes)):
            combination = dict(zip(axes, settings, strict=True))
            if not any(_matches(exclusion, combination, prompt) for exclusion in self._exclusions):
                combinations.append(combination)
        return combinations

    def model_beside(self, own: Model, setting: Setting) -> Setting:
        """Read a model of the sweep for a variant that has its `own` model.

        The name of that model means that model, with its address and price. Another name could
        mean the same server or the vendor's, and a wrong guess would send cases to the wrong one.
        """
        name = setting.typed
        if not isinstance(name, str):
            return setting
        if name == str(own):
            return setting._replace(typed=own)
        if own.base_url and name.startswith(f"{own.provider}:"):
            raise self.place.error(
                f"it is unclear which server has {name}, since {own} has its own `base_url`. "
                f"For that server, write {{id: {name}, base_url: ...}}, with any `api_key_env`. "
                f"For the vendor's server, write {{id: {name}}}."
            )
        return setting

    def check_prompts(self, names: Collection[str]) -> None:
        """Raise InputError if `exclude` names a prompt that is none of these."""
        for exclusion in self._exclusions:
            name = exclusion.get("prompt")
            if name is not None and name not in names:
                raise self.place.error(
                    f"`exclude` names the prompt {name!r}, but there is no such variant. "
                    f"{suggest(name, names)}"
                )

    def _check_axes(self) -> None:
        things_set = {param_of(axis) or axis for axis in self.axes}
        if len(things_set) < len(self.axes):
            raise self.place.error("two keys of the sweep set the same param. Keep one of them.")
        size = prod(len(settings) for settings in self.axes.values())
        if size > MOST_VARIANTS:
            raise self.place.error(
                f"this makes {size:,} combinations, and the limit is {MOST_VARIANTS:,}. "
                "List fewer values."
            )

    def _exclusion(self, raw: object, place: Place) -> Json:
        """Read an item of `exclude`: a Setting for each of its axes, and a name under `prompt`."""
        if not (isinstance(raw, Mapping) and raw):
            raise place.error(
                "list the combinations to leave out, as in [{model: local, temperature: 0}]."
            )
        exclusion: Json = {}
        for axis, value in raw.items():
            if axis == "prompt":
                exclusion[axis] = as_text(value)
            else:
                exclusion[axis] = self._find_setting(axis, value, place)
        return exclusion

    def _find_setting(self, axis: str, value: object, place: Place) -> Setting:
        if axis not in self.axes:
            raise place.error(
                f"the sweep does not vary {axis!r}. {suggest(axis, [*self.axes, 'prompt'])}"
            )
        wanted = as_data(value)
        for setting in self.axes[axis]:
            if wanted in (as_data(setting.typed), setting.shown):
                return setting
        hint = suggest(as_text(value), [as_text(setting.shown) for setting in self.axes[axis]])
        raise place.error(f"the sweep's values for {axis} do not include {quote(value)}. {hint}")


def param_of(axis: str) -> str | None:
    """Give the name of the param that an axis sets, or None if it sets anything else."""
    if axis in WELL_KNOWN:
        return axis
    if axis.startswith("params."):
        return axis.removeprefix("params.")
    return None


def name_of(prompt: str, combination: Combination) -> str:
    """Name a swept variant, as in `v1@model=local,temperature=0`."""
    if not combination:
        return prompt
    parts = []
    for axis, setting in combination.items():
        short_axis = axis.rpartition(".")[2]
        value = as_text(setting.shown) or "null"
        parts.append(f"{short_axis}={value}")
    return f"{prompt}@{','.join(parts)}"


def _matches(exclusion: Json, combination: Combination, prompt: str) -> bool:
    actual = {**combination, "prompt": prompt}
    return all(actual.get(axis) == value for axis, value in exclusion.items())


def _is_axis(axis: str) -> bool:
    if axis == "model" or axis in WELL_KNOWN:
        return True
    kind, _, name = axis.partition(".")
    return kind in ("params", "config", "override") and name != ""


def _settings(axis: str, values: object, place: Place) -> list[Setting]:
    """Read the values of an axis. One that would look like an earlier one gets a number."""
    if not _is_axis(axis):
        hint = suggest(axis, ["model", *WELL_KNOWN, "exclude"])
        raise place.error(
            f"a sweep does not know the setting {axis!r}. {hint} "
            "Write any other setting as params.NAME, config.NAME or override.NAME."
        )
    if not isinstance(values, list | tuple):
        values = [values]
    if not values:
        raise place.error("this list has no values. Add some, or remove the key.")
    settings: list[Setting] = []
    for value in values:
        shown = model_name(value) if axis == "model" else shown_value(value)
        if any(as_data(earlier.typed) == as_data(value) for earlier in settings):
            raise place.error(f"{quote(shown)} is there twice. Keep one.")
        if any(earlier.shown == shown for earlier in settings):
            shown = f"{shown}#{len(settings) + 1}"
        settings.append(Setting(value, shown))
    return settings


def model_name(raw: object) -> str:
    model_id = raw.get("id") if isinstance(raw, Mapping) else raw
    if callable(model_id):
        return function_name(model_id)
    return as_text(model_id)
