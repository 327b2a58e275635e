"""A run's results, as users hold them."""

from __future__ import annotations

import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.core.cell import Cell
from workbench.core.errors import InputError, Place, suggest
from workbench.core.transcript import Transcript
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.engine.settings import Settings
from workbench.engine.waiting import wait_for
from workbench.files.export import export_rows
from workbench.results.classifying import classify
from workbench.results.dataframes import cells as frames
from workbench.results.dataframes import figures as tables
from workbench.results.dataframes.spans import spans
from workbench.results.debug_log import append_cells, archive_failures
from workbench.results.figures.figures import Figures
from workbench.results.lead import Lead, winners_lead
from workbench.results.matrix import Matrix
from workbench.results.notes import notes_on
from workbench.results.regressions import GateNotes
from workbench.results.usage import Usage
from workbench.results.views.text import (
    aligned,
    error_note,
    figure_lines,
    headline,
    stop_note,
    totals_rows,
)
from workbench.store import Notes
from workbench.suite.graders import context_of, needed_judge
from workbench.suite.own_files import check_output
from workbench.suite.spellings import read_graders
from workbench.suite.suite import Suite, altered, pair_of, recorded_fields
from workbench.suite.warnings import suite_warnings
from workbench.templating.prompts import transcript_of
from workbench.util.values import Json, printable

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure


_MOST_SQUARES = 20_000


