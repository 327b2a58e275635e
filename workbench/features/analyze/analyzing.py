"""`analyze`: from a suite's outputs and annotations to failure modes and their judges."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from workbench.core.annotation import item_id
from workbench.core.cell import Cell
from workbench.core.errors import InputError
from workbench.core.options import CallOptions
from workbench.engine.job import Job
from workbench.engine.ratings import ratings_of
from workbench.engine.settings import settings_in
from workbench.engine.waiting import wait_for
from workbench.features.analyze.analysis import Analysis
from workbench.features.analyze.grouping import group_failures
from workbench.features.analyze.judge_drafts import NO_WRITER, JudgeDrafter
from workbench.features.analyze.judge_graders import check_can_save
from workbench.features.analyze.outputs import ORGANISER, annotated_outputs
from workbench.features.improve.improving import writer_for
from workbench.graders.judging import Judge
from workbench.results.evaluate import evaluate
from workbench.results.identity import runs_of
from workbench.results.past_runs import recall
from workbench.results.run import Run
from workbench.suite.suite import Names, Suite, SuiteLike, as_suite
from workbench.util.formatting import counted


def analyze(
    suite: Run | SuiteLike,
    *,
    variants: Names = None,
    writer: object = None,
    judges: bool = False,
    save: bool = False,
    **options: Unpack[CallOptions],
) -> Analysis:
    """Group a suite's failed answers into named failure modes. Holdout cases are left out.

    Args:
        suite: A `Suite` or its path, which is run first. Or a `Run`.
        variants: Run and analyze only the variants with these names. By default, all of them.
        writer: The model or function that groups the failures and drafts judges. By default, the
            suite's judge. With neither, the embedded sentence model groups them.
        judges: Whether to draft a judge for each mode, and test it on people's ratings.
        save: Whether to add those judges to the suite's file. It needs `judges`.
        **options: How to call models: `store`, `max_cost` and the other call options.

    Returns:
        An `Analysis`.

    Example:
        for mode in wb.analyze("my-suite").modes:
            print(mode.name, mode.cases)
    """
    run = None
    if isinstance(suite, Run):
        run = suite
        suite = run.suite
        options["store"] = options.get("store") or run._settings.folder
    dev = as_suite(suite).select(variants=variants, split="dev")
    settings = settings_in(dev.folder, options)
    model = writer_for(dev, writer)
    if judges and model is None:
        raise InputError(NO_WRITER)
    if save and not judges:
        raise InputError("there are no judges to save. Use `judges` together with `save`.")
    if save:
        check_can_save(dev, writer)

    async def work(job: Job) -> Analysis:
        usable, warnings = _usable_writer(job, model, is_needed=judges or writer is not None)
        if judges and dev.judge:
            job.caller.check_access(dev.judge.model)
        cells = (run or await evaluate(dev, job, keep=False))._cells
        earlier = _annotated_earlier(job, dev, cells) if run is None else []
        if variants:
            cells = [cell for cell in cells if cell.variant in dev.variants]
            earlier = [cell for cell in earlier if cell.variant in dev.variants]
        analysis = await analyze_cells(job, dev, [*cells, *earlier], writer=usable, judges=judges)
        if earlier:
            warnings.append(
                f"The analysis includes {counted(len(earlier), 'rated answer')} from earlier runs."
            )
        return replace(analysis, warnings=warnings + analysis.warnings, _typed_writer=writer)

    analysis = wait_for(work, settings)
    if save:
        _save(analysis)
    return analysis


async def analyze_cells(
    job: Job,
    suite: Suite,
    cells: Sequence[Cell],
    *,
    writer: Judge | None = None,
    judges: bool = False,
) -> Analysis:
    """Analyze some cells of a suite within a job. Holdout cells are passed over."""
    outputs = annotated_outputs(cells, ratings_of(suite, job.database))
    modes, warnings, is_rough = await group_failures(job, suite, outputs, writer=writer)
    if judges:
        drafter = JudgeDrafter(job, suite, outputs, writer=writer)
        modes = [replace(mode, judge=await drafter.draft(mode)) for mode in modes]
    lacking = [
        cell for cell in cells if cell.case.split == "dev" and cell.status in ("error", "pending")
    ]
    if lacking:
        why = next((f" ({cell.reason})" for cell in lacking if cell.reason), "")
        warnings.append(f"There is no result for {counted(len(lacking), 'cell')}{why}.")
    if job.cancellation.reason:
        warnings.append(f"The analysis ended early: {job.cancellation.reason}.")
    has_lost_calls = any(mode.judge.has_lost_calls for mode in modes if mode.judge)
    return Analysis(
        modes=modes,
        warnings=warnings,
        complete=not (lacking or job.cancellation.reason or has_lost_calls),
        calls=job.progress.calls,
        cost=job.progress.cost,
        _suite=suite,
        _settings=job.settings,
        _outputs=outputs,
        _is_rough=is_rough,
        _writer=writer,
    )


def _usable_writer(
    job: Job, model: Judge | None, *, is_needed: bool
) -> tuple[Judge | None, list[str]]:
    """Check the writer before any call. One that was not asked for may be passed over."""
    if model is None or (model.model.provider == "local" and not is_needed):
        return None, []
    try:
        job.caller.check_access(model.model)
    except InputError as error:
        if is_needed:
            raise
        return None, [f"The suite's judge was not used as the writer: {error}"]
    return model, []


def _annotated_earlier(job: Job, suite: Suite, cells: Sequence[Cell]) -> list[Cell]:
    """Find annotated outputs of today's dev cases that only the stored runs still have."""
    wanted = {each.item for each in ratings_of(suite, job.database) if each.rater != ORGANISER}
    wanted -= {item_id(cell) for cell in cells}
    case_ids = {case.id for case in suite.cases}
    found = []
    for record in reversed(runs_of(suite, job.database)):
        if not wanted:
            break
        for cell in recall(job.database, record, suite, job.settings)._cells:
            if cell.reply and (item := item_id(cell)) in wanted:
                wanted.remove(item)
                if cell.case.id in case_ids and cell.case.split == "dev":
                    found.append(cell)
    return found


def _save(analysis: Analysis) -> None:
    judges = [mode.judge for mode in analysis.modes if mode.judge and mode.judge.criteria]
    if not analysis.complete:
        analysis.warnings.append("Nothing was saved, since the analysis is incomplete.")
    elif not judges:
        analysis.warnings.append("Nothing was saved, since no judge was drafted.")
    else:
        analysis.save()
        for judge in filter(None, (mode.judge for mode in analysis.modes)):
            is_untested = judge.true_positive_rate is None or judge.true_negative_rate is None
            if is_untested and judge.is_saved:
                analysis.warnings.append(
                    f"The judge {judge.name!r} now grades the suite, but too few ratings have "
                    "tested it. Rate more answers before you rely on it."
                )
