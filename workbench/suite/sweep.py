"""A suite's `sweep`: the models, params and configs that its variants are crossed with."""

from collections.abc import Collection, Mapping
from itertools import product
from math import prod
from typing import NamedTuple

from workbench.core.errors import Place, suggest
from workbench.usercode.calling import function_name
from workbench.util.values import Json, as_data, as_text, quote

WELL_KNOWN = ("max_tokens", "temperature", "top_p", "top_k", "stop", "seed", "reasoning_effort")
MOST_VARIANTS = 1000


class Setting(NamedTuple):
    """One value on one axis, as it was typed and as it is shown."""

    typed: object
    shown: object


Combination = dict[str, Setting]


class Sweep:
    def __init__(self, raw: object, place: Place) -> None:
        if not isinstance(raw, Mapping | None):
            raise place.error("a sweep is lists by axis, such as {temperature: [0, 0.7]}.")
        self.place, keys = place, dict(raw or {})
        left_out = keys.pop("exclude", None) or []
        self.axes = {
            str(key): _settings(str(key), values, place.at(raw, key))
            for key, values in keys.items()
        }
        if len({param_of(axis) or axis for axis in self.axes}) < len(self.axes):
            raise place.error("two axes set the same param. Keep one of them.")
        if (size := prod(map(len, self.axes.values()))) > MOST_VARIANTS:
            raise place.error(
                f"this makes {size:,} combinations, and the limit is {MOST_VARIANTS:,}."
            )
        listed = left_out if isinstance(left_out, list) else [left_out]
        self._left_out = [self._rule(rule, place.at(raw, "exclude")) for rule in listed]

    def combinations(self, axes: Collection[str], prompt: str) -> list[Combination]:
        """Of the axes that apply to a variant, without those that `exclude` lists."""
        found = [
            dict(zip(axes, each, strict=True))
            for each in product(*map(self.axes.__getitem__, axes))
        ]
        return [
            each for each in found if not any(_fits(rule, each, prompt) for rule in self._left_out)
        ]

    def check_prompts(self, names: Collection[str]) -> None:
        for name in (rule["prompt"] for rule in self._left_out if "prompt" in rule):
            if name not in names:
                raise self.place.error(
                    f"`exclude` names no variant {name!r}. {suggest(name, names)}"
                )

    def _rule(self, raw: object, place: Place) -> Json:
        if not (isinstance(raw, Mapping) and raw):
            raise place.error("list combinations, such as [{model: local, temperature: 0}].")
        rule: Json = {}
        for axis, value in raw.items():
            if axis == "prompt":
                rule[axis] = as_text(value)
                continue
            if axis not in self.axes:
                raise place.error(
                    f"{axis!r} is not an axis. {suggest(axis, [*self.axes, 'prompt'])}"
                )
            settings, wanted = self.axes[axis], as_data(value)
            rule[axis] = next((s for s in settings if wanted in (as_data(s.typed), s.shown)), None)
            if rule[axis] is None:
                hint = suggest(as_text(value), [as_text(each.shown) for each in settings])
                raise place.error(f"{axis} is never {quote(value)} here. {hint}")
        return rule


def param_of(axis: str) -> str | None:
    return (
        axis
        if axis in WELL_KNOWN
        else axis.partition(".")[2]
        if axis.startswith("params.")
        else None
    )


def name_of(prompt: str, combination: Combination) -> str:
    parts = (
        f"{axis.rpartition('.')[2]}={as_text(s.shown) or 'null'}" for axis, s in combination.items()
    )
    return f"{prompt}@{','.join(parts)}" if combination else prompt


def _fits(rule: Json, combination: Combination, prompt: str) -> bool:
    return all(
        (prompt if axis == "prompt" else combination.get(axis)) == value
        for axis, value in rule.items()
    )


def _settings(axis: str, values: object, place: Place) -> list[Setting]:
    kind, _, name = axis.partition(".")
    if not (axis in ("model", *WELL_KNOWN) or (kind in ("params", "config") and name)):
        hint = suggest(axis, ["model", *WELL_KNOWN, "exclude"])
        raise place.error(f"this is no axis. {hint} Write any other as params.NAME or config.NAME.")
    typed = list(values) if isinstance(values, list | tuple) else [values]
    if not typed:
        raise place.error("this axis has no values. List some, or remove it.")
    settings: list[Setting] = []
    for value in typed:
        shown = _model_name(value) if axis == "model" else as_data(value)
        if any(as_data(other.typed) == as_data(value) for other in settings):
            raise place.error(f"{quote(shown)} is there twice. Keep one.")
        is_taken = any(other.shown == shown for other in settings)
        settings.append(Setting(value, f"{shown}#{len(settings) + 1}" if is_taken else shown))
    return settings


def _model_name(raw: object) -> str:
    named = raw.get("id") if isinstance(raw, Mapping) else raw
    return function_name(named) if callable(named) else as_text(named)
