"""Rows that are no test: asking a model about them would cost money and measure nothing."""

from functools import lru_cache
from typing import NamedTuple

from workbench.conversations.logged_replies import logged_facts
from workbench.core.case import Case, inputs_of
from workbench.core.messages import Message
from workbench.core.variant import Variant
from workbench.templating.template import template
from workbench.util.choices import LETTERED
from workbench.util.values import Json, fold, is_blank

_SHEET_ERRORS = frozenset(
    ("#N/A", "#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")
)
_ABSENT = object()
_ON_PURPOSE = {"edge_case", "boundary"}  # the folded tags of rows that are meant to be odd


class RowNeeds(NamedTuple):
    """What a variant needs of a row. Variants that share it find the same row problems."""

    names: frozenset[str]  # the fields that it names
    every_input: bool  # it reads all other input fields too
    is_recorded: bool


def row_needs_of(variant: Variant) -> RowNeeds | None:
    """Say what a variant needs of a row. Give None for Nunjucks, where that cannot be told."""
    if variant.syntax == "nunjucks":
        return None
    names = _template_fields(variant.turns, variant.syntax).union(
        filter(None, (variant.history, variant.script)), variant.outputs, variant.attached_fields
    )
    return RowNeeds(
        names, every_input=variant.reads_every_input, is_recorded=not variant.makes_calls
    )


def flaw(variant: Variant, case: Case) -> str:
    """Say what is wrong with a row of a case file, with its place and the fix; or else nothing."""
    return flaw_for(row_needs_of(variant), case)


def flaw_for(needs: RowNeeds | None, case: Case) -> str:
    """Do what `flaw` does, for every variant with these needs."""
    if needs is None or not case.from_table:
        return ""
    if not needs.is_recorded and logged_facts(case).get("has_files"):
        return (
            f"{case.place}: this trace had an image or a file, which cannot be sent again. "
            "Export the traces without it, and add it as a case of its own, with `attach`."
        )
    problem = _row_problem(needs, case)
    if not problem or any(fold(tag) in _ON_PURPOSE for tag in case.tags):
        return ""
    return f"{case.place}: {problem}. Fix or remove the row. To test it as it is, tag it edge-case."


def _row_problem(needs: RowNeeds, case: Case) -> str:
    values = _needed_values(needs, case)
    for name, value in (values | {"expected": case.expected}).items():
        if isinstance(value, str) and value.strip() in _SHEET_ERRORS:
            return f"{name} is the spreadsheet error {value.strip()}"
    if needs.is_recorded or not values:
        return ""
    if all(is_blank(value) or value == [] for value in values.values()):
        return f"this row has nothing under {', '.join(values)}"
    return ""


def _needed_values(needs: RowNeeds, case: Case) -> Json:
    names = needs.names
    if needs.every_input:
        names = names.union(inputs_of(case.fields))
    values = {}
    for name in sorted(names):
        value = case.get(name, _ABSENT)
        if value is not _ABSENT:
            values[name] = value
    if LETTERED in values and "input" in values and is_blank(values["input"]):
        del values[LETTERED]  # options with no question
    return values


@lru_cache(maxsize=256)
def _template_fields(turns: tuple[Message, ...], syntax: str) -> frozenset[str]:
    names: set[str] = set()
    for turn in turns:
        parsed = template(turn.content, syntax)
        names |= parsed.required | parsed.optional
    return frozenset(names)
