"""The calls that a run still needs, and what they are likely to cost."""

from collections import Counter
from dataclasses import asdict, dataclass
from math import inf
from typing import NamedTuple

from workbench.core.case import Case
from workbench.core.cell import Cell
from workbench.core.formatting import counted, dollars
from workbench.core.model import Model
from workbench.core.prices import tokens_in, total_cost
from workbench.core.stats import mean
from workbench.core.values import Json
from workbench.engine.call_sizes import CallSizes, InputSize
from workbench.engine.evaluator import Evaluator
from workbench.providers.base import choices_asked, token_limit
from workbench.providers.batches import batch_api

_USUAL_TURN = 100  # tokens of a tool's result, or of a user's next turn
_JUDGE_INPUT, _JUDGE_OUTPUT = 150, 80  # tokens, besides the texts that it is shown


@dataclass(frozen=True, repr=False)
class Estimate:
    """`calls` and `cost` include the judges' part. A cost is None if a model has no known price.

    `gate_calls` is about what the gate takes, with its holdout cases and ten breaks to confirm.
    `gate_most_calls` adds every further round that close totals can take.
    It is `rough` where a model or an app decides how many calls a case takes.
    """

    calls: int = 0
    cost: float | None = 0.0
    judge_calls: int = 0
    judge_cost: float | None = 0.0
    gate_calls: int = 0
    gate_cost: float | None = 0.0
    gate_most_calls: int = 0
    gate_most_cost: float | None = 0.0
    rough: bool = False

    def to_dict(self) -> Json:
        """What its command prints with `--json`."""
        return asdict(self)

    def __repr__(self) -> str:
        judging = f" (up to {self.judge_calls:,} for judging)" if self.judge_calls else ""
        text = f"{counted(self.calls, 'call')} needed{judging}{_price(self.cost)}"
        text = text if self.calls else "Up to date"
        text += " (a rough guess: conversations and apps choose how many they make)" * self.rough
        if self.gate_calls:
            text += f"\nThe gate: about {counted(self.gate_calls, 'call')}"
            text += f" if cases break{_price(self.gate_cost)}"
        if self.gate_most_calls > self.gate_calls:
            text += (
                f"; {self.gate_most_calls:,} if the totals are close{_price(self.gate_most_cost)}"
            )
        return text


def with_judging_of(other: Estimate, estimate: Estimate) -> Estimate:
    cost, judging = estimate.cost, estimate.judge_cost
    own = None if cost is None or judging is None else cost - judging
    calls = estimate.calls - estimate.judge_calls + other.judge_calls
    judges = other.judge_calls, other.judge_cost
    return Estimate(calls, total_cost([own, other.judge_cost]), *judges, rough=estimate.rough)


def _price(cost: float | None) -> str:
    return ", cost unknown" if cost is None else f", about {dollars(cost)}" if cost else ""


def estimate_of(evaluator: Evaluator, like: Evaluator | None = None) -> Estimate:
    """Ask once the stored cells are graded, so that stored verdicts are not counted.

    Calls are taken to be as large as those that it has, or that `like` has.
    """
    missing = evaluator.missing()
    unfinished = missing or any(cell.status == "pending" for cell in evaluator.cells)
    if not (unfinished or evaluator.grading.waits):
        return Estimate()
    sizes = CallSizes(like or evaluator)
    outputs: dict[str, float] = {}
    parts: list[_Calls] = []
    for name, variant in evaluator.suite.variants.items():
        limit = (token_limit(variant.params) or inf) * choices_asked(variant.params)
        outputs[name] = min(sizes.output(variant), limit)
        cases = [cell.case for cell in missing if cell.variant == name]
        parts += _calls_of(evaluator, name, cases, sizes.input(variant), outputs[name])
    judging = _judging(evaluator, outputs, _judge_cost_seen(like or evaluator))
    return Estimate(
        sum(part.number for part in parts + judging),
        total_cost(part.cost for part in parts + judging),
        sum(part.number for part in judging),
        total_cost(part.cost for part in judging),
        rough=any(part.is_rough for part in parts),
    )


class _Calls(NamedTuple):
    """Calls of one size to one model."""

    number: int
    each: float | None  # dollars
    is_rough: bool = False

    @property
    def cost(self) -> float | None:
        return self.each and self.each * self.number


def _calls_of(
    evaluator: Evaluator, name: str, cases: list[Case], seen: InputSize, output: float
) -> list[_Calls]:
    """One variant's calls: the first for each of `cases`, and any that follow those."""
    target, lanes = evaluator.targets[name], evaluator.job.lanes
    sample = cases[:: len(cases) // 200 + 1]
    openings = [opening for case in sample if (opening := target.opening(case))]
    size = (mean(opening.tokens() for opening in openings) or 0) * seen.per_guessed
    parts = []
    if openings and not (provider := lanes.of(openings[0].model).provider).relays:
        batched = evaluator.job.settings.batch and batch_api(provider) is not None
        each = provider.quote_with(provider.sent_params(openings[0].params), size, output, batched)
        if each and seen.cached_share and (uncached := provider.quote(size, output)):
            each *= (provider.quote(size, output, size * seen.cached_share) or 0) / uncached
        parts.append(_Calls(len(cases), each))
    if target.goes_on:
        waiting = [c.case for c in evaluator.cells if c.variant == name and _is_open(c)]
        further = Counter(pair for case in waiting for pair in enumerate(target.further(case), 1))
        for (step, model), count in further.items():
            provider = lanes.of(model).provider
            each = provider.quote(size + step * (output + _USUAL_TURN), output)
            parts.append(_Calls(0, 0, True) if provider.relays else _Calls(count, each, True))
    return parts


def _judging(evaluator: Evaluator, outputs: dict[str, float], seen: float | None) -> list[_Calls]:
    """`seen` is what a judge's call has cost so far."""
    shown: dict[Model, list[float]] = {}
    for cell in evaluator.cells if evaluator.grading.waits else ():
        if cell.status in ("pending", "error"):
            output = tokens_in([cell.reply.shown]) if cell.reply else outputs[cell.variant]
            for model in evaluator.grading.models(cell):
                shown.setdefault(model, []).append(tokens_in([cell.case.input]) + output)
    parts = []
    for model, counts in shown.items():
        provider = evaluator.job.lanes.of(model).provider
        read = (mean(counts) or 0) + _JUDGE_INPUT * provider.chats
        each = seen or provider.quote(read, _JUDGE_OUTPUT * provider.chats)
        parts.append(_Calls(len(counts), each))
    return parts


def _judge_cost_seen(evaluator: Evaluator) -> float | None:
    """The mean cost of a judge's call in the cells that are graded."""
    costs = []
    for cell in evaluator.cells if evaluator.grading.waits else ():
        cost = total_cost(mark.detail("cost") for mark in cell.marks if mark.by == "judge")
        if cost and (models := evaluator.grading.models(cell)):
            costs.append(cost / len(models))
    return mean(costs)


def _is_open(cell: Cell) -> bool:
    return cell.reply is None and cell.status == "pending"
