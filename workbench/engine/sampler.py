"""One graded sample at a time, for work that decides what to ask next from what it has seen."""

from __future__ import annotations

from workbench.core.case import Case
from workbench.core.cell import Cell
from workbench.core.errors import Halted
from workbench.core.variant import Variant
from workbench.engine.caller import Caller
from workbench.engine.grading import Grading
from workbench.providers.base import CallError


class NoResult(Exception):
    """The sample is neither a pass nor a fail."""


class Sampler:
    def __init__(self, caller: Caller, grading: Grading) -> None:
        self._caller, self._grading = caller, grading

    def deterministic(self, variant: Variant) -> bool:
        model = variant.model
        return model is None or self._caller.lane(model).provider.deterministic(variant.params)

    async def passes(self, variant: Variant, case: Case, series: str, sample: int) -> bool:
        try:
            answer = await self._caller.ask(variant.request(case), sample, series)
        except Halted:
            raise NoResult(self._caller.halt.reason) from None
        except CallError as error:
            raise NoResult(str(error)) from None
        cell = await self._grading.grade(Cell(variant.name, case, reply=answer.reply), variant)
        if cell.status not in ("pass", "fail"):
            raise NoResult(cell.reason or self._caller.halt.reason)
        return cell.status == "pass"
