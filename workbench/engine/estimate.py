"""The calls that a run still needs, and what they are likely to cost."""

from dataclasses import asdict, dataclass
from math import inf

from workbench.core.formatting import counted, dollars
from workbench.core.model import Model
from workbench.core.prices import tokens_in, total_cost
from workbench.core.stats import mean
from workbench.core.values import Json
from workbench.engine.evaluator import Evaluator
from workbench.providers.base import choices_asked, token_limit
from workbench.providers.batches import batch_api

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

    def to_dict(self) -> Json:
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


def with_judging_of(other: Estimate, estimate: Estimate) -> Estimate:
    cost, judging = estimate.cost, estimate.judge_cost
    own = None if cost is None or judging is None else cost - judging
    calls = estimate.calls - estimate.judge_calls + other.judge_calls
    return Estimate(calls, total_cost([own, other.judge_cost]), other.judge_calls, other.judge_cost)


def _price(cost: float | None) -> str:
    return ", cost unknown" if cost is None else f", about {dollars(cost)}" if cost else ""


def estimate_of(evaluator: Evaluator, like: Evaluator | None = None) -> Estimate:
    """Ask once the stored cells are graded, so that stored verdicts are not counted.

    Replies are taken to be as long as those that it has, or that `like` has.
    """
    suite, lane = evaluator.suite, evaluator.job.lanes.of
    missing, outputs, costs = evaluator.missing(), {}, []
    for name, variant in suite.variants.items() if missing or evaluator.grading.waits else ():
        seen = mean(
            c.reply.output_tokens
            for c in (like or evaluator).cells
            if c.variant == name and c.reply
        )
        answers, limit = choices_asked(variant.params), token_limit(variant.params) or inf
        outputs[name] = min(_USUAL_OUTPUT * answers if seen is None else seen, limit * answers)
        own = [cell.case for cell in missing if cell.variant == name]
        if own and variant.model is not None:
            openings = map(evaluator.targets[name].opening, own[:: len(own) // 200 + 1])
            sizes = [tokens_in(opening.texts()) for opening in openings if opening]
            provider = lane(variant.model).provider
            batched = evaluator.job.settings.batch and batch_api(provider) is not None
            each = provider.quote_with(variant.params, mean(sizes) or 0, outputs[name], batched)
            costs.append(each and each * len(own))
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
        len(missing) + judge_calls, total_cost(costs + judging), judge_calls, total_cost(judging)
    )
