"""How large a variant's calls are likely to be, learnt from the most alike that were made."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from workbench.core.cell import Cell
from workbench.core.model import Request
from workbench.core.variant import Variant
from workbench.engine.app_usage import AppUsage, usage_in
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


class _PastColumn(NamedTuple):
    """A variant of a past run, and how like today's it is."""

    run_id: str
    name: str
    has_its_model: bool
    has_its_name: bool

    @property
    def likeness(self) -> tuple[bool, bool]:
        return self.has_its_model, self.has_its_name


class CallSizes:
    """Goes by the replies that an evaluator holds, and by its suite's past runs."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._cells: dict[str, list[Cell]] = {}
        self._past_cells: dict[str, list[Cell]] = {}  # by run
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

    def app_usage(self, variant: Variant) -> AppUsage | None:
        """What a captured app's answer takes: by its answers so far, or else by its latest run."""
        own = [cell for cell in self._evaluator.cells if cell.variant == variant.name]
        if usage := usage_in(own):
            return usage
        alike = list(self._past_columns(variant))
        if not alike:
            return None
        column = max(alike, key=lambda column: column.likeness)
        if column.run_id not in self._past_cells:
            runs = Runs(self._evaluator.job.database)
            self._past_cells[column.run_id] = runs.contents(column.run_id)[1]
        cells = self._past_cells[column.run_id]
        usage = usage_in(cell for cell in cells if cell.variant == column.name)
        if usage and not column.has_its_model:
            return usage._replace(cost=None)
        return usage

    def _past_columns(self, variant: Variant) -> Iterator[_PastColumn]:
        """The columns of past runs in which the variant's app answered, the newest first."""
        app = variant.spec()["app"]["name"]
        model = variant.override.params.get("model")
        for run in reversed(self._past_runs):
            for name, facts in run.about["variants"].items():
                prompt = facts["prompt"]
                has_answers = facts["passed"] or facts["failed"] or facts.get("ungraded")
                if has_answers and prompt.get("app", {}).get("name") == app:
                    has_its_model = prompt.get("override", {}).get("model") == model
                    yield _PastColumn(run.id, name, has_its_model, name == variant.name)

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
