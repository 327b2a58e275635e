"""What a gate is likely to cost."""

from __future__ import annotations

from dataclasses import replace
from math import ceil

from workbench.core.prices import total_cost
from workbench.engine.estimate import Estimate, estimate_of
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.features.gate.overall import LOOKS
from workbench.features.gate.question import Question
from workbench.features.gate.sequential import SHOWN, STREAK, pairs_to_confirm
from workbench.suite.suite import Suite


async def with_gate(estimate: Estimate, suite: Suite, question: Question, job: Job) -> Estimate:
    """The estimate with the gate's part. Further samples are counted as if none were stored."""
    first = Evaluator(suite.select(variants=question.variants), job)
    await first.grade_stored()
    cases, own = len(first.suite.cases), estimate_of(first)
    sides = [name for pair in question.pairs[:1] for name in pair if name]
    series = {name: "estimate" for name in sides if not first.targets[name].deterministic}
    each = Estimate()
    if series:
        each = estimate_of(Evaluator(suite.select(variants=series), job, series=series), first)
    samples = pairs_to_confirm(cases) if len(series) == 2 else STREAK
    confirming = min(SHOWN, cases) * samples / cases / job.settings.repeats
    (calls, cost), (most_calls, most_cost) = (
        (own.calls + ceil(each.calls * n), total_cost([own.cost, each.cost and each.cost * n]))
        for n in (confirming, confirming + len(LOOKS) - 1)
    )
    return replace(
        estimate,
        gate_calls=calls,
        gate_cost=cost,
        gate_most_calls=most_calls,
        gate_most_cost=most_cost,
    )
