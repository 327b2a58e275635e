"""Reaching into nested rows, by paths such as `paragraphs.qas` and `answers.text`."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from workbench.core.errors import suggest
from workbench.files.rows import Row
from workbench.util.values import data_in, fold

ABSENT = object()


def value_at(value: object, path: str) -> Any:
    """What a dotted path leads to, or ABSENT. Through a list, it is each item's part,
    unless the path gives an item's position, from 0.

    >>> value_at({"answers": [{"text": "a"}, {"text": "b"}]}, "answers.text")
    ['a', 'b']
    """
    value = data_in(value)
    step, _, rest = path.partition(".")
    if isinstance(value, list) and step.isdecimal():
        item = value[int(step)] if int(step) < len(value) else ABSENT
        return value_at(item, rest) if rest else item
    if isinstance(value, list):
        parts = [part for item in value if (part := value_at(item, path)) is not ABSENT]
        return parts or (ABSENT if value else None)
    for key, item in value.items() if isinstance(value, Mapping) else ():
        if fold(key) == fold(path):
            return None if item == [] else item
        if fold(path).startswith(f"{fold(key)}."):
            return value_at(item, fold(path)[len(fold(key)) + 1 :])
    return ABSENT


def lists_of_rows(fields: Mapping[str, object]) -> list[str]:
    """The fields that hold a list of mappings."""
    return [k for k, v in fields.items() if isinstance(v, list) and v and isinstance(v[0], Mapping)]


def rows_at(rows: Iterable[Row], path: str) -> Iterator[Row]:
    """A row for each item of the list at this path, with the fields of the levels above it."""
    step, _, rest = path.partition(".")
    for fields, place in rows:
        key = next((name for name in fields if fold(name) == fold(step)), step)
        items = fields.get(key)
        if not isinstance(items, list) or not all(isinstance(item, Mapping) for item in items):
            hint = suggest(step, lists_of_rows(fields))
            raise place.error(f"`rows` names {step!r}, which is no list of rows here. {hint}")
        above = {k: v for k, v in fields.items() if k != key and fold(k) != "id"}
        inner = [
            Row(above | item, place.at(fields, key).at(items, i)) for i, item in enumerate(items)
        ]
        yield from rows_at(inner, rest) if rest else inner
