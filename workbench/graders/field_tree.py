"""Expected JSON as a tree of fields, with their paths, and the result of checking one field."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from workbench.graders.cell_grading import Bound
from workbench.util.values import Json


class Expected(NamedTuple):
    """A part of the expected JSON: an object, a list or, with neither, one field."""

    field: str  # its path, with [] for any item
    value: Any
    keys: dict[str, "Expected"] | None = None  # if it is an object
    items: list["Expected"] | None = None  # if it is a list
    bound: Bound | None = None  # the grader that `compare` gives for it


class FieldResult(NamedTuple):
    """What an answer has in one field, and whether that is right."""

    field: str  # its path, with [] for any item
    at: str  # its path, with each item's position
    expected: object
    got: object
    status: Literal["right", "wrong", "missing"]
    reason: str = ""
    cost: float | None = 0.0


def path_to(parent: str, key: object) -> str:
    return f"{parent}.{key}" if parent else str(key)


def means(name: str, field: str) -> bool:
    """Tell whether a name in an option means this field: its whole path, or the end of that.

    >>> means("price", "items[].price"), means("items.price", "items[].price")
    (True, True)
    """
    path = field.replace("[]", "")
    ending = re.sub(r"\[\*?\]", "", name).lstrip(".")
    return f".{path}".endswith(f".{ending}")


def parts_of(value: object, field: str) -> Iterator[tuple[str, object]]:
    """Yield the path and content of every object, plain value and empty list in some JSON."""
    if isinstance(value, list) and value:
        for item in value:
            yield from parts_of(item, f"{field}[]")
        return
    yield field, value
    if isinstance(value, dict):
        for key, item in value.items():
            yield from parts_of(item, path_to(field, key))


def is_plain(want: Expected) -> bool:
    """Tell whether a part has no object in it. Such a part counts as one field, even as a list."""
    return want.keys is None and all(map(is_plain, want.items or ()))


def leaves_of(want: Expected, at: str) -> Iterator[tuple[Expected, str]]:
    """Yield each field of a part that is at the path `at`, with the field's own path."""
    if is_plain(want):
        yield want, at
        return
    for key, part in (want.keys or {}).items():
        yield from leaves_of(part, path_to(at, key))
    for index, item in enumerate(want.items or ()):
        yield from leaves_of(item, f"{at}[{index}]")


def value_at(item: object, field: str, item_field: str) -> object:
    """Give the value of a field within a list's item, whose own path is `item_field`."""
    for path, value in parts_of(item, item_field):
        if path == field:
            return value
    return None


def missing(want: Expected, at: str) -> FieldResult:
    """Give the result of a field that the answer lacks."""
    return FieldResult(want.field, at, want.value, got=None, status="missing", reason="missing")


def checked(
    want: Expected, got: object, at: str, *, passed: bool, reason: str, cost: float | None = 0.0
) -> FieldResult:
    """Give the result of a field that the answer has."""
    status: Literal["right", "wrong"] = "right" if passed else "wrong"
    return FieldResult(want.field, at, want.value, got=got, status=status, reason=reason, cost=cost)


def surplus(first: Expected, item: object, at: str) -> list[FieldResult]:
    """Give the results of an item too many: each field of the `first` expected item is wrong."""
    results = []
    for field in sorted({leaf.field for leaf, _ in leaves_of(first, "")}):
        result = FieldResult(
            field=field,
            at=at + field.removeprefix(first.field),
            expected=None,
            got=value_at(item, field, first.field),
            status="wrong",
            reason="one item too many",
        )
        results.append(result)
    return results


def as_detail(result: FieldResult) -> Json:
    """Give a field's result as it is kept in the grade's details."""
    detail = result._asdict()
    del detail["cost"]
    detail["field"] = result.field or "[]"
    return detail
