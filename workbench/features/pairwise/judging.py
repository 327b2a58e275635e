"""Has a judge pick the better of two outputs, in both orders."""

from __future__ import annotations

from collections.abc import Sequence

from workbench.core import judging
from workbench.core.errors import CannotGrade, Halted
from workbench.core.judging import Judge
from workbench.engine.grader_calls import ask_judge
from workbench.engine.job import Job
from workbench.features.pairwise.tallies import JudgedPair, Pair, Pick

_TASK = (
    "You compare two outputs for the same input, A and then B, and pick the better one. "
    "Neither their order nor their length makes one better."
)
_SCHEMA = judging.reasoned(winner=judging.choice("A", "B", "tie"))


async def judge_pairs(
    job: Job, judge: Judge, pairs: Sequence[Pair], criteria: str | None
) -> list[JudgedPair]:
    task = f"{_TASK}\n\nCriteria:\n{criteria}" if criteria else _TASK

    async def pick(pair: Pair, a: Pick, b: Pick) -> tuple[Pick | None, str]:
        outputs = {"output_A": getattr(pair, a), "output_B": getattr(pair, b)}
        asked = judging.inquiry(
            task, {"input": pair.input, "reference": pair.reference, **outputs}, _SCHEMA
        )
        try:
            answer = (await ask_judge(job, judge, asked)).answer
        except CannotGrade as error:
            return None, str(error)
        except Halted:
            return None, f"not judged: {job.halt.reason}"
        sides: dict[str, Pick] = {"A": a, "B": b, "tie": "tie"}
        return sides[answer["winner"]], answer["reason"]

    async def in_both_orders(pair: Pair) -> JudgedPair:
        if pair.first == pair.second:
            return JudgedPair(pair, "tie", "tie", "The outputs are the same.")
        in_order, reason = await pick(pair, "first", "second")
        swapped, other_reason = await pick(pair, "second", "first")
        if in_order and swapped and in_order != swapped:
            reason = "The pick changed with the order."
        return JudgedPair(pair, in_order, swapped, reason if swapped else other_reason)

    return await job.for_each(pairs, in_both_orders, "Judging")
