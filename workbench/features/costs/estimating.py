"""What a run, or a month in production, will cost."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import Any, Unpack, overload

from pydantic import NonNegativeFloat

from workbench.core.errors import InputError, Place
from workbench.core.model import Model
from workbench.core.options import CallOptions, Fraction, Options, given
from workbench.core.prices import Price, total_cost
from workbench.engine.estimate import Estimate, estimate_of
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.engine.settings import settings_in
from workbench.engine.waiting import wait_for
from workbench.features.gate.overall import looks_for
from workbench.features.gate.plan import Plan, make_plan
from workbench.features.gate.sequential import SHOWN, STREAK, pairs_to_confirm
from workbench.providers import provider_for
from workbench.results.run import Run
from workbench.results.selecting import part_of
from workbench.suite.models import build_model
from workbench.suite.suite import Names, SuiteLike, as_suite
from workbench.usercode.loader import FunctionLoader
from workbench.util.stats import mean


class Traffic(Options):
    calls: NonNegativeFloat
    input_tokens: NonNegativeFloat
    output_tokens: NonNegativeFloat
    cache_hit_rate: Fraction = 0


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
    """The calls that `run` would make, and their likely cost. It makes none.

    For a whole suite that can be gated, it gives the same for `gate`.
    """
    suite, plan = as_suite(suite), None
    settings = settings_in(suite.folder, {**options, "progress": False})
    chosen = part_of(suite, settings, variants, tags, split, limit, cases, failed)
    if not (variants or tags or limit or cases or failed):
        with suppress(InputError):
            plan = make_plan(
                suite, settings.with_gate_flags({}), watch_drift=True
            ).only_its_variants()

    async def look(job: Job) -> Estimate:
        evaluator = Evaluator(chosen, job)
        await evaluator.grade_stored()
        found = estimate_of(evaluator)
        with suppress(InputError):  # of a holdout case, which `run` would not meet
            return await _with_gate(found, plan, job) if plan else found
        return found

    return wait_for(look, settings)


async def _with_gate(estimate: Estimate, plan: Plan, job: Job) -> Estimate:
    """The estimate with the gate's part. Further samples are counted as if none were stored."""
    first = Evaluator(plan.suite, job)
    await first.grade_stored()
    cases, own = len(first.suite.cases), estimate_of(first)
    calls, cost = most_calls, most_cost = own.calls, own.cost
    for question in (each for each in plan.questions if each.is_main):
        noisy = [name for name in question.variants if not first.targets[name].deterministic]
        if not noisy:
            continue
        series = dict.fromkeys(noisy, "estimate")
        further = Evaluator(plan.suite.select(variants=noisy), job, series=series)
        one_round = estimate_of(further, first)
        samples = pairs_to_confirm(cases) if len(noisy) == 2 else STREAK
        confirming = min(SHOWN, cases) * samples / cases / job.settings.repeats
        calls, cost = _plus_rounds(calls, cost, one_round, confirming)
        most_rounds = confirming + len(looks_for(question.share)) - 1
        most_calls, most_cost = _plus_rounds(most_calls, most_cost, one_round, most_rounds)
    return replace(
        estimate,
        rough=estimate.rough or own.rough,
        gate_calls=calls,
        gate_cost=cost,
        gate_most_calls=most_calls,
        gate_most_cost=most_cost,
    )


def _plus_rounds(
    calls: int, cost: float | None, one_round: Estimate, rounds: float
) -> tuple[int, float | None]:
    more = one_round.cost and one_round.cost * rounds
    return calls + ceil(one_round.calls * rounds), total_cost([cost, more])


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
    """Dollars for so many `calls` a month, at a `price` per million tokens or a `model`'s own.

    `cache_hit_rate` is the share of input tokens that are cached. Given a run, it returns a figure
    for each variant (None if unknown), and takes what you leave out from its replies.

    >>> price = {"input": 2.5, "cached_input": 0.625, "output": 15}
    >>> size = {"input_tokens": 800, "output_tokens": 200}
    >>> monthly_cost(calls=100_000, **size, cache_hit_rate=0.4, price=price)
    440.0
    """
    tokens = {"input_tokens": input_tokens, "output_tokens": output_tokens}
    stated = given({"calls": calls, **tokens, "cache_hit_rate": cache_hit_rate}) | unknown
    priced = None if model is None else build_model(model, Place(), FunctionLoader(Path()))
    if price is not None:
        priced = Model("python", price=Price.parse(price, Place(path="price")))
    if run is None:
        cost = _project(Traffic.parse(stated, Place()), priced)
        if cost is None:
            raise InputError("no price is known. Give price={'input': ..., 'output': ...}.")
        return cost
    costs: dict[str, float | None] = {}
    for name, cells in run._matrix.columns.items():
        replies = [cell.reply for cell in cells if cell.reply]
        seen = given({key: mean(getattr(reply, key) for reply in replies) for key in tokens})
        if (rate := run._matrix.cache_hit_rate(name)) is not None:
            seen["cache_hit_rate"] = rate
        known = set(tokens) <= set(seen | stated)
        own = priced or run.suite.variants[name].model
        costs[name] = _project(Traffic.parse(seen | stated, Place()), own) if known else None
    return costs


def _project(traffic: Traffic, model: Model | None) -> float | None:
    if model is None:
        return None
    cached = traffic.input_tokens * traffic.cache_hit_rate
    each = provider_for(model).quote(traffic.input_tokens, traffic.output_tokens, cached)
    return None if each is None else round(each * traffic.calls, 6)
