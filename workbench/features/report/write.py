"""The whole job of `workbench report`."""

import os
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from workbench.core.errors import IncompleteError, InputError, StoreError, WorkbenchError
from workbench.core.options import given
from workbench.engine.display import attended
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.engine.report_scope import ReportScope
from workbench.engine.run_scope import RunScope
from workbench.engine.settings import settings_in
from workbench.engine.waiting import open_job, wait_for
from workbench.features.gate.gating import check
from workbench.features.gate.verdict import Gate, summaries_of
from workbench.features.history.history import History
from workbench.features.report import kernel
from workbench.features.report.archive import ArchiveEntry, archive, archive_folder, suite_of
from workbench.features.report.contents import report_plan
from workbench.features.report.execute import CellError, execute, read_notebook
from workbench.features.report.failure import record_failure, summarise_failure
from workbench.features.report.page import News, page_html
from workbench.files.output import write_output
from workbench.package import bundled
from workbench.results.identity import path_from
from workbench.store import Database, Renewals
from workbench.suite.keys import suite_file, suite_name
from workbench.suite.own_files import check_outputs
from workbench.suite.suite import load
from workbench.util.values import Json

_CHECKED_TWICE = 20_000  # cells; the kernel checks any number before its first call


class Written(NamedTuple):
    """What the notebook's last run and last gate handed over, and the files written."""

    run: Json
    gate: Json
    files: dict[str, Path]
    spent: dict[str, float | None]  # by all of its work together
    news: News
    has_no_measure: bool  # its lone variant has nothing to be held against
    is_cost_a_guess: bool


def write_report(
    path: Path,
    out: Path | None,
    notebook: Path | None,
    options: Mapping[str, object],
    gate_options: Mapping[str, object],
    must_gate: bool,
    summaries: Mapping[str, Path],
) -> Written:
    """Run the notebook on a suite, and write its page and the `summaries`, which are by kind.

    If that fails, the page says so. Only an interrupt, or a fault in the user's own notebook,
    leaves the last page as it was.
    """
    if out is not None and out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out {out} must end in .html.")
    file = suite_file(path)
    out = out or _usual_page(file)
    try:
        return _write(path, out, notebook, options, gate_options, must_gate, summaries)
    except WorkbenchError as error:
        summarise_failure(summaries, error)
        if isinstance(error, IncompleteError):
            raise
        is_users_fault = isinstance(error, CellError) and notebook is not None
        if file.exists():
            record_failure(out, file, error, replace=not is_users_fault)
        if is_users_fault:
            raise CellError(f"{error} The last report is unchanged.") from None
        raise


def _usual_page(file: Path) -> Path:
    """It has the suite's name and, if another suite's reports have that already, its folder's."""
    name = Path(suite_name(file)).name
    page = Path("reports", f"{name}.html")
    other = suite_of(page)
    if other is None or other == file.resolve() or not other.exists():
        return page
    where = Path(os.path.relpath(file.resolve())).with_suffix("").parts
    return page.with_stem(
        "-".join([name, *(part for part in where if part not in ("..", "suite"))])
    )


def _write(
    path: Path,
    out: Path,
    notebook: Path | None,
    options: Mapping[str, object],
    gate_options: Mapping[str, object],
    must_gate: bool,
    summaries: Mapping[str, Path],
) -> Written:
    suite = load(path)
    settings = settings_in(suite.folder, options)
    run_scope = RunScope.new()._replace(
        goes_on=True,
        is_report=True,
        page=path_from(settings.folder, out),
        notebook=path_from(settings.folder, notebook) if notebook else "",
        cap=settings.max_cost,
    )
    home = notebook.absolute().parent if notebook else Path.cwd()
    notebook, executed = notebook or bundled("notebooks/workbench.ipynb"), out.with_suffix(".ipynb")
    if executed.exists() and "output_path" not in read_notebook(executed).metadata.get(
        "papermill", {}
    ):
        executed = out.with_suffix(".executed.ipynb")  # that one is somebody's own notebook
    elif executed.resolve() == notebook.resolve():
        executed = out.with_suffix(".executed.ipynb")
    suite._files_read.paths.add(notebook)
    check_outputs(suite, [out, executed, *summaries.values()])
    plan = report_plan(suite, gate_options, must_gate)
    if len(suite.cases) * len(suite.variants) <= _CHECKED_TWICE:
        with open_job(settings) as job:  # bad input shows before a kernel starts
            Evaluator(suite.select(split="all" if plan else "dev"), job).check_access()
    with tempfile.TemporaryDirectory() as scratch:
        scope = ReportScope(
            file=Path(scratch, "outcome.json"),
            options=given(options) | {"store": settings.store},
            gate_options=given(gate_options),
            run_scope=run_scope,
            attended=attended(settings),
        )
        scope.save()
        set_up = f"import {kernel.__name__} as _kernel; _kernel.set_up({str(scope.file)!r})"
        execute(notebook, executed, {"suite": str(path.absolute())}, set_up, home)
        scope = ReportScope.read(scope.file)
    run_scope, run, gate = scope.run_scope, scope.shown.get("run", {}), scope.shown.get("gate", {})
    if not gate and plan and (must_gate or any(each.accepted for each in plan.questions)):
        chosen = plan.only_its_variants()  # the notebook left the gate to us

        async def work(job: Job) -> tuple[Gate, RunScope]:
            return await check(chosen, job), run_scope.after(job.progress)

        result, run_scope = wait_for(work, settings, run_scope)
        gate = summaries_of(result)
    with suppress(StoreError), Database(settings.folder) as database:
        Renewals(database, run_scope.token, run_scope.began).finish()
    run = run or gate.get("run", {})
    stamp = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime())
    past = History(suite, settings)
    is_kept = past.is_of_report(run_scope.token)
    known = scope.shown.get("news", {}).get(str(past.latest_id))
    news = News(*known or (past.alerts, past.changes)) if is_kept else News([], [])
    page = page_html(
        read_notebook(executed), notebook.parent, suite.name, stamp, gate.get("html", ""), news
    )
    suite._files_read.paths |= set(map(Path, scope.files_read))
    check_outputs(suite, [out, *summaries.values()])
    write_output(out, page)
    for kind, file in summaries.items():
        write_output(file, gate[kind])
    verdict = gate.get("json", {})
    answer = f"{gate['answer']}. {verdict['reasons'][0]}" if gate else run.get("headline", "")
    entry = ArchiveEntry(
        path_from(archive_folder(out), suite_file(path)), verdict.get("verdict"), answer
    )
    index = archive(out, page, suite.name, entry, news)
    files = {"report": out, "notebook": executed, "index": index}
    has_no_measure = bool(plan and plan.is_unanswerable)
    return Written(run, gate, files, run_scope.totals(), news, has_no_measure, run_scope.is_guess)
