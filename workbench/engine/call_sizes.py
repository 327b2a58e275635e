"""How large a variant's calls are likely to be, learnt from the most alike that were made."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from workbench.core.cell import Cell
from workbench.core.model import Request
from workbench.core.variant import Variant
from workbench.engine.evaluator import Evaluator
from workbench.providers.base import choices_asked, token_limit
from workbench.store import RunRecord, Runs
from workbench.util.stats import mean

USUAL_OUTPUT = 200  # tokens, where there are no replies to go by
_SAMPLE = 200  # cells that input tokens are learnt from
_SEVERAL_CALLS = {"app", "handlers", "turns", "simulate"}  # keys of a variant


class InputSize(NamedTuple):
    """How a model's own count of input tokens relates to our guess."""

    per_guessed: float = 1.0
    cached_share: float = 0.0


class CallSizes:
    """Goes by the replies that an evaluator holds, and by its suite's past runs."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._cells: dict[str, list[Cell]] = {}
        for cell in evaluator.cells:
            if cell.reply and cell.reply.output_tokens is not None:
                self._cells.setdefault(cell.variant, []).append(cell)

    def output(self, variant: Variant) -> float:
        """The output tokens of one call."""
        return next(self._outputs(variant), USUAL_OUTPUT) * choices_asked(variant.params)

    def is_assumed(self, variant: Variant) -> bool:
        """Whether nothing tells how long its replies are: no earlier one, and no short limit."""
        is_limited = (token_limit(variant.params) or math.inf) <= USUAL_OUTPUT
        return bool(variant.model) and not is_limited and next(self._outputs(variant), None) is None

    def input(self, variant: Variant) -> InputSize:
        targets = self._evaluator.targets
        alike = (name for name in self._with_its_model(variant) if not targets[name].multi_step)
        if (name := next(alike, None)) is None:
            return InputSize()
        guessed = counted = cached = 0.0
        for cell in self._cells[name][:: len(self._cells[name]) // _SAMPLE + 1]:
            request = targets[name].first_request(cell.case)
            if isinstance(request, Request) and cell.reply and cell.reply.input_tokens:
                guessed += request.tokens()
                counted += cell.reply.input_tokens
                cached += cell.reply.cached_tokens or 0
        return InputSize(counted / guessed, cached / counted) if counted else InputSize()

    def _outputs(self, variant: Variant) -> Iterator[float]:
        """The mean size of one answer, from each source in turn, the most alike first."""
        yield from map(self._mean_output, self._with_its_model(variant))
        yield from self._past_outputs(variant)
        yield from map(self._mean_output, self._cells)

    def _with_its_model(self, variant: Variant) -> list[str]:
        """The variants with replies from the same model: itself, then those with its params."""
        known = self._evaluator.suite.variants
        names = [name for name in self._cells if known[name].model == variant.model]
        return sorted(names, key=lambda n: (n != variant.name, known[n].params != variant.params))

    def _mean_output(self, name: str) -> float:
        sizes = [
            (cell.reply.output_tokens or 0) / _replies_in(cell)
            for cell in self._cells[name]
            if cell.reply
        ]
        return (mean(sizes) or 0) / choices_asked(self._evaluator.suite.variants[name].params)

    def _past_outputs(self, variant: Variant) -> Iterator[float]:
        model = variant.spec().get("model")
        for run in reversed(self._past_runs):
            then = run.about["variants"]
            for name in sorted(then, key=lambda name: name != variant.name):
                prompt = then[name]["prompt"]
                size = then[name].get("metrics", {}).get("output_tokens")
                is_alike = prompt.get("model") == model and _SEVERAL_CALLS.isdisjoint(prompt)
                if is_alike and size is not None:
                    yield size / choices_asked(prompt.get("params", {}))

    @cached_property
    def _past_runs(self) -> list[RunRecord]:
        return Runs(self._evaluator.job.database).of_suite(self._evaluator.suite.name)


def _replies_in(cell: Cell) -> int:
    steps = cell.transcript.steps if cell.transcript else ()
    replies = [step for step in steps if step.message.role == "assistant"]
    return sum(step.is_inner for step in replies) or len(replies) or 1
