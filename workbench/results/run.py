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
from workbench.engine.notes import with_notes
from workbench.engine.settings import Settings
from workbench.engine.waiting import wait_for
from workbench.files.export import export_rows
from workbench.results.classify_failures import classify
from workbench.results.dataframes import cells as cell_frames
from workbench.results.dataframes import figures as figure_frames
from workbench.results.dataframes.spans import spans
from workbench.results.debug_log import append_cells, archive_failures
from workbench.results.figures.figures import Figures
from workbench.results.lead import Lead, winners_lead
from workbench.results.matrix import Matrix
from workbench.results.regressions import GateNotes
from workbench.results.run_notes import notes_on
from workbench.results.usage import Usage
from workbench.results.views.screen_words import for_screen
from workbench.results.views.text import (
    aligned,
    error_note,
    figure_lines,
    headline,
    stop_note,
    totals_rows,
)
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


_MOST_CASE_RESULTS = 20_000  # on one page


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
        return Matrix(
            self._cells,
            baseline=self.suite.baseline,
            classes=self.suite.failure_classes,
            unstable=_unstable(self),
            baselines=self.suite._baselines,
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
        return cell_frames.cells(self._matrix)

    @cached_property
    def summary(self) -> DataFrame:
        """A row for each variant, indexed by its name."""
        return cell_frames.summary(self._figures, self.suite.variants)

    @cached_property
    def matrix(self) -> DataFrame:
        """The statuses, with cases down and variants across. Of repeats, the majority decides."""
        return cell_frames.statuses(self._matrix)

    @cached_property
    def grades(self) -> DataFrame:
        """A row for each cell and grader."""
        return figure_frames.grades(self._matrix)

    @cached_property
    def spans(self) -> DataFrame:
        """A row for each model call, tool call and step, with its parent, time, tokens and cost."""
        return spans(self._cells, self.suite)

    @cached_property
    def cases(self) -> DataFrame:
        """A row for each case with all of its fields, to join on `case_id`."""
        return figure_frames.cases(self._matrix)

    @cached_property
    def metrics(self) -> DataFrame:
        """Each variant's metrics, with 95% intervals: its graders', latency, tokens and cost."""
        return figure_frames.metrics(self._figures)

    def by_class(self, grader: str | None = None) -> DataFrame:
        """Precision, recall and F1 of each expected label, by a `label` or `choice` grader."""
        classes = figure_frames.classes_of(self._figures, self.suite, grader)
        return figure_frames.by_class(self._matrix, classes)

    def confusion(self, grader: str | None = None) -> DataFrame:
        """How often each expected label got each answer, or "no answer"."""
        classes = figure_frames.single_label_classes(self._figures, self.suite, grader)
        return figure_frames.confusion(self._matrix, classes)

    def by_field(self) -> DataFrame:
        """How often each field of a `fields` grader is right, and how often it is missing."""
        return figure_frames.by_field(self._figures, self.suite)

    def by_grader(self) -> DataFrame:
        """Each variant's pass rate and mean score with each grader."""
        return figure_frames.by_grader(self._figures)

    def by(self, column: str) -> DataFrame:
        """The pass rate for each value of a case field, or of `tags`.

        `worse` marks a slice that got worse while the total did not, or that carries a fall in it.
        """
        return figure_frames.by_column(self._figures, str(column))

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

        A case's by_name graders still apply. The model under test is not called.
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

        budget = self._settings.max_cost
        if budget is not None:  # the judge gets what this run has left of the cap
            budget = max(budget - (self.cost or 0), 0)
        return wait_for(work, self._settings.model_copy(update={"max_cost": budget}))

    def diff(self, baseline: str | None = None, candidate: str | None = None) -> DataFrame:
        """A row for each case that regressed or was fixed, with both outputs.

        The defaults are the suite's baseline and the last other variant.
        """
        return cell_frames.diff(self._matrix, *pair_of(self.suite, baseline, candidate))

    def transcript(self, variant: str, case_id: str, repeat: int = 0) -> Transcript:
        """A cell's whole conversation: its `messages`, `tool_calls`, `output` and `data`."""
        column = self._matrix.case_results[self.suite.variant(variant).name]
        case_id = str(case_id)
        if case_id not in column:
            raise InputError(f"there is no case {case_id!r}. {suggest(case_id, column)}")
        cells = column[case_id].cells
        if not 0 <= repeat < len(cells):
            raise InputError(f"there is no repeat {repeat}. They run from 0 to {len(cells) - 1}.")
        transcript = transcript_of(cells[repeat], self.suite.variants[variant])
        if transcript is None:
            raise InputError(f"this cell has no answer: {cells[repeat].reason or 'it has not run'}")
        return transcript

    def reliability(self) -> DataFrame:
        """The chance that k tries of a case all pass, and that any does, by variant and `k`."""
        return cell_frames.reliability(self._matrix)

    def export(self, path: str | Path) -> None:
        """Write `cells` as CSV, JSONL or XLSX, by the path's ending."""
        check_output(self.suite, Path(path))
        rows = [cell.row(self.suite.failure_classes) for cell in self._cells]
        export_rows(rows, Path(path))

    def save(self, path: str | Path) -> None:
        """Write the whole run as one JSON file, which `wb.load_run` opens anywhere."""
        from workbench.results.saved_run import Contents, write_run

        file = Path(path).expanduser()
        check_output(self.suite, file)
        contents = Contents(
            suite=self.suite,
            cells=list(self._cells),
            usage=self._usage,
            run_id=self.run_id,
            gate_notes=self._gate_notes,
        )
        write_run(file, contents)

    def export_log(self, path: str | Path) -> None:
        """Append the cells to a debug log."""
        finished = (cell for cell in self._cells if cell.status != "pending")
        append_cells(self.suite, finished, Path(path))

    def archive_failures(self, folder: str | Path) -> dict[str, Path]:
        """Append the failures to a debug log for each class, and return those files."""
        return archive_failures(self.suite, self._matrix, Path(folder))

    def chart(self, kind: str = "pass_rate") -> Figure:
        """A plotly figure: `pass_rate`, `tags`, `cost`, `frontier`, `failures` or `confusion`."""
        from workbench.results.views.charts import CHARTS, confusion

        if kind == "confusion":
            return confusion(figure_frames.single_label_classes(self._figures, self.suite, None))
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
                label: {name: len(case_ids) for name, case_ids in by_variant.items()}
                for label, by_variant in self._matrix.labelled.items()
            },
            "winner": self.winner,
            "lead": self.lead._asdict() if self.lead else None,
            "baseline": self.suite.baseline,
            "complete": self.complete,
            "variants": cell_frames.variant_records(self._figures, self.suite.variants),
            "metrics": {
                variant: {name: metric._asdict() for name, metric in by_name.items()}
                for variant, by_name in self._figures.metrics.items()
            },
            **cell_frames.figure_records(self._figures),
        }

    def __repr__(self) -> str:
        lines = [f"{self.suite.name}: {headline_of(self)}"]
        if self.lead:
            lines.append(str(self.lead))
        lines += warnings_of(self)
        lines += aligned(totals_rows(self._matrix, self._gate_notes))
        lines += figure_lines(self._figures)
        return printable("\n".join(lines))

    def _repr_html_(self) -> str:
        return page_of(self)


