"""The calls that a run still needs, and what they are likely to cost."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from math import ceil, inf
from typing import Any

from workbench.analysis.matrix import mean
from workbench.analysis.overall import LOOKS
from workbench.analysis.question import Question
from workbench.analysis.sequential import SHOWN, STREAK, pairs_to_confirm
from workbench.core.prices import tokens_in, total_cost
from workbench.core.suite import BaseSuite
from workbench.core.wording import counted, dollars
from workbench.engine.caller import Caller
from workbench.engine.evaluation import Evaluation
from workbench.engine.sampler import Sampler
from workbench.providers.base import choices_asked, token_limit

_USUAL_OUTPUT = 200  # tokens, until a variant has replies to go by
_JUDGE_INPUT, _JUDGE_OUTPUT = 150, 80  # tokens, besides the texts that it is shown


@dataclass(frozen=True, repr=False)
class Estimate:
    """`calls` and `cost` include the judges' part. A cost is None if a model has no known price.

    `gate_calls` is about what the gate takes, with its holdout cases and ten breaks to confirm.
    `gate_most_calls` adds every further round that close totals can take.
    """

    calls: int = 0
    cost: float | None = 0.0
    judge_calls: int = 0
    judge_cost: float | None = 0.0
    gate_calls: int = 0
    gate_cost: float | None = 0.0
    gate_most_calls: int = 0
    gate_most_cost: float | None = 0.0

    def to_dict(self) -> dict[str, Any]:
        """What its command prints with `--json`."""
        return asdict(self)

    def __repr__(self) -> str:
        judging = f" (up to {self.judge_calls:,} for judging)" if self.judge_calls else ""
        text = f"{counted(self.calls, 'call')} needed{judging}{_price(self.cost)}"
        text = text if self.calls else "Up to date"
        if self.gate_calls:
            text += f"\nThe gate: about {counted(self.gate_calls, 'call')}"
            text += f" if cases break{_price(self.gate_cost)}"
        if self.gate_most_calls > self.gate_calls:
            text += (
                f"; {self.gate_most_calls:,} if the totals are close{_price(self.gate_most_cost)}"
            )
        return text

    def _with_judging_of(self, other: Estimate) -> Estimate:
        own = None if self.cost is None or self.judge_cost is None else self.cost - self.judge_cost
        calls = self.calls - self.judge_calls + other.judge_calls
        return Estimate(
            calls, total_cost([own, other.judge_cost]), other.judge_calls, other.judge_cost
        )


def _price(cost: float | None) -> str:
    return ", cost unknown" if cost is None else f", about {dollars(cost)}" if cost else ""


async def with_gate(
    estimate: Estimate, suite: BaseSuite, question: Question, caller: Caller
) -> Estimate:
    """The estimate with the gate's part. Further samples are counted as if none were stored."""
    first = Evaluation(suite.select(variants=question.variants), caller)
    await first.grade_stored()
    sampler, cases, own = Sampler(caller, first.grading), len(first.suite.cases), estimate_of(first)
    sides = [name for pair in question.pairs[:1] for name in pair if name]
    series = {name: "estimate" for name in sides if not sampler.deterministic(suite.variants[name])}
    each = Estimate()
    if series:
        each = estimate_of(Evaluation(suite.select(variants=series), caller, series=series), first)
    samples = pairs_to_confirm(cases) if len(series) == 2 else STREAK
    confirming = min(SHOWN, cases) * samples / cases / caller.settings.repeats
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


def estimate_of(evaluation: Evaluation, like: Evaluation | None = None) -> Estimate:
    """Ask once the stored cells are graded, so that stored verdicts are not counted.

    Replies are taken to be as long as those that it has, or that `like` has.
    """
    suite, lane = evaluation.suite, evaluation.caller.lane
    missing, outputs, costs = evaluation.missing(), {}, []
    for name, variant in suite.variants.items() if missing or evaluation.grading.waits else ():
        seen = mean(
            c.reply.output_tokens
            for c in (like or evaluation).cells
            if c.variant == name and c.reply
        )
        answers, limit = choices_asked(variant.params), token_limit(variant.params) or inf
        outputs[name] = min(_USUAL_OUTPUT * answers if seen is None else seen, limit * answers)
        own = [cell.case for cell in missing if cell.variant == name]
        if own and variant.model is not None:
            sizes = [
                tokens_in(variant.request(case).texts()) for case in own[:: len(own) // 200 + 1]
            ]
            provider = lane(variant.model).provider
            batched = evaluation.caller.settings.batch and provider.batches is not None
            each = provider.quote_with(variant.params, mean(sizes) or 0, outputs[name], batched)
            costs.append(each and each * len(own))
    shown: dict[Any, list[float]] = {}
    for cell in evaluation.cells if evaluation.grading.waits else ():
        if cell.status in ("pending", "error"):
            output = tokens_in([cell.reply.shown]) if cell.reply else outputs[cell.variant]
            for model in evaluation.grading.models(cell):
                shown.setdefault(model, []).append(tokens_in([cell.case.input]) + output)
    judging = []
    for model, counts in shown.items():
        provider = lane(model).provider
        each = provider.quote(
            (mean(counts) or 0) + _JUDGE_INPUT * provider.chats, _JUDGE_OUTPUT * provider.chats
        )
        judging.append(each and each * len(counts))
    judge_calls = sum(map(len, shown.values()))
    return Estimate(
        len(missing) + judge_calls, total_cost(costs + judging), judge_calls, total_cost(judging)
    )
