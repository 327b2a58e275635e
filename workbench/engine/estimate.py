"""The calls that a run still needs, and what they are likely to cost."""

from collections import Counter
from dataclasses import asdict, dataclass
from math import ceil, inf
from typing import NamedTuple

from workbench.backends.app import AnyRequest, AppBackend, AppRequest
from workbench.core.case import Case
from workbench.core.cell import Cell
from workbench.core.model import Model, Request
from workbench.core.prices import tokens_in, total_cost
from workbench.engine.app_usage import AppUsage, is_captured
from workbench.engine.call_sizes import USUAL_OUTPUT, CallSizes, InputSize
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.providers.base import choices_asked, token_limit
from workbench.providers.batches import batch_api
from workbench.util.formatting import counted, dollars
from workbench.util.stats import mean
from workbench.util.values import Json

_USUAL_TURN = 100  # tokens of a tool's result, or of a user's next turn
_JUDGE_INPUT = 150  # tokens, besides the texts that it is shown
_JUDGE_OUTPUT = 80


@dataclass(frozen=True, repr=False)
class Estimate:
    """The result of `estimate`: the calls that a run still needs, and their likely cost.

    Costs are in dollars. A cost is None if a model has no known price.

    Attributes:
        calls: How many calls the run needs, judges included.
        cost: The likely cost of those calls.
        judge_calls: How many of those calls go to judges, at most.
        judge_cost: The likely cost of the judges' calls.
        gate_calls: About how many calls the gate needs. That includes the holdout cases, and the
            repeats that would confirm ten regressions.
        gate_cost: The likely cost of `gate_calls`.
        gate_most_calls: How many calls the gate needs if the pass rates are so close that it
            runs all its extra rounds.
        gate_most_cost: The likely cost of `gate_most_calls`.
        rough: Whether the numbers are only a guess, because a model or an app decides how many
            calls a case takes.

    Example:
        needed = wb.estimate("my-suite")
        print(needed.calls, needed.gate_calls)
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
    _assumes_size: bool = False  # of replies, since none has been seen
    _goes_by_answers: bool = False  # that a captured app gave earlier

    def to_dict(self) -> Json:
        """Return the data that `workbench estimate --json` prints."""
        return {name: value for name, value in asdict(self).items() if not name.startswith("_")}

    def __repr__(self) -> str:
        text = "Up to date"
        if self.calls:
            judging = f" (up to {self.judge_calls:,} for judging)" if self.judge_calls else ""
            text = f"{counted(self.calls, 'call')} needed{judging}{_price(self.cost)}"
        if self._goes_by_answers:
            text += " (a rough guess from the app's earlier answers; stored calls cost nothing)"
        elif self.rough:
            text += " (a rough guess, since the calls of a conversation or an app vary)"
        if self._assumes_size and self.cost:
            text += (
                f", if a reply takes {USUAL_OUTPUT} tokens, or `max_tokens` if that is less "
                "(thinking can take far more)"
            )
        if self.gate_calls:
            calls = counted(self.gate_calls, "call")
            text += f"\nIf some cases break, the gate needs about {calls}{_price(self.gate_cost)}."
        if self.gate_most_calls > self.gate_calls:
            most = f"{self.gate_most_calls:,}{_price(self.gate_most_cost)}"
            text += f" If the pass rates are close, it needs up to {most}."
        return text


def with_judging_of(other: Estimate, estimate: Estimate) -> Estimate:
    """The estimate, with the other's judging in the place of its own."""
    answering_cost = None
    if estimate.cost is not None and estimate.judge_cost is not None:
        answering_cost = estimate.cost - estimate.judge_cost
    return Estimate(
        calls=estimate.calls - estimate.judge_calls + other.judge_calls,
        cost=total_cost([answering_cost, other.judge_cost]),
        judge_calls=other.judge_calls,
        judge_cost=other.judge_cost,
        rough=estimate.rough,
    )


def _price(cost: float | None) -> str:
    if cost is None:
        return ", cost unknown"
    return f", about {dollars(cost)}" if cost else ""


