"""Judging outputs in pairs: variant against variant, and the judge against known answers."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Unpack

from pydantic import PositiveInt

from workbench.core.cell import Cell
from workbench.core.errors import Cancelled, CannotGrade, InputError, Place
from workbench.core.options import CallOptions, Fraction, Options, given
from workbench.core.transcript import lead_up, spelled, visible
from workbench.engine.evaluator import Evaluator
from workbench.engine.grader_calls import ask_judge
from workbench.engine.job import Job
from workbench.engine.settings import settings_in
from workbench.engine.waiting import wait_for
from workbench.features.pairwise.tallies import (
    Calibration,
    Comparison,
    JudgedPair,
    Pair,
    Pick,
    tally_calibration,
    tally_comparison,
)
from workbench.files.tables import read_rows
from workbench.graders import judging
from workbench.graders.judging import Judge
from workbench.results.matrix import Matrix
from workbench.suite.graders import keeping_graders, needed_judge
from workbench.suite.keys import read_judge, suite_file
from workbench.suite.spellings import PAIR_COLUMNS
from workbench.suite.suite import Suite, SuiteLike, as_suite, pair_of
from workbench.suite.warnings import self_judging
from workbench.util.values import as_text, fold, is_blank

_TASK = (
    "You compare two outputs for the same input, A and then B, and pick the better one. "
    "Neither their order nor their length makes one better."
)
_SCHEMA = judging.reasoned(winner=judging.choice("A", "B", "tie"))


class ShippingRule(Options):
    criteria: str | None = None
    min_win_rate: Fraction = 0.6
    min_cases: PositiveInt = 50


def compare(
    suite: SuiteLike,
    *,
    baseline: str | None = None,
    candidate: str | None = None,
    criteria: str | None = None,
    min_win_rate: float | None = None,
    min_cases: int | None = None,
    **options: Unpack[CallOptions],
) -> Comparison:
    """Have the suite's judge pick between two variants' outputs on each dev case, in both orders.

    By default the candidate should ship at 60% wins over at least 50 cases.
    """
    keys = {"criteria": criteria, "min_win_rate": min_win_rate, "min_cases": min_cases}
    rule, suite = ShippingRule.parse(given(keys), Place()), as_suite(suite).select(split="dev")
    work = partial(compare_pair, suite, pair_of(suite, baseline, candidate), rule)
    return wait_for(work, settings_in(suite.folder, options))


async def compare_pair(
    suite: Suite, names: tuple[str, str], rule: ShippingRule, job: Job
) -> Comparison:
    judge, suite = needed_judge(suite), suite.select(variants=names)

    async def answers() -> Matrix:
        evaluator = Evaluator(keeping_graders(suite, lambda grader: False), job)
        if evaluator.missing():
            job.caller.check_access(judge.model)
        await evaluator.fill()
        return Matrix(evaluator.cells)

    squares = (await job.freshness.served.on_current_models(answers)).case_results
    pairs, broken = [], []
    for case in suite.cases:
        cells = [squares[name][case.id].cells[0] for name in names]
        old, new = map(_output, cells)
        pair = Pair(case.id, case.input, old, new, as_text(case.expected))
        if missing := [cell.reason or "not run" for cell in cells if cell.reply is None]:
            broken.append(JudgedPair(pair, None, None, missing[0]))
        else:
            pairs.append(pair)
    picks = await judge_pairs(job, judge, pairs, rule.criteria) + broken
    errors = [f"The first error: {judged.reason}" for judged in picks if judged.winner is None]
    return Comparison(
        *names,
        **tally_comparison(picks, rule.min_win_rate, rule.min_cases),
        calls=job.progress.calls,
        cost=job.progress.cost,
        warnings=errors[:1] + self_judging(suite, [judge]),
    )


def _output(cell: Cell) -> str:
    """Two conversations may part long before their last replies, so each is shown whole."""
    if cell.transcript and lead_up(cell.transcript):
        return spelled(visible(cell.transcript))
    return cell.reply.shown if cell.reply else ""


def calibrate(
    suite: SuiteLike, pairs: object, *, criteria: str | None = None, **options: Unpack[CallOptions]
) -> Calibration:
    """Test the suite's judge on a table with the columns `input`, `better` and `worse`.

    Of a suite file, only the `judge` key is needed.
    """
    if isinstance(suite, Suite):
        judge, folder = needed_judge(suite), suite.folder
    else:
        judge, folder = read_judge(suite), suite_file(suite).parent
    known = _read_pairs(pairs)

    async def work(job: Job) -> Calibration:
        picks = await judge_pairs(job, judge, known, criteria)
        return tally_calibration(picks, job.progress.calls, job.progress.cost)

    return wait_for(work, settings_in(folder, options))


def _read_pairs(source: object) -> list[Pair]:
    pairs = []
    for row in read_rows(source, Path(), {*PAIR_COLUMNS, *PAIR_COLUMNS.values()}, Place()):
        fields = {fold(name): value for name, value in row.fields.items()}
        texts = [fields.get(name, fields.get(other)) for name, other in PAIR_COLUMNS.items()]
        if None in texts or all(map(is_blank, texts[1:])):
            raise row.place.error(
                "a pair needs an `input`, a `better` and a `worse`. Fill them in."
            )
        pairs.append(Pair(str(row.place), *map(as_text, texts)))
    if not pairs:
        raise InputError(
            f"there are no pairs in {source if isinstance(source, str | Path) else 'the table'}."
        )
    return pairs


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
        except Cancelled:
            return None, f"not judged: {job.cancellation.reason}"
        sides: dict[str, Pick] = {"A": a, "B": b, "tie": "tie"}
        return sides[answer["winner"]], answer["reason"]

    async def in_both_orders(pair: Pair) -> JudgedPair:
        if pair.first == pair.second:
            return JudgedPair(pair, "tie", "tie", "The outputs are the same.")
        in_order, reason = await pick(pair, "first", "second")
        swapped, other_reason = await pick(pair, "second", "first")
        if in_order and swapped and in_order != swapped:
            reason = "The pick changed with the order."
        job.progress.errors += not (in_order and swapped) and job.cancellation.reason is None
        return JudgedPair(pair, in_order, swapped, reason if swapped else other_reason)

    return await job.for_each(pairs, in_both_orders, "Judging")
