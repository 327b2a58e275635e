"""Has a judge pick the better of two outputs, in both orders."""

from __future__ import annotations

from collections.abc import Sequence

from workbench.analysis.pairwise import Duel, Pair, Pick
from workbench.core import judging
from workbench.core.errors import CannotGrade, Halted
from workbench.core.judging import Judge
from workbench.engine.caller import Caller
from workbench.engine.judging import ask_judge
from workbench.engine.tasks import for_each

_TASK = (
    "You compare two outputs for the same input, A and then B, and pick the better one. "
    "Neither their order nor their length makes one better."
)
_SCHEMA = judging.reasoned(winner=judging.choice("A", "B", "tie"))


async def judge_pairs(
    caller: Caller, judge: Judge, pairs: Sequence[Pair], criteria: str | None
) -> list[Duel]:
    task = f"{_TASK}\n\nCriteria:\n{criteria}" if criteria else _TASK

    async def pick(pair: Pair, a: Pick, b: Pick) -> tuple[Pick | None, str]:
        outputs = {"output_A": getattr(pair, a), "output_B": getattr(pair, b)}
        asked = judging.inquiry(
            task, {"input": pair.input, "reference": pair.reference, **outputs}, _SCHEMA
        )
        try:
            answer = (await ask_judge(caller, judge, asked)).answer
        except CannotGrade as error:
            return None, str(error)
        except Halted:
            return None, f"not judged: {caller.halt.reason}"
        sides: dict[str, Pick] = {"A": a, "B": b, "tie": "tie"}
        return sides[answer["winner"]], answer["reason"]

    async def duel(pair: Pair) -> Duel:
        if pair.first == pair.second:
            return Duel(pair, "tie", "tie", "The outputs are the same.")
        in_order, reason = await pick(pair, "first", "second")
        swapped, other_reason = await pick(pair, "second", "first")
        if in_order and swapped and in_order != swapped:
            reason = "The pick changed with the order."
        return Duel(pair, in_order, swapped, reason if swapped else other_reason)

    return await for_each(pairs, duel, caller, "Judging")
