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

ONLY_FAILED = "Only the cases that had failed were run, so these are not the suite's pass rates."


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
    """Run every variant on every case, and grade the answers.

    A reply that is in the store is reused, so you pay only for new calls. It also works inside
    Jupyter.

    Args:
        suite: A `Suite`, or the path of a suite's folder or YAML file.
        variants: Run only this variant, or these variants.
        tags: Run only the cases that have this tag, or any of these tags.
        split: Which cases to run: `dev` (all but the holdout), `holdout` or `all`.
        limit: Run at most this many cases. You get the same ones each time, and a higher limit only
            adds more.
        cases: Run only the cases with these ids.
        failed: Run only the cases that failed or had an error when they last ran.
        **options: How to call models: `store`, `max_cost` and the other call options.

    Returns:
        A `Run`. After an interrupt, or at the cost cap, its `complete` is False.

    Raises:
        InputError: The suite or an option cannot be used, a key is missing or refused, or `failed`
            finds no case to run.

    Example:
        run = wb.run("my-suite", limit=20)
        print(run.winner)
        print(run.summary[["pass_rate", "regressed", "fixed"]])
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
    """Do what `run` does, on your own event loop.

    If you cancel it, the replies that have arrived stay in the store.

    Args:
        suite: A `Suite`, or the path of a suite's folder or YAML file.
        variants: Run only this variant, or these variants.
        tags: Run only the cases that have this tag, or any of these tags.
        split: Which cases to run: `dev` (all but the holdout), `holdout` or `all`.
        limit: Run at most this many cases. You get the same ones each time, and a higher limit only
            adds more.
        cases: Run only the cases with these ids.
        failed: Run only the cases that failed or had an error when they last ran.
        **options: How to call models: `store`, `max_cost` and the other call options.

    Returns:
        A `Run`. At the cost cap, its `complete` is False.

    Raises:
        InputError: The suite or an option cannot be used, a key is missing or refused, or `failed`
            finds no case to run.

    Example:
        run = await wb.arun("my-suite")  # in a notebook, or in an async function
        print(run.winner)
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
    return await await_for(partial(evaluate, chosen, notes=notes), settings)


def load_run(path: str | Path) -> Run:
    """Open a run that `run.save` wrote.

    You need no suite, store or key. Loading runs no code from the file.

    Args:
        path: The JSON file.

    Returns:
        The `Run`. Its variants cannot be called again.

    Raises:
        InputError: The file is not a saved run, is damaged, or is from a later release.

    Example:
        wb.run("my-suite").save("run.json")
        print(wb.load_run("run.json").summary)
    """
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
