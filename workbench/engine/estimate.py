"""The calls that a run still needs, and what they are likely to cost."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

from workbench.analysis.matrix import mean
from workbench.core.prices import BATCH_SHARE, tokens_in, total_cost
from workbench.core.wording import counted, dollars
from workbench.engine.evaluation import Evaluation

_USUAL_OUTPUT = 200  # tokens, until a variant has replies to go by
_JUDGE_INPUT, _JUDGE_OUTPUT = 150, 80  # tokens, besides the texts that it is shown


@dataclass(frozen=True, repr=False)
class Estimate:
    """`calls` and `cost` include the judges' part. A cost is None if a model has no known price."""

    calls: int = 0
    cost: float | None = 0.0
    judge_calls: int = 0
    judge_cost: float | None = 0.0

    def to_dict(self) -> dict[str, Any]:
        """What its command prints with `--json`."""
        return asdict(self)

    def __repr__(self) -> str:
        if not self.calls:
            return "Up to date"
        judging = f" (up to {self.judge_calls:,} for judging)" if self.judge_calls else ""
        price = f", about {dollars(self.cost)}" if self.cost else ""
        if self.cost is None:
            price = ", cost unknown"
        return f"{counted(self.calls, 'call')} needed{judging}{price}"

    def _with_judging_of(self, other: Estimate) -> Estimate:
        own = None if self.cost is None or self.judge_cost is None else self.cost - self.judge_cost
        calls = self.calls - self.judge_calls + other.judge_calls
        return Estimate(
            calls, total_cost([own, other.judge_cost]), other.judge_calls, other.judge_cost
        )


def estimate_of(evaluation: Evaluation) -> Estimate:
    """Ask once the stored cells are graded, so that stored verdicts are not counted."""
    suite, lane = evaluation.suite, evaluation.caller.lane
    missing, outputs, costs = evaluation.missing(), {}, []
    for name, variant in suite.variants.items() if missing or evaluation.grading.waits else ():
        seen = mean(
            c.reply.output_tokens for c in evaluation.cells if c.variant == name and c.reply
        )
        outputs[name] = min(
            _USUAL_OUTPUT if seen is None else seen, variant.params.get("max_tokens", 10**9)
        )
        own = [cell.case for cell in missing if cell.variant == name]
        if own and variant.model is not None:
            sizes = [
                tokens_in(variant.request(case).texts()) for case in own[:: len(own) // 200 + 1]
            ]
            each = lane(variant.model).provider.quote(mean(sizes) or 0, outputs[name])
            is_batch = evaluation.caller.settings.batch and lane(variant.model).provider.batches
            costs.append(each and each * len(own) * (BATCH_SHARE if is_batch else 1))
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
