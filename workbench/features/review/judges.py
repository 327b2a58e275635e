"""What a suite's judges said of an output."""

from workbench.core.cell import Cell, GraderResult, labels_of
from workbench.suite.graders import all_graders
from workbench.suite.suite import Suite
from workbench.util.stats import mean


def judge_results(cell: Cell) -> dict[str, GraderResult]:
    """The results that judges gave a cell, by the judges' labels."""
    labelled = zip(labels_of(cell.grader_results), cell.grader_results, strict=True)
    return {label: result for label, result in labelled if result.by == "judge"}


class CombinedJudge:
    """A suite's judges, taken as one. Those of weight 0 count only where there are no others."""

    def __init__(self, suite: Suite) -> None:
        judges = [grader for grader in all_graders(suite) if grader.judge]
        self._weightless = {judge.rating_subject for judge in judges if not judge.weight}

    def passed(self, cell: Cell) -> bool | None:
        """Whether all the judges passed it, or None if none graded it or one had an error."""
        statuses = {result.status for result in self._results(cell)}
        if not statuses or "error" in statuses:
            return None
        return statuses == {"pass"}

    def rating(self, cell: Cell) -> float | None:
        """The scoring judges' mean, on the raters' scale of 1 to 5."""
        results = self._results(cell)
        share = mean(result.score for result in results if result.detail("points") is not None)
        if share is None:
            return None
        return 1 + 4 * share

    def _results(self, cell: Cell) -> list[GraderResult]:
        results = [result for result in cell.grader_results if result.by == "judge"]
        weighted = [result for result in results if result.subject not in self._weightless]
        return weighted or results
