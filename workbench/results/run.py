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
    """The results of one run: every variant's answer to every case, with its grade.

    You get one from `wb.run`. In a notebook it shows as a heatmap.

    Attributes:
        suite: The suite, with only the variants and cases that ran.
        run_id: The id under which `wb.history` lists this run.

    Example:
        run = wb.run("my-suite")
        failures = run.cells[run.cells.status == "fail"]
        print(failures[["variant", "case_id", "output", "reason"]])
        print(run.diff("v1", "v2"))
    """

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
        """How many calls this run made, including judges' calls and retries.

        A reply that is reused from the store is not a call. For an app, the calls that it makes to
        models are counted, if it takes `ask` or its calls are captured. For any other app, such as
        an HTTP service, each call to the app counts as one.
        """
        return self._usage.calls

    @property
    def cached(self) -> int:
        """How many samples reused a reply from the store, and so needed no call for it.

        When an app runs, each of its model calls that the store answers counts as one.
        """
        return self._usage.cached

    @property
    def cost(self) -> float | None:
        """The dollars that this run spent, including on judges. Reused replies cost nothing.

        It is None if the price of any call is unknown.
        """
        return self._usage.cost

    @property
    def judge_calls(self) -> int:
        """How many of `calls` went to judges."""
        return self._usage.judge_calls

    @property
    def judge_cost(self) -> float | None:
        """How much of `cost` went to judges. It is None if a judge's price is unknown."""
        return self._usage.judge_cost

    @property
    def possibly_billed(self) -> float:
        """How much of `cost` is for calls that got no reply, but that may have been billed.

        A call that timed out is one example. Each is counted as if its reply reached the token
        limit.
        """
        return self._usage.possibly_billed

    @cached_property
    def cells(self) -> DataFrame:
        """A DataFrame with a row for each sample: one variant, on one case, in one repeat.

        A value that is unknown or does not apply is missing. The columns are:

        - `variant`, `case_id`, `repeat`: which sample this is. Repeats count from 0.
        - `status`: `pass`, `fail`, `error`, `ungraded` (no grader gave a verdict) or `pending` (the
          run stopped first).
        - `score`: the weighted mean of the graders' scores, from 0 to 1.
        - `reason`: why the sample has that status.
        - `output`: the variant's answer, without its thinking.
        - `answer`: the part of `output` that the graders read, after `extract`.
        - `input`, `expected`, `tags`: from the case.
        - `latency_ms`: how long the answer took, in milliseconds.
        - `first_token_ms`: how long an app that streams took to start its answer.
        - `input_tokens`, `output_tokens`: the tokens that the model read and wrote.
        - `cached_tokens`: the input tokens that came from the provider's prompt cache.
        - `cost`: what the answer cost in dollars, even if an earlier run paid for it.
        - `model`: the model that answered, as the service named it.
        - `cached`: whether the answer was reused from the store.
        - `finish`: why the reply ended: `complete`, `tool_call`, `truncated` or `refusal`.
        - `tool_calls`: the tools that were called, each with its `name` and `arguments`.
        - `judge_status`, `judge_cost`: the worst status that a judge gave, and the judges' cost.
        - `human_status`: the status that people's ratings gave.
        - `failure_class`: the kind of failure, such as `format`. A failure mode that a person gave
          comes first.
        - `failure_confidence`: how sure that class is, from 0 to 1. It is 1 if a rule or a person
          decided.
        - `thinking`: the model's reasoning.
        - `details`: the extra data that each grader returned, by grader.
        - `metrics`: the numbers that the graders measured, by name.
        - `data`: what an app returned besides its answer.
        - `age_seconds`: how old an app's answer is, if it was reused.
        - `note`, `failure_label`: the notes and the failure mode that people gave this answer.
        - `printed`: what your code printed while it answered and graded.
        """
        return cell_frames.cells(self._matrix)

    @cached_property
    def summary(self) -> DataFrame:
        """A DataFrame with a row for each variant, indexed by the variant's name.

        The columns are:

        - `cases`: how many cases the variant has in this run.
        - `passed`, `failed`, `errors`, `ungraded`, `pending`: how many samples have each status.
        - `pass_rate`: `passed / (passed + failed)`. Errors are left out.
        - `pass_rate_low`, `pass_rate_high`: the ends of the pass rate's 95% interval.
        - `mean_score`: the mean of the samples' scores.
        - `cost`: what all of its answers cost in dollars, even if an earlier run paid for them.
        - `latency_ms`: the mean time for an answer, in milliseconds.
        - `regressed`: how many cases pass on the baseline and fail on this variant.
        - `fixed`: how many cases fail on the baseline and pass on this variant.
        - `macro_f1`: the mean F1 of the labels. It is there only if a grader classifies.

        A sweep adds the column `prompt`, and a column for each setting that it varies.
        """
        return cell_frames.summary(self._figures, self.suite.variants)

    @cached_property
    def matrix(self) -> DataFrame:
        """A DataFrame of statuses, with a row for each `case_id` and a column for each variant.

        With repeats, a cell passes when more than half of its samples pass.
        """
        return cell_frames.statuses(self._matrix)

    @cached_property
    def grades(self) -> DataFrame:
        """A DataFrame with a row for each grader's result on each sample.

        A call that failed is an error for each of its graders. The columns are:

        - `variant`, `case_id`, `repeat`: which sample was graded.
        - `grader`: the grader's name.
        - `status`, `score`, `reason`: this grader's verdict, its score from 0 to 1, and why.
        - `details`, `metrics`: the extra data and the numbers that the grader returned.
        - `weight`: how much the grader counts in the sample's score.
        """
        return figure_frames.grades(self._matrix)

    @cached_property
    def spans(self) -> DataFrame:
        """A DataFrame with a row for each model call, tool call and step behind the answers.

        The columns are:

        - `variant`, `case_id`, `repeat`: which sample the span belongs to.
        - `span_id`, `parent_id`: the span's id, and the id of the span that contains it.
        - `kind`: `model`, `tool` or `step`.
        - `name`: the name of the model, the tool or the step.
        - `latency_ms`: how long the span took, in milliseconds.
        - `input_tokens`, `output_tokens`, `cost`: what the span itself used, without the spans
          inside it.
        """
        return spans(self._cells, self.suite)

    @cached_property
    def cases(self) -> DataFrame:
        """A DataFrame with a row for each case, which you can join to the others on `case_id`.

        Its columns are `case_id`, `split`, `priority` and `tags`, and then every field of your
        cases.
        """
        return figure_frames.cases(self._matrix)

    @cached_property
    def metrics(self) -> DataFrame:
        """A DataFrame with a row for each metric of each variant.

        The metrics are those that the graders measure, and latency, tokens and cost. The columns
        are:

        - `variant`, `metric`: whose metric this is, and its name.
        - `mean`: its value. For a percentile such as `latency_p95`, this is the percentile.
        - `low`, `high`: the ends of its 95% interval.
        - `cases`: how many cases gave a value.
        - `errors`: how many of the variant's samples ended in an error.
        """
        return figure_frames.metrics(self._figures)

    def by_class(self, grader: str | None = None) -> DataFrame:
        """Give a DataFrame of how well each variant recognises each label.

        The columns are `variant`, `label`, `precision`, `recall` and `f1`. `support` counts the
        samples that expect the label, and `errors` the variant's samples that ended in an error.

        Args:
            grader: The name of a `label`, `choice` or `set` grader. By default, the first one.
        """
        classes = figure_frames.classes_of(self._figures, self.suite, grader)
        return figure_frames.by_class(self._matrix, classes)

    def confusion(self, grader: str | None = None) -> DataFrame:
        """Give a DataFrame of how often each expected label got each predicted label.

        The columns are `variant`, `expected`, `predicted` and `count`. `predicted` is "no answer"
        where no label could be read. `errors` counts the variant's samples that ended in an error.

        Args:
            grader: The name of a `label` or `choice` grader. By default, the first one.
        """
        classes = figure_frames.single_label_classes(self._figures, self.suite, grader)
        return figure_frames.confusion(self._matrix, classes)

    def by_field(self) -> DataFrame:
        """Give a DataFrame of how each variant does on each field of a `fields` grader.

        Besides `variant` and `field`, the columns are:

        - `accuracy`: the share of the field's values that are right.
        - `missing`: how many of its values the answers left out.
        - `cases`: how many cases were graded on the field.
        - `errors`: how many of the variant's samples ended in an error.
        """
        return figure_frames.by_field(self._figures, self.suite)

    def by_grader(self) -> DataFrame:
        """Give a DataFrame of how each variant does with each grader.

        The columns are `variant`, `grader`, `pass_rate` and `mean_score`. `cases` counts the cases
        that the grader passed or failed, and `errors` the samples that it could not grade.
        """
        return figure_frames.by_grader(self._figures)

    def by(self, column: str) -> DataFrame:
        """Give a DataFrame of each variant's pass rate on each slice of the cases.

        A slice is the cases that share one value of a field. Besides `variant` and that field, the
        columns are:

        - `pass_rate`, `low`, `high`: the pass rate on the slice, and the ends of its 95% interval.
        - `cases`, `errors`: how many of its cases were graded, and how many errors it had.
        - `worse`: True if the slice is worse than on the baseline while the total is not. It is
          also True if the total fell and this slice accounts for most of the drop.

        Args:
            column: The field to slice by, such as `language` or `tags`.
        """
        return figure_frames.by_column(self._figures, str(column))

    @property
    def winner(self) -> str | None:
        """The name of the variant with the highest pass rate. The mean score breaks a tie.

        It is None if variants tie on both, or if cells without a result could change the order.
        """
        return self._matrix.winner

    @cached_property
    def lead(self) -> Lead | None:
        """Whether the winner's lead could be chance. None without a winner and a second variant."""
        return winners_lead(self._matrix)

    @property
    def complete(self) -> bool:
        """False if an error, an interrupt or a limit left any cell without a result."""
        unresolved = any(totals.unresolved for totals in self._matrix.totals.values())
        return self._usage.stopped is None and not unresolved

    def regrade(self, graders: object) -> Run:
        """Grade the same answers with other graders, and give a new `Run`.

        The variants are not called again, but a judge among the graders is. A case's own graders
        still apply.

        Args:
            graders: The graders to use in place of the suite's, written as in a suite.
        """
        context = context_of(self.suite)
        suite = altered(self.suite, graders=read_graders(graders, Place(path="graders"), context))

        async def grade(job: Job) -> Run:
            evaluator = Evaluator(suite, job, self._cells)
            await evaluator.fill()
            return run_of(evaluator)

        return wait_for(grade, self._settings.model_copy(update={"fresh": False}))

    def classify(self) -> Run:
        """Have the suite's judge sort failures into classes, and give a new `Run`.

        The judge sees only the failures that no rule has classified. The result is in the
        `failure_class` column of `cells`.
        """
        needed_judge(self.suite)

        async def work(job: Job) -> Run:
            return await classified(self, job)

        budget = self._settings.max_cost
        if budget is not None:  # the judge gets what this run has left of the cap
            budget = max(budget - (self.cost or 0), 0)
        return wait_for(work, self._settings.model_copy(update={"max_cost": budget}))

    def diff(self, baseline: str | None = None, candidate: str | None = None) -> DataFrame:
        """Give a DataFrame of the cases that regressed or were fixed, regressions first.

        `change` is `regressed` or `fixed`, and `case_id`, `input` and `expected` describe the case.
        `baseline_status`, `baseline_output` and `baseline_reason` give the baseline's result. Three
        `candidate_` columns give the candidate's.

        Args:
            baseline: The variant to compare with. By default, the suite's baseline.
            candidate: The variant to check. By default, the last one that is not the baseline.
        """
        return cell_frames.diff(self._matrix, *pair_of(self.suite, baseline, candidate))

    def transcript(self, variant: str, case_id: str, repeat: int = 0) -> Transcript:
        """Give the whole conversation behind one answer, with its tool calls.

        Args:
            variant: The variant's name.
            case_id: The case's id.
            repeat: Which sample to give, counting from 0.
        """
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
        """Give a DataFrame of how reliably each variant passes. Run with `repeats` first.

        Besides `variant`, the columns are:

        - `k`: a number of tries, from 1 up to the repeats.
        - `pass_all`: the chance that all of k tries of a case pass (pass^k).
        - `pass_any`: the chance that at least one of k tries passes (pass@k).
        - `cases`: how many cases have at least k graded samples.
        """
        return cell_frames.reliability(self._matrix)

    def export(self, path: str | Path) -> None:
        """Write the rows of `cells` to a file, as `workbench run --out` does.

        Args:
            path: The file to write. Its name must end in `.csv`, `.jsonl` or `.xlsx`.
        """
        check_output(self.suite, Path(path))
        rows = [cell.row(self.suite.failure_classes) for cell in self._cells]
        export_rows(rows, Path(path))

    def save(self, path: str | Path) -> None:
        """Write the whole run to one JSON file, which `wb.load_run` opens on any machine.

        Args:
            path: The file to write.
        """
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
        """Append a line for each finished sample to a debug log, in the format of `wb.Log`.

        Args:
            path: The log's JSONL file.
        """
        finished = (cell for cell in self._cells if cell.status != "pending")
        append_cells(self.suite, finished, Path(path))

    def archive_failures(self, folder: str | Path) -> dict[str, Path]:
        """Append the failures to debug logs, with one file for each class of failure.

        Args:
            folder: The folder for the logs.

        Returns:
            Each class's file, by the name of the class.
        """
        return archive_failures(self.suite, self._matrix, Path(folder))

    def chart(self, kind: str = "pass_rate") -> Figure:
        """Draw the results as a plotly figure.

        Args:
            kind: What to draw: `pass_rate`, `tags` (the pass rate by tag), `cost` (the pass rate by
                cost), `frontier` (by cost and by time), `failures` (by failure mode) or
                `confusion`.
        """
        from workbench.results.views.charts import CHARTS, confusion

        if kind == "confusion":
            return confusion(figure_frames.single_label_classes(self._figures, self.suite, None))
        if kind not in CHARTS:
            raise InputError(f"there is no chart {kind!r}. {suggest(kind, [*CHARTS, 'confusion'])}")
        return CHARTS[kind](self._matrix)

    def to_dict(self) -> Json:
        """Give the totals and metrics as plain data, as `workbench run --json` prints them."""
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
