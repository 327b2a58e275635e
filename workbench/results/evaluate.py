"""Running a suite."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Unpack

from workbench.core.options import CallOptions
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.engine.settings import settings_in
from workbench.engine.waiting import await_for, wait_for
from workbench.results.past_runs import record
from workbench.results.run import Run, for_report, run_of
from workbench.results.selection import part_of
from workbench.suite.suite import Names, Suite, SuiteLike, as_suite

ONLY_FAILED = "These are only the cases that had failed, so the figures are not the suite's."


def run(
    suite: SuiteLike,
    *,
    variants: Names = None,
    tags: Names = None,
    split: str = "dev",
    limit: int | None = None,
    cases: Names = None,
    failed: bool = False,
    **options: Unpack[CallOptions],
) -> Run:
    """Run every variant on every case, calling models only for replies that are not stored.

    `variants`, `tags`, `split` (dev, holdout or all), `limit`, `cases` (ids) and `failed` (those
    that failed or had an error when they last ran) choose a part of the suite.

    The options are `store`, `concurrency`, `repeats`, `fresh`, `max_cost`, `retries`, `timeout`,
    `batch`, `dask` and `progress`. Bad input raises InputError before any call. An interrupt, or
    the cap, gives an incomplete Run.
    """
    suite = as_suite(suite)
    settings = settings_in(suite.folder, options)
    chosen = part_of(
        suite,
        settings,
        variants=variants,
        tags=tags,
        split=split,
        limit=limit,
        cases=cases,
        failed=failed,
    )
    notes = [ONLY_FAILED] if failed else []
    return wait_for(partial(evaluate, chosen, notes=notes), settings)


async def arun(
    suite: SuiteLike,
    *,
    variants: Names = None,
    tags: Names = None,
    split: str = "dev",
    limit: int | None = None,
    cases: Names = None,
    failed: bool = False,
    **options: Unpack[CallOptions],
) -> Run:
    """`run` on the caller's event loop. If it is cancelled, the replies that arrived are stored."""
    suite = as_suite(suite)
    settings = settings_in(suite.folder, options)
    chosen = part_of(
        suite,
        settings,
        variants=variants,
        tags=tags,
        split=split,
        limit=limit,
        cases=cases,
        failed=failed,
    )
    notes = [ONLY_FAILED] if failed else []
    return await await_for(partial(evaluate, chosen, notes=notes), settings)


def load_run(path: str | Path) -> Run:
    """A Run from a file that `run.save` wrote. That is data: none of it is run as code."""
    from workbench.results.saved_run import read_run

    saved = read_run(Path(path).expanduser())
    settings = settings_in(saved.suite.folder, {})
    return Run(
        saved.suite,
        saved.cells,
        settings,
        _usage=saved.usage,
        run_id=saved.run_id,
        _gate_notes=saved.gate_notes,
    )


async def evaluate(suite: Suite, job: Job, keep: bool = True, notes: Sequence[str] = ()) -> Run:
    """Fill the suite's matrix, and give the run, with `notes` before its own.

    `keep` is for a run that the user asked for. That goes into the suite's history, and it may
    show holdout cases, since it has those only if they were asked for.
    """
    job.opens_holdout = keep
    evaluator = Evaluator(suite, job)
    await evaluator.fill()
    result = run_of(evaluator)
    usage = result._usage._replace(notes=[*notes, *result._usage.notes])
    result = replace(result, _usage=usage)
    if keep:
        result = record(job, result)
    if job.settings.report:
        job.settings.report.hand_over("run", for_report(result))
    return result
