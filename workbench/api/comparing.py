"""Judging outputs in pairs: variant against variant, and the judge against known answers."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any, Unpack

from pydantic import PositiveInt

from workbench.analysis.pairwise import Calibration, Comparison, Duel, Pair, tally_comparison
from workbench.api.calling import CallOptions, given, settings_for, settings_in, wait_for
from workbench.api.suite import Suite, SuiteLike, as_suite
from workbench.core.errors import InputError, Place
from workbench.core.options import Fraction, Options
from workbench.core.roles import keeping_graders, needed_judge, pair_of, self_judging
from workbench.core.suite import BaseSuite
from workbench.core.values import as_text, fold, is_blank
from workbench.engine.caller import Caller
from workbench.engine.duels import judge_pairs
from workbench.engine.evaluation import Evaluation
from workbench.files.spellings import PAIR_COLUMNS
from workbench.files.suite import read_judge, suite_file
from workbench.files.tables import read_rows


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
    return wait_for(work, settings_for(suite, options))


async def compare_pair(
    suite: BaseSuite, names: tuple[str, str], rule: ShippingRule, caller: Caller
) -> Comparison:
    judge, suite = needed_judge(suite), suite.select(variants=names)
    evaluation = Evaluation(keeping_graders(suite, lambda grader: False), caller)
    if evaluation.needed:
        caller.check_access(judge.model)
    await evaluation.fill()
    squares = evaluation.results().matrix.squares
    pairs, broken = [], []
    for case in suite.cases:
        cells = [squares[name][case.id].cells[0] for name in names]
        old, new = (cell.reply.shown if cell.reply else "" for cell in cells)
        pair = Pair(case.id, case.input, old, new, as_text(case.expected))
        if missing := [cell.reason or "not run" for cell in cells if cell.reply is None]:
            broken.append(Duel(pair, None, None, missing[0]))
        else:
            pairs.append(pair)
    duels = await judge_pairs(caller, judge, pairs, rule.criteria) + broken
    errors = [f"The first error: {duel.reason}" for duel in duels if duel.winner is None]
    return Comparison(
        *names,
        **tally_comparison(duels, rule.min_win_rate, rule.min_cases),
        calls=caller.progress.calls,
        cost=caller.progress.cost,
        warnings=errors[:1] + self_judging(suite, [judge]),
    )


def calibrate(
    suite: SuiteLike, pairs: Any, *, criteria: str | None = None, **options: Unpack[CallOptions]
) -> Calibration:
    """Test the suite's judge on a table with the columns `input`, `better` and `worse`.

    Of a suite file, only the `judge` key is needed.
    """
    if isinstance(suite, Suite):
        judge, folder = needed_judge(suite), suite.folder
    else:
        judge, folder = read_judge(suite), suite_file(suite).parent
    known = _read_pairs(pairs)

    async def work(caller: Caller) -> Calibration:
        duels = await judge_pairs(caller, judge, known, criteria)
        return Calibration._of(duels, caller.progress.calls, caller.progress.cost)

    return wait_for(work, settings_in(folder, options))


def _read_pairs(source: Any) -> list[Pair]:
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
