"""Puts the index of the DataFrame that the cases came from on a frame of results."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from workbench.core.case import Case
from workbench.suite.python_cases import FrameCase

if TYPE_CHECKING:
    from pandas import DataFrame


def with_case_index(table: DataFrame, cases: Mapping[str, Case]) -> DataFrame:
    """Give each row the label of the case in its `case_id`. A case that was added has none."""
    from pandas import Index, MultiIndex

    labelled = {case.id: case for case in cases.values() if isinstance(case, FrameCase)}
    if not labelled or "case_id" not in table:
        return table
    index_type = next(iter(labelled.values())).index_type
    # pandas cannot group, sort or merge by a name that is both a column and a level of the index.
    names = [None if name in table.columns else name for name in index_type.names]
    no_label = (None,) * len(names) if index_type.has_levels else None
    by_id = dict.fromkeys(cases, no_label) | {key: case.label for key, case in labelled.items()}
    labels: list[Any] = [by_id[case_id] for case_id in table["case_id"].tolist()]
    if index_type.has_levels:
        return table.set_axis(MultiIndex.from_tuples(labels, names=names))
    dtype = index_type.dtype if len(labelled) == len(cases) else object
    return table.set_axis(Index(labels, dtype=dtype, name=names[0], tupleize_cols=False))
