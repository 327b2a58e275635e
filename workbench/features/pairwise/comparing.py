"""Judging outputs in pairs: variant against variant, and the judge against known answers."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, Unpack

from pydantic import PositiveInt

from workbench.core.case import Case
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
    first_error,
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
    """What makes one output better, and how often a candidate must win to be shipped."""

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
    """Have the suite's judge pick the better of two variants' answers to each dev case.

    The judge sees each pair twice, once in each order. A pick that changes with the order is a tie.

    Args:
        suite: A `Suite` or its path. It needs a `judge`.
        baseline: The variant to compare with. By default, the suite's baseline.
        candidate: The variant that you would like to ship. By default, the last variant.
        criteria: What makes one answer better than another.
        min_win_rate: The share of cases that the candidate must win to ship. By default, 0.6.
        min_cases: The fewest judged cases that are enough to ship. By default, 50.
        **options: How to call models: `store`, `max_cost` and the other call options.

    Returns:
        A `Comparison`.

    Example:
        def judge(messages):  # stands in for a model, such as "openai:gpt-5.6-sol"
            return '{"reason": "Both are fine.", "winner": "tie"}'

        cases = [{"input": "Is it late?", "old": "Yes.", "new": "Yes, sorry."}]
        variants = {"v1": {"recorded": "old"}, "v2": {"recorded": "new"}}
        suite = wb.Suite(cases=cases, variants=variants, judge=judge)
        print(wb.compare(suite, criteria="The answer is polite."))
    """
    keys = {"criteria": criteria, "min_win_rate": min_win_rate, "min_cases": min_cases}
    rule = ShippingRule.parse(given(keys), Place())
    suite = as_suite(suite).select(split="dev")
    work = partial(compare_pair, suite, pair_of(suite, baseline, candidate), rule)
    return wait_for(work, settings_in(suite.folder, options))


async def compare_pair(
    suite: Suite, names: tuple[str, str], rule: ShippingRule, job: Job
) -> Comparison:
    """Compare two variants within a job. `names` has the baseline, and then the candidate."""
    baseline, candidate = names
    judge = needed_judge(suite)
    suite = suite.select(variants=names)

    async def ungraded_answers() -> Matrix:
        evaluator = Evaluator(keeping_graders(suite, lambda grader: False), job)
        if evaluator.missing():
            job.caller.check_access(judge.model)
        await evaluator.fill()
        return Matrix(evaluator.cells)

    matrix = await job.freshness.served.on_current_models(ungraded_answers)
    pairs = []
    unanswered = []
    for case in suite.cases:
        old = matrix.case_results[baseline][case.id].cells[0]
        new = matrix.case_results[candidate][case.id].cells[0]
        pair = _pair_of_outputs(case, old, new)
        without_reply = [cell for cell in (old, new) if cell.reply is None]
        if without_reply:
            reason = without_reply[0].reason or "not run"
            unanswered.append(JudgedPair(pair, in_order=None, swapped=None, reason=reason))
        else:
            pairs.append(pair)
    picks = await judge_pairs(job, judge, pairs, criteria=rule.criteria)
    picks += unanswered
    return Comparison(
        baseline=baseline,
        candidate=candidate,
        **tally_comparison(picks, rule.min_win_rate, rule.min_cases),
        calls=job.progress.calls,
        cost=job.progress.cost,
        warnings=first_error(picks) + self_judging(suite, [judge]),
    )


def _pair_of_outputs(case: Case, first: Cell, second: Cell) -> Pair:
    return Pair(
        id=case.id,
        input=case.input,
        first=output_of(first),
        second=output_of(second),
        reference=as_text(case.expected),
    )


def output_of(cell: Cell) -> str:
    """What the judge is shown. Conversations may part long before they end, so they go whole."""
    if cell.transcript and lead_up(cell.transcript):
        return spelled(visible(cell.transcript))
    if cell.reply:
        return cell.reply.shown
    return ""


def calibrate(
    suite: SuiteLike, pairs: object, *, criteria: str | None = None, **options: Unpack[CallOptions]
) -> Calibration:
    """Test the suite's judge on pairs of answers where you know which is better.

    Args:
        suite: A `Suite` or its path. A suite's file needs only the key `judge`.
        pairs: A file, a DataFrame or a list of dicts, with the columns `input`, `better` and
            `worse`.
        criteria: What makes one answer better than another.
        **options: How to call models: `store`, `max_cost` and the other call options.

    Returns:
        A `Calibration`.

    Example:
        def judge(messages):  # stands in for a model, such as "openai:gpt-5.6-sol"
            return '{"reason": "Both are fine.", "winner": "tie"}'

        cases = [{"input": "Is it late?", "old": "Yes.", "new": "Yes, sorry."}]
        variants = {"v1": {"recorded": "old"}, "v2": {"recorded": "new"}}
        suite = wb.Suite(cases=cases, variants=variants, judge=judge)
        pairs = [{"input": "What is 2 + 2?", "better": "4", "worse": "5"}]
        print(wb.calibrate(suite, pairs))
    """
    if isinstance(suite, Suite):
        judge = needed_judge(suite)
        folder = suite.folder
    else:
        judge = read_judge(suite)
        folder = suite_file(suite).parent
    known_pairs = _read_pairs(pairs)

    async def work(job: Job) -> Calibration:
        picks = await judge_pairs(job, judge, known_pairs, criteria=criteria)
        return tally_calibration(picks, job.progress.calls, job.progress.cost)

    return wait_for(work, settings_in(folder, options))


def _read_pairs(source: object) -> list[Pair]:
    """Read a table of known pairs, with the better output first in each."""
    columns = {*PAIR_COLUMNS, *PAIR_COLUMNS.values()}
    pairs = []
    for row in read_rows(source, Path(), columns, Place()):
        fields = {fold(name): value for name, value in row.fields.items()}
        values = [fields.get(name, fields.get(alias)) for name, alias in PAIR_COLUMNS.items()]
        question, better, worse = values
        if None in values or (is_blank(better) and is_blank(worse)):
            raise row.place.error(
                "a pair needs an `input`, a `better` and a `worse`. Fill them in."
            )
        pair = Pair(
            id=str(row.place), input=as_text(question), first=as_text(better), second=as_text(worse)
        )
        pairs.append(pair)
    if not pairs:
        where = source if isinstance(source, str | Path) else "the table"
        raise InputError(f"there are no pairs in {where}.")
    return pairs


class _PickAndReason(NamedTuple):
    pick: Pick | None  # None if the judge gave none
    reason: str


async def judge_pairs(
    job: Job, judge: Judge, pairs: Sequence[Pair], *, criteria: str | None
) -> list[JudgedPair]:
    """Have the judge pick the better output of each pair, once in each order."""
    task = _TASK
    if criteria:
        task += f"\n\nCriteria:\n{criteria}"

    async def ask(pair: Pair, *, as_a: Pick, as_b: Pick) -> _PickAndReason:
        outputs = {"first": pair.first, "second": pair.second}
        shown = {
            "input": pair.input,
            "reference": pair.reference,
            "output_A": outputs[as_a],
            "output_B": outputs[as_b],
        }
        inquiry = judging.inquiry(task, shown, _SCHEMA)
        try:
            answer = (await ask_judge(job, judge, inquiry)).answer
        except CannotGrade as error:
            return _PickAndReason(None, str(error))
        except Cancelled:
            return _PickAndReason(None, f"not judged: {job.cancellation.reason}")
        picks: dict[str, Pick] = {"A": as_a, "B": as_b, "tie": "tie"}
        return _PickAndReason(picks[answer["winner"]], answer["reason"])

    async def ask_in_both_orders(pair: Pair) -> JudgedPair:
        if pair.first == pair.second:
            return JudgedPair(
                pair, in_order="tie", swapped="tie", reason="The answers are the same."
            )
        in_order = await ask(pair, as_a="first", as_b="second")
        swapped = await ask(pair, as_a="second", as_b="first")
        has_both_picks = in_order.pick is not None and swapped.pick is not None
        if not has_both_picks and job.cancellation.reason is None:
            job.progress.errors += 1
        reason = _reason_for_both(in_order, swapped)
        return JudgedPair(pair, in_order=in_order.pick, swapped=swapped.pick, reason=reason)

    return await job.for_each(pairs, ask_in_both_orders, "Judging")


def _reason_for_both(in_order: _PickAndReason, swapped: _PickAndReason) -> str:
    if swapped.pick is None:
        return swapped.reason
    if in_order.pick is not None and in_order.pick != swapped.pick:
        return "The judge's pick changed when the answers were swapped."
    return in_order.reason
