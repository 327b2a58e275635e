"""How many model calls a captured app makes for an answer, and what those cost."""

from collections.abc import Iterable
from typing import NamedTuple

from workbench.core.cell import Cell
from workbench.core.prices import total_cost
from workbench.core.trace import Span
from workbench.core.variant import AppVariant, Variant


class AppUsage(NamedTuple):
    """The model calls and the dollars of an app's mean answer."""

    calls: float
    cost: float | None


def is_captured(variant: Variant) -> bool:
    """Whether it is an app whose model calls, if it makes any, are all captured ones."""
    return isinstance(variant, AppVariant) and variant.app.captures and not variant.app.asks


def model_calls_in(cell: Cell) -> int:
    """How many calls an app made to its models for a cell."""
    return _model_calls(cell.transcript.spans) if cell.transcript else 0


def _model_calls(spans: Iterable[Span]) -> int:
    count = 0
    for span in spans:
        is_call = span.kind == "model" and span.is_inner and span.reply is not None
        count += is_call + _model_calls(span.children)
    return count


def usage_in(cells: Iterable[Cell]) -> AppUsage | None:
    """The usage of an app's answers, or None if none has a model call.

    An answer that needed no model, and states no cost, is free.
    """
    answers = [(model_calls_in(cell), cell.reply.cost) for cell in cells if cell.reply]
    calls = sum(count for count, _ in answers)
    if not calls:
        return None
    cost = total_cost(cost for count, cost in answers if count or cost is not None)
    return AppUsage(calls / len(answers), cost and cost / len(answers))
