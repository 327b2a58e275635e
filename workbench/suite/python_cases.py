"""Cases that are given as Python objects: a DataFrame's rows, Pydantic instances, or `Case`s."""

from collections.abc import Hashable
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from pydantic import BaseModel

from workbench.core.case import Case
from workbench.core.errors import Place
from workbench.suite.cases import field_data
from workbench.util.values import Json

_SETTINGS = ("tags", "priority", "split", "retired", "threshold")
_SHORTHANDS = ("expected_keywords", "expected_not", "min_length", "max_length")


class IndexType(NamedTuple):
    """What a DataFrame's index has besides its labels."""

    names: tuple[Hashable, ...]
    dtype: Any
    has_levels: bool  # it is a MultiIndex


@dataclass(frozen=True, slots=True, eq=False)
class FrameCase(Case):
    """A case from a DataFrame, with its label in the index. The label is in no hash."""

    label: Hashable = field(kw_only=True, repr=False)
    index_type: IndexType = field(kw_only=True, repr=False)


def with_index_labels(cases: list[Case], source: Any, place: Place) -> list[Case]:
    """Give each case the label of its row, if `source` is a DataFrame. `place` is the source's."""
    if not hasattr(source, "iloc"):
        return cases
    index = source.index
    index_type = IndexType(tuple(index.names), index.dtype, has_levels=hasattr(index, "levels"))
    labels = {place.at(None, position).path: label for position, label in enumerate(index)}
    names = [attribute.name for attribute in fields(Case)]
    labelled: list[Case] = []
    for case in cases:
        attributes = {name: getattr(case, name) for name in names}
        label = labels[case.place.path]
        labelled.append(FrameCase(**attributes, label=label, index_type=index_type))
    return labelled


def with_objects_as_rows(source: object, place: Place) -> object:
    """Give a suite's `cases` with named fields in place of each `Case` or Pydantic instance."""
    if not isinstance(source, list | tuple):
        return source
    if not any(isinstance(item, Case | BaseModel) for item in source):
        return source
    return [_row(item, place.at(source, index)) for index, item in enumerate(source)]


def _row(item: object, place: Place) -> object:
    if isinstance(item, BaseModel):
        return field_data(item, "the case", place)
    if isinstance(item, Case):
        return _fields_of(item)
    return item


def _fields_of(case: Case) -> Json:
    row = dict(case.fields)
    if case.id:
        row["id"] = case.id
    blank = Case("", {})
    for name in _SETTINGS:
        if getattr(case, name) != getattr(blank, name):
            row[name] = getattr(case, name)
    graders = [grader for grader in case.graders if not _comes_from_a_field(grader, case)]
    if graders:
        row["graders"] = graders
    return row


def _comes_from_a_field(grader: object, case: Case) -> bool:
    """Tell whether reading the case's fields makes this grader again."""
    name = getattr(grader, "name", None)
    is_shorthand = name in _SHORTHANDS and name in case.fields
    return is_shorthand or bool(getattr(grader, "from_script", None))
