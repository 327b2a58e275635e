"""A test case."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from workbench.core.errors import Place
from workbench.core.values import as_text, fold, is_blank, shorten

if TYPE_CHECKING:
    from workbench.core.grade import Check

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
    graders: tuple[Check, ...] = ()
    tags: tuple[str, ...] = ()
    priority: str = "medium"
    split: str = "dev"
    retired: bool = False
    threshold: float | None = None
    place: Place = field(default=Place(), repr=False)

    @property
    def name(self) -> str:
        """What is shown in place of the input, or an empty text."""
        return as_text(self.fields.get("name"))

    @property
    def input(self) -> str:
        """The `input` field as text or, where there is none, every input field."""
        if "input" in self.fields:
            return as_text(self.fields["input"])
        inputs = ((k, v) for k, v in self.fields.items() if k not in DESCRIPTIVE)
        return "\n".join(f"{key}: {as_text(value)}" for key, value in inputs)

    @property
    def expected(self) -> Any:
        """The expected value: text, a list or a mapping. None if it is missing or empty."""
        value = self.fields.get("expected")
        if is_blank(value):
            return None
        return value if isinstance(value, list | dict) else as_text(value)

    def __getitem__(self, name: str) -> Any:
        key = self._key(name)
        if key is None:
            raise KeyError(name)
        return self.fields[key]

    def __contains__(self, name: str) -> bool:
        return self._key(name) is not None

    def get(self, name: str, default: Any = None) -> Any:
        """A field, whatever its name's letter case, or else the default."""
        key = self._key(name)
        return default if key is None else self.fields[key]

    def _key(self, name: str) -> str | None:
        if name in self.fields:
            return name
        folded = fold(name)
        return next((key for key in self.fields if fold(key) == folded), None)


def mention(case: Case) -> str:
    """A case in a sentence. An id that nobody typed says nothing, so its text goes with it.

    >>> mention(Case("late", {"id": "late"})), mention(Case("3f2a", {"input": "Where\\nis it?"}))
    ('late', '3f2a “Where is it?”')
    """
    if not is_blank(case.fields.get("id")):
        return case.id
    return f"{case.id} “{shorten(' '.join((case.name or case.input).split()), 40)}”"


def mentions(ids: Sequence[str], cases: Mapping[str, Case], most: int = 5) -> str:
    """The first few of these cases, and how many more there are."""
    named = [mention(cases[each]) if each in cases else each for each in ids[:most]]
    return ", ".join(named + ([f"{len(ids) - most:,} more"] if len(ids) > most else []))
