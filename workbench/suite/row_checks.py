"""Rows that are no test: asking a model about them would cost money and measure nothing."""

from functools import lru_cache
from typing import NamedTuple

from workbench.core.case import Case, inputs_of
from workbench.core.messages import Message
from workbench.core.variant import Variant
from workbench.templating.template import template
from workbench.util.choices import LETTERED
from workbench.util.values import fold, is_blank

_SHEET_ERRORS = frozenset(
    ("#N/A", "#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")
)
_ON_PURPOSE = {"edge_case", "boundary"}


def flaw(variant: Variant, case: Case) -> str:
    """What is wrong with a row of a case file, with its place and the fix; or an empty text."""
    return _flaw(reading_of(variant), case)


class RowNeeds(NamedTuple):
    """What a variant needs of a row. Variants that share it find the same flaws."""

    names: frozenset[str]
    every_input: bool
    is_recorded: bool


def reading_of(variant: Variant) -> RowNeeds | None:
    if variant.syntax == "nunjucks":
        return None
    own = variant.history or "", variant.script or "", *variant.outputs
    names = _names(variant.turns, variant.syntax).union(own, variant.attached_fields)
    return RowNeeds(names, variant.reads_every_input, not variant.makes_calls)


def _flaw(reading: RowNeeds | None, case: Case) -> str:
    if reading is None or not case.from_table:
        return ""
    used = reading.names.union(inputs_of(case.fields)) if reading.every_input else reading.names
    values = {name: case[name] for name in sorted(used) if name in case}
    if LETTERED in values and is_blank(values.get("input", "?")):
        del values[LETTERED]  # options with no question
    broken = [
        f"{name} is the spreadsheet error {value.strip()}"
        for name, value in (values | {"expected": case.expected}).items()
        if isinstance(value, str) and value.strip() in _SHEET_ERRORS
    ]
    if values and not reading.is_recorded and all(is_blank(v) or v == [] for v in values.values()):
        broken.append(f"this row has nothing under {', '.join(values)}")
    if not broken or not _ON_PURPOSE.isdisjoint(map(fold, case.tags)):
        return ""
    return (
        f"{case.place}: {broken[0]}. Mend or remove the row or, if it is meant, tag it edge-case."
    )


@lru_cache(maxsize=256)
def _names(turns: tuple[Message, ...], syntax: str) -> frozenset[str]:
    parsed = [template(turn.content, syntax) for turn in turns]
    return frozenset().union(*(each.required | each.optional for each in parsed))
