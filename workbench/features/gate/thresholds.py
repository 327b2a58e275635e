"""The rules that need no baseline: the minimum pass rate, and the limits on metrics."""

from collections.abc import Collection
from functools import cached_property

from workbench.features.gate.metric_limits import LimitCheck, check_metrics
from workbench.features.gate.planned_comparison import PlannedComparison
from workbench.results.figures.figures import Figures
from workbench.results.matrix import Matrix, Totals
from workbench.util.formatting import counted, percent


class Thresholds:
    """The checks of one comparison's candidate against the gate's thresholds.

    The candidate is measured without its `examples`, the cases that its own prompt holds.
    """

    def __init__(
        self, planned: PlannedComparison, matrix: Matrix, examples: Collection[str]
    ) -> None:
        self._planned = planned
        self._whole_matrix = matrix
        self._examples = examples

    @cached_property
    def _matrix(self) -> Matrix:
        if not self._examples:
            return self._whole_matrix
        cells = self._whole_matrix.cells
        return Matrix(cell for cell in cells if cell.case.id not in self._examples)

    @property
    def totals(self) -> Totals:
        """The candidate's totals."""
        return self._matrix.totals.get(self._planned.candidate) or Totals.of([])

    @property
    def rate_clause(self) -> str:
        """The start of a sentence on the pass rate, such as "v2 passes 75% (1 error)"."""
        totals = self.totals
        asides = []
        if totals.errors:
            asides.append(counted(totals.errors, "error"))
        if totals.ungraded:
            asides.append(f"{totals.ungraded:,} ungraded")
        if self._examples:
            examples = counted(len(self._examples), "case")
            asides.append(f"not counting {examples} that its prompt uses as an example")
        passes = "has no pass rate"
        if totals.pass_rate is not None:
            passes = f"passes {percent(totals.pass_rate)}"
        if asides:
            passes += f" ({', '.join(asides)})"
        return f"{self._planned.candidate} {passes}"

    @property
    def first_crossed(self) -> str:
        """A clause on the first threshold that is crossed. There must be one."""
        return next(check.objection for check in self._checks if check.outcome == "crossed")

    def sentences(self, outcome: str) -> list[str]:
        """Return a sentence on each threshold with this outcome: met, crossed or unknown."""
        return [check.sentence for check in self._checks if check.outcome == outcome]

    @cached_property
    def _checks(self) -> list[LimitCheck]:
        planned = self._planned
        if planned.thresholds == "skip" or not planned.options.has_thresholds:
            return []
        if not self.totals.cases:
            why = (
                f"Every case is an example in the prompt of {planned.candidate}, so no case is "
                "left to check the thresholds on. Add other cases."
            )
            return [LimitCheck("unknown", why)]
        checks = self._checks_of(planned.candidate)
        if planned.thresholds == "apply" or planned.baseline is None:
            return checks
        pairs = zip(checks, self._checks_of(planned.baseline), strict=True)
        return [check for check, baseline_check in pairs if baseline_check.outcome == "met"]

    def _checks_of(self, variant: str) -> list[LimitCheck]:
        options = self._planned.options
        checks = []
        if options.min_pass_rate is not None:
            checks.append(self._check_pass_rate(variant, options.min_pass_rate))
        checks += check_metrics(Figures(self._matrix), variant, options.metrics)
        return checks

    def _check_pass_rate(self, variant: str, minimum: float) -> LimitCheck:
        _, best_possible = self._matrix.totals[variant].rate_bounds
        rate = self.rate_clause
        if best_possible < minimum:
            under = f"under the minimum of {percent(minimum)}"
            return LimitCheck("crossed", f"{rate}, {under}.", f"that is {under}")
        return LimitCheck("met", f"{rate}, and the minimum is {percent(minimum)}.")