def _new_id() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(3)}"


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """The graded cells of one run. In a notebook it shows as a heatmap."""

    suite: Suite
    _cells: Sequence[Cell]
    _settings: Settings
    _usage: Usage = field(default_factory=Usage)
    run_id: str = field(default_factory=_new_id)
    _gate_notes: GateNotes | None = None
    _in_report: bool = False

    @cached_property
    def _matrix(self) -> Matrix:
        suite = self.suite
        return Matrix(
            self._cells,
            suite.baseline,
            suite.failure_classes,
            _unstable(self),
            suite._baselines,
            needs_gate=self._in_report,
        )

    @cached_property
    def _figures(self) -> Figures:
        return Figures(self._matrix, recorded_fields(self.suite))

    @property
    def calls(self) -> int:
        """The requests made."""
        return self._usage.calls

    @property
    def cached(self) -> int:
        """The cells that came from the store."""
        return self._usage.cached

    @property
    def cost(self) -> float | None:
        """The dollars that this run spent, or None if that is unknown."""
        return self._usage.cost

    @property
    def judge_calls(self) -> int:
        """The judges' part of `calls`."""
        return self._usage.judge_calls

    @property
    def judge_cost(self) -> float | None:
        """The judges' part of `cost`."""
        return self._usage.judge_cost

    @property
    def possibly_billed(self) -> float:
        """The part of `cost` for calls that got no answer, each at the most that it could cost."""
        return self._usage.possibly_billed

    @cached_property
    def cells(self) -> DataFrame:
        """A row for each variant, case and repeat."""
        return frames.cells(self._matrix)

    @cached_property
    def summary(self) -> DataFrame:
        """A row for each variant, indexed by its name."""
        return frames.summary(self._figures, self.suite.variants)

    @cached_property
    def matrix(self) -> DataFrame:
        """The statuses, with cases down and variants across. Of repeats, the majority decides."""
        return frames.statuses(self._matrix)

    @cached_property
    def grades(self) -> DataFrame:
        """A row for each cell and grader."""
        return tables.grades(self._matrix)

    @cached_property
    def spans(self) -> DataFrame:
        """A row for each model call, tool call and step, with its parent, time, tokens and cost."""
        return spans(self._cells, self.suite)

    @cached_property
    def cases(self) -> DataFrame:
        """A row for each case with all of its fields, to join on `case_id`."""
        return tables.cases(self._matrix)

    @cached_property
    def metrics(self) -> DataFrame:
        """Each variant's metrics, with 95% intervals: its graders', latency, tokens and cost."""
        return tables.metrics(self._figures)

    def by_class(self, grader: str | None = None) -> DataFrame:
        """Precision, recall and F1 of each expected label, by a `label` or `choice` grader."""
        return tables.by_class(self._matrix, tables.classes_of(self._figures, self.suite, grader))

    def confusion(self, grader: str | None = None) -> DataFrame:
        """How often each expected label got each answer, or "no answer"."""
        return tables.confusion(self._matrix, tables.pairs_of(self._figures, self.suite, grader))

    def by_field(self) -> DataFrame:
        """How often each field of a `fields` grader is right, and how often it is missing."""
        return tables.by_field(self._figures, self.suite)

    def by_grader(self) -> DataFrame:
        """Each variant's pass rate and mean score with each grader."""
        return tables.by_grader(self._figures)

    def by(self, column: str) -> DataFrame:
        """The pass rate for each value of a case field, or of `tags`.

        `worse` marks a slice that got worse beyond chance while the total did not.
        """
        return tables.by_column(self._figures, str(column))

    @property
    def winner(self) -> str | None:
        """The variant with the highest pass rate, then the highest mean score.

        There is none on a tie, or while errors could change it.
        """
        return self._matrix.winner

    @cached_property
    def lead(self) -> Lead | None:
        """Whether the winner's lead is more than noise: `over`, `p_value`, `significant`, and the
        `cases_needed` to settle it."""
        return winners_lead(self._matrix)

    @property
    def complete(self) -> bool:
        """False if an error, an interrupt or a limit left cells without a result."""
        unresolved = any(totals.unresolved for totals in self._matrix.totals.values())
        return self._usage.stopped is None and not unresolved

    def regrade(self, graders: object) -> Run:
        """A new Run of the same replies, with these graders in place of the suite's.

        A case's own graders still apply. The model under test is not called.
        """
        context = context_of(self.suite)
        suite = altered(self.suite, graders=read_graders(graders, Place(path="graders"), context))

        async def grade(job: Job) -> Run:
            evaluator = Evaluator(suite, job, self._cells)
            await evaluator.fill()
            return run_of(evaluator)

        return wait_for(grade, self._settings.model_copy(update={"fresh": False}))

    def classify(self) -> Run:
        """A new Run in which the suite's judge has classed the failures that no rule decides."""
        needed_judge(self.suite)

        async def work(job: Job) -> Run:
            return await classified(self, job)

        cap = self._settings.max_cost
        left = None if cap is None else max(cap - (self.cost or 0), 0)
        return wait_for(work, self._settings.model_copy(update={"max_cost": left}))

    def diff(self, baseline: str | None = None, candidate: str | None = None) -> DataFrame:
        """A row for each case that regressed or was fixed, with both outputs.

        The defaults are the suite's baseline and the last other variant.
        """
        return frames.diff(self._matrix, *pair_of(self.suite, baseline, candidate))

    def transcript(self, variant: str, case_id: str, repeat: int = 0) -> Transcript:
        """A cell's whole conversation: its `messages`, `tool_calls`, `output` and `data`."""
        column = self._matrix.case_results[self.suite.variant(variant).name]
        if (case_id := str(case_id)) not in column:
            raise InputError(f"there is no case {case_id!r}. {suggest(case_id, column)}")
        if not 0 <= repeat < len(cells := column[case_id].cells):
            raise InputError(f"there is no repeat {repeat}. They run from 0 to {len(cells) - 1}.")
        if (found := transcript_of(cells[repeat], self.suite.variants[variant])) is None:
            raise InputError(f"this cell has no answer: {cells[repeat].reason or 'it has not run'}")
        return found

    def reliability(self) -> DataFrame:
        """For each variant and `k`: the chance that k tries of a case all pass, and any does."""
        return frames.reliability(self._matrix)

    def export(self, path: str | Path) -> None:
        """Write `cells` as CSV, JSONL or XLSX, by the path's ending."""
        check_output(self.suite, Path(path))
        export_rows([c.row(self.suite.failure_classes) for c in self._cells], Path(path))

    def save(self, path: str | Path) -> None:
        """Write the whole run as one JSON file, which `wb.load_run` opens anywhere."""
        from workbench.results.saved_run import Contents, write_run

        check_output(self.suite, Path(path).expanduser())
        whole = Contents(self.suite, [*self._cells], self._usage, self.run_id, self._gate_notes)
        write_run(Path(path).expanduser(), whole)

    def export_log(self, path: str | Path) -> None:
        """Append the cells to a debug log."""
        append_cells(self.suite, (c for c in self._cells if c.status != "pending"), Path(path))

    def archive_failures(self, folder: str | Path) -> dict[str, Path]:
        """Append the failures to a debug log for each class, and return those files."""
        return archive_failures(self.suite, self._matrix, Path(folder))

    def chart(self, kind: str = "pass_rate") -> Figure:
        """A plotly figure: `pass_rate`, `tags`, `cost`, `frontier`, `failures` or `confusion`."""
        from workbench.results.views.charts import CHARTS, confusion

        if kind == "confusion":
            return confusion(tables.pairs_of(self._figures, self.suite, None))
        if kind not in CHARTS:
            raise InputError(f"there is no chart {kind!r}. {suggest(kind, [*CHARTS, 'confusion'])}")
        return CHARTS[kind](self._matrix)

    def to_dict(self) -> Json:
        """What `workbench run --json` prints."""
        return {
            "run_id": self.run_id,
            "calls": self.calls,
            "cached": self.cached,
            "cost": self.cost,
            "possibly_billed": self.possibly_billed,
            "judge_calls": self.judge_calls,
            "judge_cost": self.judge_cost,
            "failures": self._matrix.failure_counts(),
            "failure_labels": {
                label: {name: len(case_ids) for name, case_ids in own.items()}
                for label, own in self._matrix.labelled.items()
            },
            "winner": self.winner,
            "lead": self.lead and self.lead._asdict(),
            "baseline": self.suite.baseline,
            "complete": self.complete,
            "variants": frames.variant_records(self._figures, self.suite.variants),
            "metrics": {
                variant: {name: metric._asdict() for name, metric in own.items()}
                for variant, own in self._figures.metrics.items()
            },
            **frames.figure_records(self._figures),
        }

    def __repr__(self) -> str:
        lines = [f"{self.suite.name}: {headline_of(self)}", *filter(None, [str(self.lead or "")])]
        table = aligned(totals_rows(self._matrix, self._gate_notes))
        return printable(
            "\n".join([*lines, *warnings_of(self), *table, *figure_lines(self._figures)])
        )

    def _repr_html_(self) -> str:
        return page_of(self)


