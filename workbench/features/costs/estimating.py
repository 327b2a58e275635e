"""What a run, or a month in production, will cost."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple, Unpack, overload

from pydantic import NonNegativeFloat

from workbench.core.errors import InputError, Place
from workbench.core.model import Model
from workbench.core.options import CallOptions, Fraction, Options, given
from workbench.core.prices import Price, total_cost
from workbench.engine.estimate import Estimate, estimate_of
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.engine.settings import Settings, settings_in
from workbench.features.gate.overall import looks_for
from workbench.features.gate.plan import Plan, make_plan
from workbench.features.gate.planned_comparison import PlannedComparison
from workbench.features.gate.sequential import BREAKS_TO_CONFIRM, STREAK, pairs_to_confirm
from workbench.providers import provider_for
from workbench.results.projects.bill import Bill
from workbench.results.run import Run
from workbench.results.selection import part_of
from workbench.suite.models import build_model
from workbench.suite.suite import Names, Suite, SuiteLike, as_suite
from workbench.usercode.loader import FunctionLoader
from workbench.util.stats import mean
from workbench.util.values import Json

_TOKEN_COUNTS = ("input_tokens", "output_tokens")


class MonthlyTraffic(Options):
    """A month's calls, and the tokens of an average one."""

    calls: NonNegativeFloat
    input_tokens: NonNegativeFloat
    output_tokens: NonNegativeFloat
    cache_hit_rate: Fraction = 0


class _CallsAndCost(NamedTuple):
    calls: int
    cost: float | None

    def plus_rounds(self, rounds: float, one_round: Estimate) -> "_CallsAndCost":
        more_cost = one_round.cost
        if more_cost:
            more_cost *= rounds
        more_calls = ceil(one_round.calls * rounds)
        return _CallsAndCost(self.calls + more_calls, total_cost([self.cost, more_cost]))


def estimate(
    suite: SuiteLike,
    *,
    variants: Names = None,
    tags: Names = None,
    split: str = "dev",
    limit: int | None = None,
    cases: Names = None,
    failed: bool = False,
    **options: Unpack[CallOptions],
) -> Estimate:
    """Count the calls that `run` would make, and estimate their cost. It calls no model.

    Replies that are already stored are not counted. If you select no part of the suite, and the
    suite can be gated, the result also has an estimate for `gate`.

    Args:
        suite: A suite, or the path of its file or folder.
        variants: Count only the variants with these names.
        tags: Count only the cases with these tags.
        split: Which cases to count: "dev", "holdout" or "all".
        limit: Count only this many cases. They are the same cases each time.
        cases: Count only the cases with these ids.
        failed: Whether to count only the cases that failed when they last ran.
        **options: How to call models: `store`, `max_cost` and the other call options.

    Returns:
        The number of calls, and their likely cost.

    Example:
        needed = wb.estimate("my-suite", repeats=3)
        print(needed.calls, needed.cost)
    """
    part = {
        "variants": variants,
        "tags": tags,
        "split": split,
        "limit": limit,
        "cases": cases,
        "failed": failed,
    }
    return estimate_under(Bill(), as_suite(suite), part=part, options=options)


def estimate_under(
    bill: Bill, suite: Suite, *, part: Json, options: Mapping[str, object]
) -> Estimate:
    """Estimate the `part` of a suite that the arguments of `estimate` choose."""
    settings = settings_in(suite.folder, {**options, "progress": False})
    chosen = part_of(suite, settings, **part)
    is_whole_suite = not any(value for name, value in part.items() if name != "split")
    plan = _gate_plan(suite, settings) if is_whole_suite else None

    async def work(job: Job) -> Estimate:
        evaluator = Evaluator(chosen, job)
        await evaluator.grade_stored()
        of_run = estimate_of(evaluator)
        if plan:
            with suppress(InputError):  # of a holdout case, which `run` would not meet
                return await _with_gate(of_run, plan, job)
        return of_run

    return bill.wait_for(work, settings)


def _gate_plan(suite: Suite, settings: Settings) -> Plan | None:
    """Return the gate's default plan, or None if the suite cannot be gated."""
    try:
        return make_plan(suite, settings.with_gate_flags({}), watch_drift=True).only_its_variants()
    except InputError:
        return None


