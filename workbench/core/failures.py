"""The classes of failure, and the rules that decide one without a judge."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from workbench.core.cell import Cell

UNCLASSIFIED = "unclassified"
CLASSES = {
    "hallucination": "it states something false or made up",
    "off topic": "it does not answer what was asked",
    "format": "the content may be right, but its form is not",
    "too long": "it says far more than is needed",
    "tone": "its manner is wrong for the reader",
    "timeout": "it came too late",
}


class Failure(NamedTuple):
    name: str
    confidence: float | None  # 1 where a rule decided


def failure_of(cell: Cell, classes: Collection[str]) -> Failure | None:
    """The class of a failed cell, or of a call that timed out. Other cells have none."""
    if cell.status == "error" and cell.reason.startswith("timed out") and "timeout" in classes:
        return Failure("timeout", 1)
    if cell.status != "fail":
        return None
    ruled = ["too long"] if cell.reply and cell.reply.finish == "truncated" else []
    ruled += [m.failure_class or "" for m in cell.marks if m.status == "fail" and m.weight]
    by_rule = next((Failure(name, 1) for name in ruled if name in classes), None)
    return by_rule or cell.failure or Failure(UNCLASSIFIED, None)
