"""Reaching into nested rows, by paths such as `paragraphs.qas` and `answers.text`."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from workbench.core.errors import suggest
from workbench.files.rows import Row
from workbench.util.values import data_in, fold

ABSENT = object()


def value_at(value: object, path: str) -> Any:
    """What a dotted path leads to, or ABSENT.

    At a list, a number picks one item, counted from 0. A name gives that part of every item.

    >>> value_at({"answers": [{"text": "a"}, {"text": "b"}]}, "answers.text")
    ['a', 'b']
    """
    value = data_in(value)
    if isinstance(value, list):
        return _value_in_list(value, path)
    if isinstance(value, Mapping):
        return _value_in_mapping(value, path)
    return ABSENT


def _value_in_list(items: list[object], path: str) -> object:
    step, _, rest = path.partition(".")
    if step.isdecimal():
        if int(step) >= len(items):
            return ABSENT
        item = items[int(step)]
        return value_at(item, rest) if rest else item
    if not items:
        return None
    parts = [value_at(item, path) for item in items]
    return [part for part in parts if part is not ABSENT] or ABSENT


def _value_in_mapping(fields: Mapping[str, object], path: str) -> object:
    """Match whole keys against the start of the path, since a key may have a dot in it."""
    path = fold(path)
    for key, item in fields.items():
        if fold(key) == path:
            return None if item == [] else item
        prefix = f"{fold(key)}."
        if path.startswith(prefix):
            return value_at(item, path.removeprefix(prefix))
    return ABSENT


def leads_into(path: str, name: str) -> bool:
    """Whether a dotted path starts at the field of this name, and goes on inside it."""
    return fold(path).startswith(f"{fold(name)}.")


def with_value_at(value: object, path: str, new: object) -> Any:
    """A copy in which `value_at` finds `new`. What the path needs and does not find is added.

    >>> with_value_at({"answers": [{"text": "a", "start": 3}]}, "answers.text", ["b", "c"])
    {'answers': [{'text': 'b', 'start': 3}, {'text': 'c'}]}
    """
    if not path:
        return new
    value = data_in(value)
    step, _, rest = path.partition(".")
    if isinstance(value, Mapping):
        for key, item in value.items():
            if fold(key) == fold(path) or leads_into(path, key):
                inside = ".".join(path.split(".")[key.count(".") + 1 :])
                return {**value, key: with_value_at(item, inside, new)}
        return {**value, step: with_value_at(None, rest, new)}
    items = list(value) if isinstance(value, list) else []
    if step.isdecimal():
        items += [None] * (int(step) + 1 - len(items))
        items[int(step)] = with_value_at(items[int(step)], rest, new)
        return items
    if items and isinstance(new, list):
        items += [{}] * len(new)
        return [with_value_at(item, path, part) for item, part in zip(items, new, strict=False)]
    return {step: with_value_at(None, rest, new)}


def lists_of_rows(fields: Mapping[str, object]) -> list[str]:
    """The names of the fields that hold a list of mappings."""
    return [
        name
        for name, value in fields.items()
        if isinstance(value, list) and value and isinstance(value[0], Mapping)
    ]


def rows_at(rows: Iterable[Row], path: str) -> Iterator[Row]:
    """A row for each item of the list at this path, with the fields of the levels above it."""
    step, _, rest = path.partition(".")
    for fields, place in rows:
        key = next((name for name in fields if fold(name) == fold(step)), step)
        items = fields.get(key)
        if not isinstance(items, list) or not all(isinstance(item, Mapping) for item in items):
            hint = suggest(step, lists_of_rows(fields))
            raise place.error(f"`rows` names {step!r}, which is not a list of rows here. {hint}")
        inherited = {
            name: value for name, value in fields.items() if name != key and fold(name) != "id"
        }
        list_place = place.at(fields, key)
        inner_rows = [
            Row(inherited | item, list_place.at(items, index)) for index, item in enumerate(items)
        ]
        if rest:
            yield from rows_at(inner_rows, rest)
        else:
            yield from inner_rows
