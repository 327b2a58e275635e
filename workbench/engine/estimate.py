"""The calls that a run still needs, and what they are likely to cost."""

from collections import Counter
from dataclasses import asdict, dataclass
from math import inf

from workbench.core.cell import Cell
from workbench.core.formatting import counted, dollars
from workbench.core.model import Model
from workbench.core.prices import tokens_in, total_cost
from workbench.core.stats import mean
from workbench.core.values import Json
from workbench.engine.evaluator import Evaluator
from workbench.providers.base import choices_asked, token_limit
from workbench.providers.batches import batch_api

_USUAL_OUTPUT = 200  # tokens, until a variant has replies to go by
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

    Replies are taken to be as long as those that it has, or that `like` has.
    """
    suite, lane = evaluator.suite, evaluator.job.lanes.of
    missing, outputs, calls, rough = evaluator.missing(), {}, 0, False
    costs: list[float | None] = []
    unfinished = missing or any(cell.status == "pending" for cell in evaluator.cells)
    for name, variant in suite.variants.items() if unfinished or evaluator.grading.waits else ():
        seen = mean(
            c.reply.output_tokens and c.reply.output_tokens / _replies_in(c)
            for c in (like or evaluator).cells
            if c.variant == name and c.reply
        )
        answers, limit = choices_asked(variant.params), token_limit(variant.params) or inf
        outputs[name] = min(_USUAL_OUTPUT * answers if seen is None else seen, limit * answers)
        target, own = evaluator.targets[name], [c.case for c in missing if c.variant == name]
        openings = [
            opening for case in own[:: len(own) // 200 + 1] if (opening := target.opening(case))
        ]
        size = mean(opening.tokens() for opening in openings) or 0
        for opening in openings[:1]:
            provider = lane(opening.model).provider
            batched = evaluator.job.settings.batch and batch_api(provider) is not None
            each = provider.quote_with(opening.params, size, outputs[name], batched)
            costs.append(0 if provider.relays else each and each * len(own))
            calls += 0 if provider.relays else len(own)
        if target.goes_on:
            waiting = [c.case for c in evaluator.cells if c.variant == name and _is_open(c)]
            further = Counter(
                pair for case in waiting for pair in enumerate(target.further(case), 1)
            )
            for (step, model), count in further.items():
                provider, read = lane(model).provider, size + step * (outputs[name] + _USUAL_TURN)
                each = provider.quote(read, outputs[name])
                costs.append(0 if provider.relays else each and each * count)
                calls += 0 if provider.relays else count
            rough = rough or bool(further)
    shown: dict[Model, list[float]] = {}
    for cell in evaluator.cells if evaluator.grading.waits else ():
        if cell.status in ("pending", "error"):
            output = tokens_in([cell.reply.shown]) if cell.reply else outputs[cell.variant]
            for model in evaluator.grading.models(cell):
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
        calls + judge_calls,
        total_cost(costs + judging),
        judge_calls,
        total_cost(judging),
        rough=rough,
    )


def _is_open(cell: Cell) -> bool:
    return cell.reply is None and cell.status == "pending"


def _replies_in(cell: Cell) -> int:
    steps = cell.transcript.steps if cell.transcript else ()
    inner = sum(step.role == "assistant" and step.inner for step in steps)
    return inner or sum(step.role == "assistant" for step in steps) or 1