def run_of(evaluator: Evaluator) -> Run:
    """The cells as they stand. Any thread may ask."""
    suite, job = evaluator.suite, evaluator.job
    suite._files_read.paths |= job.files_read.paths.copy()
    notes = list(notes_on(evaluator))
    cells = Notes(job.database, suite.name).onto(evaluator.cells)
    return Run(
        suite, cells, job.settings, Usage(notes=notes).plus(job), _in_report=job.report is not None
    )


async def classified(run: Run, job: Job) -> Run:
    cells, notes = await classify(job, run.suite, run._cells, run.run_id)
    usage = run._usage._replace(notes=[*run._usage.notes, *notes])
    return replace(run, _cells=cells, _usage=usage.plus(job))


def cut_short(run: Run, why: str | None) -> Run:
    return replace(run, _usage=run._usage._replace(stopped=run._usage.stopped or why))


def headline_of(run: Run) -> str:
    held_back = (
        case.split == "holdout" and not case.retired for case in run.suite._all_cases.cases
    )
    dev_only = any(held_back) and all(case.split == "dev" for case in run.suite.cases)
    return headline(run._matrix, run._gate_notes, dev_only=dev_only)


def warnings_of(run: Run) -> list[str]:
    """Why cells have no result, and why results may mislead."""
    pending = any(totals.pending for totals in run._matrix.totals.values())
    not_run = "Incomplete: some cells have not been run." if pending else ""
    gaps = stop_note(run._matrix, run._usage.stopped) or not_run, error_note(run._matrix)
    return [
        *filter(None, gaps),
        *map(str, run._figures.worse_slices),
        *run._usage.notes,
        *suite_warnings(run.suite),
    ]


def page_of(run: Run, most_squares: int = _MOST_SQUARES, scripts: bool = True) -> str:
    from workbench.results.views.heatmap import heatmap_html

    texts = {"headline": headline_of(run), "lead": run.lead, "warnings": warnings_of(run)}
    return heatmap_html(
        run._figures, run.suite, run._gate_notes, most_squares, scripts, usage=run._usage, **texts
    )


def with_gate_notes(run: Run, gate_notes: GateNotes) -> Run:
    """Its grid and figures are worked out again only if the remarks change them."""
    remarked = replace(run, _gate_notes=gate_notes)
    if _unstable(remarked) == _unstable(run):
        vars(remarked).update(_matrix=run._matrix, _figures=run._figures)
    return remarked


def _unstable(run: Run) -> list[tuple[str, str]]:
    flips = run._gate_notes.flips if run._gate_notes else {}
    return [cell for cell, finding in flips.items() if finding.outcome == "unstable"]


def for_report(run: Run) -> Json:
    return {"text": repr(run), "headline": headline_of(run), "json": run.to_dict()}