def estimate_of(evaluator: Evaluator, like: Evaluator | None = None) -> Estimate:
    """What it takes to fill an evaluator's matrix.

    Grade the stored cells first, so that stored verdicts are not counted.
    Calls are taken to be as large as those that it has, or that `like` has.
    """
    missing = evaluator.missing()
    unfinished = missing or any(cell.status == "pending" for cell in evaluator.cells)
    if not (unfinished or evaluator.grading.waits):
        return Estimate()
    sizes = CallSizes(like or evaluator)
    outputs: dict[str, float] = {}
    parts: list[_Calls] = []
    goes_by_answers = False
    for name, variant in evaluator.suite.variants.items():
        limit = (token_limit(variant.params) or inf) * choices_asked(variant.params)
        outputs[name] = min(sizes.output(variant), limit)
        cases = [cell.case for cell in missing if cell.variant == name]
        usage = sizes.app_usage(variant) if cases and is_captured(variant) else None
        goes_by_answers |= usage is not None
        parts += _calls_of(
            evaluator, name, cases, seen=sizes.input(variant), output=outputs[name], usage=usage
        )
    judging = []
    if evaluator.grading.waits:
        judging = _judging(evaluator, outputs, _judge_cost_seen(like or evaluator))
    return Estimate(
        calls=sum(part.number for part in parts + judging),
        cost=total_cost(part.cost for part in parts + judging),
        judge_calls=sum(part.number for part in judging),
        judge_cost=total_cost(part.cost for part in judging),
        rough=any(part.is_rough for part in parts),
        _assumes_size=any(map(sizes.is_assumed, evaluator.suite.variants.values())),
        _goes_by_answers=goes_by_answers,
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
    evaluator: Evaluator,
    name: str,
    cases: list[Case],
    *,
    seen: InputSize,
    output: float,
    usage: AppUsage | None,
) -> list[_Calls]:
    """One variant's calls: the first for each of `cases`, and any that follow those.

    `usage` is that of a captured app's whole answer, with all its turns.
    """
    target = evaluator.targets[name]
    sample = [target.first_request(case) for case in cases[:: len(cases) // 200 + 1]]
    requests = [request for request in sample if request is not None]
    size = (mean(_input_tokens(request) for request in requests) or 0) * seen.per_guessed
    parts = []
    if requests and isinstance(requests[0], Request):
        each = _first_call_cost(
            evaluator.job, requests[0], size, output=output, cached_share=seen.cached_share
        )
        parts.append(_Calls(len(cases), each))
    elif usage:
        calls = ceil(round(usage.calls * len(cases), 6))
        parts.append(_Calls(calls, usage.cost and usage.cost * len(cases) / calls, is_rough=True))
    elif requests and isinstance(requests[0], AppRequest):
        parts.append(_app_calls(requests[0].app, len(cases)))
    if not target.multi_step:
        return parts
    waiting = [cell.case for cell in evaluator.cells if cell.variant == name and _is_open(cell)]
    further = Counter(pair for case in waiting for pair in enumerate(target.further(case), 1))
    for (step, callee), count in further.items():
        if isinstance(callee, Model):
            provider = evaluator.job.clients.of(callee).provider
            more = _Calls(count, provider.quote(size + step * (output + _USUAL_TURN), output))
        elif usage:
            continue
        else:
            more = _app_calls(callee, count)
        parts.append(more._replace(is_rough=True))
    return parts


def _input_tokens(request: AnyRequest) -> float:
    return request.tokens() if isinstance(request, Request) else tokens_in(request.texts())


def _first_call_cost(
    job: Job, request: Request, size: float, output: float, cached_share: float
) -> float | None:
    provider = job.clients.of(request.model).provider
    batched = job.settings.batch and batch_api(provider) is not None
    cost = provider.quote_with(provider.sent_params(request.params), size, output, batched=batched)
    uncached = provider.quote(size, output)
    if not (cost and uncached and cached_share):
        return cost
    return cost * (provider.quote(size, output, size * cached_share) or 0) / uncached


def _app_calls(backend: AppBackend, number: int) -> _Calls:
    """An app that takes `ask` does not count, since its model's calls do."""
    if backend.app.asks:
        return _Calls(0, 0)
    return _Calls(number, None, is_rough=backend.app.captures and number > 0)


def _judging(evaluator: Evaluator, outputs: dict[str, float], seen: float | None) -> list[_Calls]:
    """The judges' calls that are left. `seen` is what a judge's call has cost so far."""
    shown: dict[Model, list[float]] = {}
    for cell in evaluator.cells:
        if cell.status in ("pending", "error"):
            output = tokens_in([cell.reply.shown]) if cell.reply else outputs[cell.variant]
            for model in evaluator.grading.models(cell):
                shown.setdefault(model, []).append(tokens_in([cell.case.input]) + output)
    parts = []
    for model, counts in shown.items():
        provider = evaluator.job.clients.of(model).provider
        read = mean(counts) or 0
        if provider.chats:
            quoted = provider.quote(read + _JUDGE_INPUT, _JUDGE_OUTPUT)
        else:  # an embedding
            quoted = provider.quote(read, 0)
        parts.append(_Calls(len(counts), seen or quoted))
    return parts


def _judge_cost_seen(evaluator: Evaluator) -> float | None:
    """The mean cost of a judge's call in the cells that are graded."""
    costs = []
    for cell in evaluator.cells:
        judged = [result for result in cell.grader_results if result.by == "judge"]
        cost = total_cost(result.detail("cost") for result in judged)
        if cost and (models := evaluator.grading.models(cell)):
            costs.append(cost / len(models))
    return mean(costs)


def _is_open(cell: Cell) -> bool:
    return cell.reply is None and cell.status == "pending"
