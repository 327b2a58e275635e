"""The rules that need no baseline: the minimum pass rate, and the lines on metrics."""

from collections.abc import Collection
from functools import cached_property

from workbench.features.gate.metric_limits import LimitCheck, readings_of
from workbench.features.gate.question import Question
from workbench.results.figures.figures import Figures
from workbench.results.matrix import Matrix, Totals
from workbench.util.formatting import counted, percent


class Thresholds:
    """A candidate is measured without its `examples`, the cases that its own prompt holds."""

    def __init__(self, question: Question, matrix: Matrix, examples: Collection[str]) -> None:
        self._question, self._whole, self._examples = question, matrix, examples

    @cached_property
    def _matrix(self) -> Matrix:
        if not self._examples:
            return self._whole
        return Matrix(cell for cell in self._whole.cells if cell.case.id not in self._examples)

    @property
    def totals(self) -> Totals:
        """The candidate's."""
        return self._matrix.totals.get(self._question.candidate) or Totals.of([])

    @property
    def rate(self) -> str:
        """The start of a sentence on the candidate's pass rate."""
        totals, asides = self.totals, []
        asides.append(counted(totals.errors, "error"))
        if totals.ungraded:
            asides.append(f"{totals.ungraded:,} ungraded")
        if self._examples:
            asides.append(f"without {counted(len(self._examples), 'case')} that its prompt holds")
        rate = totals.pass_rate
        said = "has no pass rate" if rate is None else f"passes {percent(rate)}"
        return f"{self._question.candidate} {said} ({', '.join(asides)})"

    def said(self, outcome: str) -> list[str]:
        """A sentence on each threshold that is met, crossed or unknown."""
        return [reading.sentence for reading in self._readings if reading.outcome == outcome]

    @cached_property
    def _readings(self) -> list[LimitCheck]:
        question = self._question
        if question.thresholds == "skip" or not question.options.has_thresholds:
            return []
        if not self.totals.cases:
            why = f"Every case is an example in the prompt of {question.candidate}. Add others."
            return [LimitCheck("unknown", why)]
        own = self._readings_of(question.candidate)
        if question.thresholds == "apply" or question.baseline is None:
            return own
        old = self._readings_of(question.baseline)
        return [now for now, then in zip(own, old, strict=True) if then.outcome == "met"]

    def _readings_of(self, variant: str) -> list[LimitCheck]:
        options, readings = self._question.options, []
        if (floor := options.min_pass_rate) is not None:
            if self._matrix.totals[variant].rate_bounds[1] < floor:
                readings.append(
                    LimitCheck("crossed", f"{self.rate}, under the minimum of {percent(floor)}.")
                )
            else:
                readings.append(
                    LimitCheck("met", f"{self.rate}, and the minimum is {percent(floor)}.")
                )
        return [*readings, *readings_of(Figures(self._matrix), variant, options.metrics)]
