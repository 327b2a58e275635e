"""The fields of some expected JSON, their paths, and what was found at each."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from workbench.graders.marking import Bound
from workbench.util.values import Json


class Expected(NamedTuple):
    """A part of the expected JSON: an object, a list or, with neither, one field."""

    field: str  # its path, with [] for any item
    value: Any
    keys: dict[str, "Expected"] | None = None
    items: list["Expected"] | None = None
    bound: Bound | None = None  # from `compare`


class FieldResult(NamedTuple):
    field: str
    at: str  # its path, with each item's position
    expected: object
    got: object
    status: Literal["right", "wrong", "missing"]
    reason: str = ""
    cost: float | None = 0.0


def path_to(before: str, key: object) -> str:
    return f"{before}.{key}" if before else str(key)


def means(name: str, field: str) -> bool:
    """Whether a name in an option means this field: its whole path, or the end of that.

    >>> means("price", "items[].price"), means("items.price", "items[].price")
    (True, True)
    """
    return f".{field.replace('[]', '')}".endswith("." + re.sub(r"\[\*?\]", "", name).lstrip("."))


def parts_of(value: object, field: str) -> Iterator[tuple[str, object]]:
    """Every object and value in some JSON, and every empty list, with its path."""
    if isinstance(value, list) and value:
        for item in value:
            yield from parts_of(item, f"{field}[]")
        return
    yield field, value
    for key, item in value.items() if isinstance(value, dict) else ():
        yield from parts_of(item, path_to(field, key))


def is_plain(want: Expected) -> bool:
    return want.keys is None and all(map(is_plain, want.items or ()))


def leaves_of(want: Expected, at: str) -> Iterator[tuple[Expected, str]]:
    if is_plain(want):
        yield want, at
        return
    for key, part in (want.keys or {}).items():
        yield from leaves_of(part, path_to(at, key))
    for index, item in enumerate(want.items or ()):
        yield from leaves_of(item, f"{at}[{index}]")


def value_at(item: object, field: str, start: str) -> object:
    return next((value for path, value in parts_of(item, start) if path == field), None)


def missing(want: Expected, at: str) -> FieldResult:
    return FieldResult(want.field, at, want.value, None, "missing", "missing")


def as_detail(finding: FieldResult) -> Json:
    keys = finding._asdict()
    del keys["cost"]
    return keys | {"field": finding.field or "[]"}
