"""A test case."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from workbench.core.errors import Place
from workbench.util.choices import LETTERED, choices_of, lettered
from workbench.util.values import Json, as_text, fold, is_blank

T = TypeVar("T")

_ABSENT = object()

PRIORITIES = ("high", "medium", "low")
SPLITS = ("dev", "holdout")
# Fields that describe a case. Every other field is one of its inputs.
DESCRIPTIVE = frozenset(
    {"id", "name", "expected", "graders", "tags", "priority", "split", "retired", "threshold"}
    | {"conditions", "checks", "category", "metadata"}
    | {"expected_keywords", "expected_not", "min_length", "max_length"}
)


@dataclass(frozen=True, slots=True, eq=False)
class Case:
    """One row of the matrix. `case["city"]` and `case.get("city")` read any of its fields."""

    id: str
    fields: Mapping[str, Any]
    graders: tuple[Any, ...] = ()  # its own, each a `graders.base.Grader`
    tags: tuple[str, ...] = ()
    priority: str = "medium"
    split: str = "dev"
    retired: bool = False
    threshold: float | None = None
    place: Place = field(default=Place(), repr=False)
    from_table: bool = field(default=False, repr=False)  # rather than typed into the suite
    unquoted: Collection[str] = field(default=(), repr=False)  # fields that YAML may mean as data

    @property
    def name(self) -> str:
        """What is shown in place of the input, or an empty text."""
        return as_text(self.fields.get("name"))

    @property
    def input(self) -> str:
        """The `input` field as text or, where there is none, every input field."""
        if "input" in self.fields:
            return as_text(self.fields["input"])
        return "\n".join(f"{k}: {as_text(value)}" for k, value in inputs_of(self.fields).items())

    @property
    def expected(self) -> Any:
        """The expected value: text, a list or a mapping. None if it is missing or empty."""
        value = self.fields.get("expected")
        if is_blank(value):
            return None
        return value if isinstance(value, list | dict) else as_text(value)

    def __getitem__(self, name: str) -> Any:
        if (value := self.get(name, _ABSENT)) is _ABSENT:
            raise KeyError(name)
        return value

    def __contains__(self, name: str) -> bool:
        return self.get(name, _ABSENT) is not _ABSENT

    def get(self, name: str, default: object = None) -> Any:
        """A field, whatever its name's letter case, or else the default."""
        if name in self.fields:
            return self.fields[name]
        wanted = _evened(name)
        for key, value in self.fields.items():
            if _evened(key) == wanted:
                return value
        return (wanted == LETTERED and lettered(choices_of(self.fields))) or default


class AllCases:
    """Every case of a suite, so that a grade never depends on which of them a run picked."""

    def __init__(self, cases: Sequence[Case] = ()) -> None:
        self.cases = cases
        self._known: Json = {}

    def once(self, key: str, work_out: Callable[[], T]) -> T:
        if key not in self._known:
            self._known[key] = work_out()
        known: T = self._known[key]
        return known


def inputs_of(fields: Mapping[str, T], outputs: Collection[str] = ()) -> dict[str, T]:
    """The fields that a case asks with. `outputs` has the folded names of recorded columns."""
    return {k: v for k, v in fields.items() if k not in DESCRIPTIVE and fold(k) not in outputs}


def normalised_inputs(case: Case, unread: Collection[str]) -> tuple[str, ...]:
    """Its inputs, with letter case and spacing evened out. Cases that share these are repeats."""
    inputs = sorted(inputs_of(case.fields, unread).items())
    return tuple(" ".join(as_text(value).casefold().split()) for _, value in inputs)


def _evened(name: str) -> str:
    return fold(name if name.isascii() else unicodedata.normalize("NFC", name))


def with_fields(case: Case, /, **fields: object) -> Case:
    unquoted = [name for name in case.unquoted if name not in fields]
    return replace(case, fields={**case.fields, **fields}, unquoted=unquoted)