def run_of(evaluator: Evaluator) -> Run:
    """Give a Run of an evaluator's cells as they stand. Any thread may ask."""
    suite = evaluator.suite
    job = evaluator.job
    suite._files_read.paths |= job.files_read.paths.copy()
    notes = list(notes_on(evaluator))
    cells = with_notes(suite, job.database, evaluator.cells)
    usage = Usage(notes=notes).plus(job)
    return Run(suite, cells, job.settings, _usage=usage, _in_report=job.report is not None)


async def classified(run: Run, job: Job) -> Run:
    """Give the run with its failures classed by the suite's judge."""
    cells, notes = await classify(job, run.suite, run._cells, run_id=run.run_id)
    usage = run._usage._replace(notes=[*run._usage.notes, *notes])
    return replace(run, _cells=cells, _usage=usage.plus(job))


def cut_short(run: Run, why: str | None) -> Run:
    """Give the run with a reason why it ended early, unless it has one already."""
    return replace(run, _usage=run._usage._replace(stopped=run._usage.stopped or why))


def headline_of(run: Run) -> str:
    """Say which variant won, and whether that is without the holdout."""
    all_cases = run.suite._all_cases.cases
    has_holdout = any(case.split == "holdout" and not case.retired for case in all_cases)
    dev_only = has_holdout and all(case.split == "dev" for case in run.suite.cases)
    return headline(run._matrix, run._gate_notes, dev_only=dev_only)


def warnings_of(run: Run) -> list[str]:
    """Say why cells have no result, and why results may mislead."""
    matrix = run._matrix
    warnings = []
    if stopped := stop_note(matrix, run._usage.stopped):
        warnings.append(stopped)
    elif any(totals.pending for totals in matrix.totals.values()):
        warnings.append("Incomplete: some cells have not been run.")
    if errors := error_note(matrix):
        warnings.append(errors)
    warnings += map(str, run._figures.worse_slices)
    warnings += run._usage.notes
    warnings += suite_warnings(run.suite)
    return warnings


def page_of(run: Run, most_results: int = _MOST_CASE_RESULTS, scripts: bool = True) -> str:
    """Give the run as HTML that needs no kernel."""
    from workbench.results.views.heatmap import heatmap_html

    return heatmap_html(
        run._figures,
        run.suite,
        run._gate_notes,
        most_results=most_results,
        scripts=scripts,
        usage=run._usage,
        headline=headline_of(run),
        lead=run.lead,
        warnings=[
            for_screen(text, run._matrix.cases, run.suite.folder) for text in warnings_of(run)
        ],
    )


def with_gate_notes(run: Run, gate_notes: GateNotes) -> Run:
    """Give the run with a gate's notes. It keeps its matrix and figures, unless those change."""
    noted = replace(run, _gate_notes=gate_notes)
    if _unstable(noted) == _unstable(run):
        vars(noted).update(_matrix=run._matrix, _figures=run._figures)  # its cached properties
    return noted


def _unstable(run: Run) -> list[tuple[str, str]]:
    """Give the variant and case of each change that the gate found to be chance."""
    if run._gate_notes is None:
        return []
    return [key for key, check in run._gate_notes.flips.items() if check.outcome == "unstable"]


def for_report(run: Run) -> Json:
    return {"text": repr(run), "headline": headline_of(run), "json": run.to_dict()}