async def _with_gate(estimate: Estimate, plan: Plan, job: Job) -> Estimate:
    """Add the gate's part to an estimate. Further samples are counted as if none were stored."""
    first = Evaluator(plan.suite, job)
    await first.grade_stored()
    first_round = estimate_of(first)
    likely = _CallsAndCost(first_round.calls, first_round.cost)
    at_most = likely
    for planned in plan.comparisons:
        noisy = _variants_to_resample(planned, first)
        if not noisy:
            continue
        series = dict.fromkeys(noisy, "estimate")
        further = Evaluator(plan.suite.select(variants=noisy), job, series=series)
        one_round = estimate_of(further, first)
        confirming = _rounds_to_confirm(len(first.suite.cases), len(noisy), job.settings.repeats)
        likely = likely.plus_rounds(confirming, one_round)
        most_rounds = confirming + len(looks_for(planned.share)) - 1  # the first look needs none
        at_most = at_most.plus_rounds(most_rounds, one_round)
    return replace(
        estimate,
        rough=estimate.rough or first_round.rough,
        gate_calls=likely.calls,
        gate_cost=likely.cost,
        gate_most_calls=at_most.calls,
        gate_most_cost=at_most.cost,
    )


def _variants_to_resample(planned: PlannedComparison, evaluator: Evaluator) -> list[str]:
    if not planned.is_main:
        return []
    return [name for name in planned.variants if not evaluator.targets[name].deterministic]


def _rounds_to_confirm(cases: int, noisy_sides: int, repeats: int) -> float:
    """Measure the samples that confirm as many breaks as a gate shows, in rounds on all cases."""
    samples_per_break = pairs_to_confirm(cases) if noisy_sides == 2 else STREAK
    return min(BREAKS_TO_CONFIRM, cases) * samples_per_break / cases / repeats


@overload
def monthly_cost(run: Run, *, calls: float, **traffic: Any) -> dict[str, float | None]: ...
@overload
def monthly_cost(*, calls: float, **traffic: Any) -> float: ...
def monthly_cost(
    run: Run | None = None,
    *,
    calls: float,
    input_tokens: float | None = None,
    output_tokens: float | None = None,
    cache_hit_rate: float | None = None,
    price: Mapping[str, float] | None = None,
    model: Any = None,
    **unknown: Any,
) -> Any:
    """Work out what a month of production traffic would cost, in dollars.

    Give either a run, or the size of a call together with a `price` or a `model`.

    Args:
        run: A run. Its replies and its models supply any value that you leave out.
        calls: The number of calls in a month.
        input_tokens: The input tokens of an average call.
        output_tokens: The output tokens of an average call.
        cache_hit_rate: The share of the input tokens that the provider has cached.
        price: Dollars per million tokens, under `input`, `output` and optionally `cached_input`.
        model: A model whose price to use, if you give no `price`.
        **unknown: Any other keyword is an error, with a hint at the name that you meant.

    Returns:
        The cost. With a run, a dict of each variant's cost, which is None where it is unknown.

    Raises:
        InputError: You gave no run, and the price or the size of a call is missing.

    Example:
        price = {"input": 2.5, "cached_input": 0.625, "output": 15}
        size = {"input_tokens": 800, "output_tokens": 200}
        cost = wb.monthly_cost(calls=100_000, **size, cache_hit_rate=0.4, price=price)
        assert cost == 440
    """
    arguments = {
        "calls": calls,
        "input_tokens": input_tokens,
        "output_tokens": output_tokens,
        "cache_hit_rate": cache_hit_rate,
    }
    stated = given(arguments) | unknown  # parsing refuses an unknown name, with a suggestion
    stated_model = None
    if model is not None:
        stated_model = build_model(model, Place(), FunctionLoader(Path()))
    if price is not None:
        stated_model = Model("python", price=Price.parse(price, Place(path="price")))
    if run is None:
        cost = _cost_of(MonthlyTraffic.parse(stated, Place()), stated_model)
        if cost is None:
            raise InputError("no price is known. Give price={'input': ..., 'output': ...}.")
        return cost
    costs: dict[str, float | None] = {}
    for name in run._matrix.columns:
        traffic = _measured_traffic(run, name) | stated
        if all(key in traffic for key in _TOKEN_COUNTS):
            priced_model = stated_model or run.suite.variants[name].model
            costs[name] = _cost_of(MonthlyTraffic.parse(traffic, Place()), priced_model)
        else:
            costs[name] = None
    return costs


def _measured_traffic(run: Run, variant: str) -> Json:
    """Return the fields of MonthlyTraffic that a variant's replies show."""
    replies = [cell.reply for cell in run._matrix.columns[variant] if cell.reply]
    measured = {
        "input_tokens": mean(reply.input_tokens for reply in replies),
        "output_tokens": mean(reply.output_tokens for reply in replies),
        "cache_hit_rate": run._matrix.cache_hit_rate(variant),
    }
    return given(measured)


def _cost_of(traffic: MonthlyTraffic, model: Model | None) -> float | None:
    if model is None:
        return None
    cached_tokens = traffic.input_tokens * traffic.cache_hit_rate
    per_call = provider_for(model).quote(traffic.input_tokens, traffic.output_tokens, cached_tokens)
    if per_call is None:
        return None
    return round(per_call * traffic.calls, 6)
