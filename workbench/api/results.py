"""A run's results, as users hold them."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.analysis.lead import Lead
from workbench.analysis.results import Results
from workbench.api.calling import wait_for
from workbench.api.suite import Suite
from workbench.core.errors import InputError, Place, suggest
from workbench.core.prices import total_cost
from workbench.core.roles import needed_judge, pair_of
from workbench.engine.caller import Caller
from workbench.engine.classifying import classify
from workbench.engine.evaluation import Evaluation
from workbench.engine.settings import Settings
from workbench.files.export import export_rows
from workbench.files.models import context_of
from workbench.files.run_log import append_cells, archive_failures
from workbench.files.spellings import read_graders
from workbench.views import frames
from workbench.views.table import plain_text

if TYPE_CHECKING:
    from pandas import DataFrame


class Run:
    """The graded cells of one run. In a notebook it shows as a heatmap.

    `calls` counts the requests made, `cached` the cells that came from the store, and `cost` is
    the dollars that this run spent, or None if that is unknown. `judge_calls` and `judge_cost`
    are the judges' part of those. `possibly_billed` is the part of `cost` for calls that got no
    answer, each at the most that it could have cost.
    """

    def __init__(self, results: Results, settings: Settings) -> None:
        self._results, self._settings = results, settings
        self.suite = Suite._of(results.suite)
        self.run_id = results.run_id
        self.calls, self.cached, self.cost = results.calls, results.cached, results.cost
        self.judge_calls, self.judge_cost = results.judge_calls, results.judge_cost
        self.possibly_billed = results.possibly_billed

    @cached_property
    def cells(self) -> DataFrame:
        """A row for each variant, case and repeat."""
        return frames.cells(self._results)

    @cached_property
    def summary(self) -> DataFrame:
        """A row for each variant, indexed by its name."""
        return frames.summary(self._results)

    @cached_property
    def matrix(self) -> DataFrame:
        """The statuses, with cases down and variants across. Of repeats, the majority decides."""
        return frames.matrix(self._results)

    @property
    def winner(self) -> str | None:
        """The variant with the highest pass rate, then the highest mean score.

        There is none on a tie, or while errors could change it.
        """
        return self._results.matrix.winner

    @property
    def lead(self) -> Lead | None:
        """Whether the winner's lead is more than noise: `over`, `p_value`, `significant`, and the
        `cases_needed` to settle it."""
        return self._results.lead

    @property
    def complete(self) -> bool:
        """False if an error, an interrupt or a limit left cells without a result."""
        return self._results.complete

    def regrade(self, graders: Any) -> Run:
        """A new Run of the same replies, with these graders in place of the suite's.

        A case's own graders still apply. The model under test is not called.
        """
        context = context_of(self.suite)
        suite = self.suite._with(graders=read_graders(graders, Place(path="graders"), context))

        async def grade(caller: Caller) -> Run:
            evaluation = Evaluation(suite, caller, self._results.cells)
            await evaluation.fill()
            return Run(evaluation.results(), caller.settings)

        return wait_for(grade, self._settings.model_copy(update={"fresh": False}))

    def classify(self) -> Run:
        """A new Run in which the suite's judge has classed the failures that no rule decides."""
        needed_judge(self.suite)

        async def work(caller: Caller) -> Run:
            before, spent = self._results, caller.progress
            after = replace(
                await classify(caller, before),
                calls=before.calls + spent.calls,
                cost=total_cost([before.cost, spent.cost]),
                judge_calls=before.judge_calls + spent.calls,
                judge_cost=total_cost([before.judge_cost, spent.cost]),
                unanswered=before.unanswered + spent.unanswered,
                possibly_billed=before.possibly_billed + spent.possibly_billed,
                stopped=before.stopped or caller.halt.reason,
            )
            return Run(after, self._settings)

        cap = self._settings.max_cost
        left = None if cap is None else max(cap - (self.cost or 0), 0)
        return wait_for(work, self._settings.model_copy(update={"max_cost": left}))

    def diff(self, baseline: str | None = None, candidate: str | None = None) -> DataFrame:
        """A row for each case that regressed or was fixed, with both outputs.

        The defaults are the suite's baseline and the last other variant.
        """
        return frames.diff(self._results, *pair_of(self.suite, baseline, candidate))

    def export(self, path: str | Path) -> None:
        """Write `cells` as CSV, JSONL or XLSX, by the path's ending."""
        export_rows([c.row(self.suite.failure_classes) for c in self._results.cells], Path(path))

    def export_log(self, path: str | Path) -> None:
        """Append the cells to a debug log."""
        append_cells(
            self._results, (c for c in self._results.cells if c.status != "pending"), Path(path)
        )

    def archive_failures(self, folder: str | Path) -> dict[str, Path]:
        """Append the failures to a debug log for each class, and return those files."""
        return archive_failures(self._results, Path(folder))

    def chart(self, kind: str = "pass_rate") -> Any:
        """A plotly figure: `pass_rate`, `tags`, `cost` (against quality) or `failures`."""
        from workbench.views.charts import CHARTS

        if kind not in CHARTS:
            raise InputError(f"there is no chart {kind!r}. {suggest(kind, CHARTS)}")
        return CHARTS[kind](self._results)

    def to_dict(self) -> dict[str, Any]:
        """What `workbench run --json` prints."""
        return {
            "run_id": self.run_id,
            "calls": self.calls,
            "cached": self.cached,
            "cost": self.cost,
            "possibly_billed": self.possibly_billed,
            "judge_calls": self.judge_calls,
            "judge_cost": self.judge_cost,
            "failures": self._results.failure_counts(),
            "winner": self.winner,
            "lead": self.lead and self.lead._asdict(),
            "baseline": self.suite.baseline,
            "complete": self.complete,
            "variants": frames.variant_records(self._results),
        }

    def _handover(self) -> dict[str, Any]:
        return {"text": repr(self), "headline": self._results.headline(), "json": self.to_dict()}

    def __repr__(self) -> str:
        return plain_text(self._results)

    def _repr_html_(self) -> str:
        from workbench.views.heatmap import heatmap_html

        return heatmap_html(self._results)
