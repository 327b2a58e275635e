"""An answer's JSON beside an expected Pydantic instance, which JSON can spell in several ways.

A decimal may be a number or a text, a set has no order, and a default may be left out. Only the
types of the instance's values count here. None of its validators is run on the answer.
"""

from contextlib import suppress
from datetime import datetime, time, timedelta
from decimal import Decimal
from functools import cache
from typing import Any
from uuid import UUID

from pydantic import BaseModel, RootModel, TypeAdapter, ValidationError

from workbench.graders.json_text import difference
from workbench.util.instances import InstanceData, keys_of_field
from workbench.util.values import Json, to_json

_SPELLED_TYPES = (Decimal, datetime, time, timedelta, UUID)
_MOST_PAIRS = 10_000  # of items to try against each other; past it they pair in order


def spelled_like(want: object, got: object, value: object = None) -> Any:
    """Give `got`, with each part that means what `want` has there spelled as in `want`.

    `value` is the part of an instance that `want` is the data of.
    """
    if isinstance(want, InstanceData):
        value = want.instance
    if isinstance(value, RootModel):
        value = value.root
    if isinstance(want, dict) and isinstance(got, dict):
        if isinstance(value, BaseModel):
            return _fields_spelled_like(want, got, value)
        values = dict(zip(want, _items_of(value, len(want)), strict=True))
        return {key: spelled_like(want.get(key), got[key], values.get(key)) for key in got}
    if isinstance(want, list) and isinstance(got, list):
        if isinstance(value, set | frozenset):
            return sorted(got, key=to_json)
        return _items_spelled_like(want, got, value)
    if _means(got, value):
        return want
    return got


def _fields_spelled_like(want: Json, got: Json, instance: BaseModel) -> Json:
    spelled = dict(got)
    for name, field in type(instance).model_fields.items():
        keys = keys_of_field(instance, name)
        key = keys[0]
        if key not in want:
            continue
        value = getattr(instance, name)
        given_keys = [other for other in keys if other in spelled]
        if given_keys:
            spelled[key] = spelled_like(want[key], spelled.pop(given_keys[0]), value)
        elif not field.is_required():
            default = field.get_default(call_default_factory=True, validated_data=dict(instance))
            if value == default:
                spelled[key] = want[key]
    return spelled


def _items_spelled_like(want: list[Any], got: list[Any], value: object) -> list[Any]:
    """Spell each item like the one in its place or else, since order may not count, its equal."""
    if value is None and not any(isinstance(item, InstanceData) for item in want):
        return got
    pairs = list(zip(want, _items_of(value, len(want)), strict=True))
    others = pairs if len(want) * len(got) <= _MOST_PAIRS else []
    spelled = []
    for index, item in enumerate(got):
        in_place = pairs[index : index + 1]
        for wanted, wanted_value in [*in_place, *others]:
            if difference(wanted, spelled_like(wanted, item, wanted_value)) is None:
                item = wanted
                break
        else:
            for wanted, wanted_value in in_place:
                item = spelled_like(wanted, item, wanted_value)
        spelled.append(item)
    return spelled


def _items_of(value: object, count: int) -> list[object]:
    """List the values in a mapping or a list of this size. For anything else, each is None."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple) and len(value) == count:
        return list(value)
    return [None] * count


def _means(got: object, value: object) -> bool:
    """Tell whether some JSON is a spelling of a decimal, a time or a UUID."""
    for kind in _SPELLED_TYPES:
        if isinstance(value, kind):
            with suppress(ValidationError):
                return bool(_adapter(kind).validate_json(to_json(got)) == value)
    return False


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
