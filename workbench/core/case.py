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
    """One test case of a suite: its inputs and, usually, the expected answer.

    You get cases from `suite.cases`, and your Python graders can take one as `case`. Read any
    column of your table with `case["city"]` or `case.get("city")`.

    Attributes:
        id: The case's id, which is unique in its suite.
        fields: Every field of the case, by name.
        graders: The graders that only this case has.
        tags: Its tags.
        priority: `high`, `medium` or `low`.
        split: `dev` for an everyday case, or `holdout`.
        retired: Whether the case is left out of every run.
        threshold: The weighted mean score at which the case passes. If it is None, every grader
            must pass.
        place: The file and the line that the case came from, as error messages show them.
        from_table: Whether it came from a table, rather than from the suite's own file.
        unquoted: The fields that were written in YAML without quotes. It is for internal use.

    Example:
        case = wb.load("my-suite").cases[0]
        print(case.id, case.input, case.expected)
        print(case.get("language", "English"))
    """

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
        """The case's `name` field, which is shown in place of its input. It may be empty."""
        return as_text(self.fields.get("name"))

    @property
    def input(self) -> str:
        """The `input` field as text. Without that field, a `name: value` line for each input."""
        if "input" in self.fields:
            return as_text(self.fields["input"])
        return "\n".join(f"{k}: {as_text(value)}" for k, value in inputs_of(self.fields).items())

    @property
    def expected(self) -> Any:
        """The expected answer: text, a list or a mapping. It is None if the case has none."""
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
        """Give the value of one field.

        Args:
            name: The field's name, in any letter case.
            default: What to give if the case has no such field.
        """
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
