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
from workbench.engine.job import Job
from workbench.engine.report_scope import ReportScope
from workbench.engine.run_scope import RunScope
from workbench.engine.settings import Settings, settings_in
from workbench.features.gate.gating import check
from workbench.features.gate.plan import Plan
from workbench.features.gate.verdict import Gate, summaries_of
from workbench.features.history.history import (
    History,
    is_of_report,
    latest_id,
    news_of,
    run_records,
)
from workbench.features.report import kernel
from workbench.features.report.archive import ArchiveEntry, archive, archive_folder, suite_of
from workbench.features.report.contents import report_plan
from workbench.features.report.execute import CellError, execute, read_notebook
from workbench.features.report.failure import record_failure, summarise_failure
from workbench.features.report.page import News, page_html
from workbench.files.output import write_output
from workbench.package import bundled
from workbench.results.identity import path_from
from workbench.results.projects.bill import Bill
from workbench.results.projects.project import check_access
from workbench.store import Database, Renewals
from workbench.suite.keys import suite_file, suite_name
from workbench.suite.own_files import check_outputs
from workbench.suite.suite import Suite, load
from workbench.util.values import Json

# Up to this many cells, bad input shows before a kernel starts. The kernel checks any number again
# before its first call.
_MOST_CELLS_TO_CHECK_EARLY = 20_000


class ReportRequest(NamedTuple):
    """What the command line asks of a report."""

    suite: Path
    notebook: Path | None  # the user's own, to run instead of the bundled one
    options: Mapping[str, object]
    gate_options: Mapping[str, object]
    must_gate: bool
    summaries: Mapping[str, Path]  # the files to write, by kind: junit or markdown


class Written(NamedTuple):
    """What the notebook's last run and last gate handed over, and the files written."""

    run: Json
    gate: Json
    files: dict[str, Path]
    spent: dict[str, float | None]  # by all of its work together
    app_calls: int  # the apps' part of those calls
    news: News
    is_unanswerable: bool  # its lone variant has nothing to be held against
    is_cost_a_guess: bool

    @property
    def lacks_an_answer(self) -> bool:
        """Whether the verdict is inconclusive, although there could have been one."""
        return self.to_dict().get("verdict") == "inconclusive" and not self.is_unanswerable

    def to_dict(self) -> Json:
        """What `workbench report --json` prints."""
        parts = [part["json"] for part in (self.run, self.gate) if part]
        data: Json = {}
        for part in parts:
            data |= part
        data |= self.files
        data |= self.spent
        data |= self.news.to_dict()
        data["complete"] = all(part["complete"] for part in parts)
        return data

    def lines(self) -> list[str]:
        """What the command prints of the verdict, the alerts and the run."""
        lines = []
        if self.gate:
            lines.append(f"{self.gate['answer']}. {self.gate['text']}\n")
        lines += [f"Alert: {alert}" for alert in self.news.alerts]
        lines += self.news.changes
        if self.run:
            lines.append(self.run["text"] + "\n")
        return lines


def write_report(request: ReportRequest, out: Path | None, bill: Bill) -> Written:
    """Run the notebook on a suite, and write its page to `out`, and the summaries.

    If that fails, the page says so. Only an interrupt, or a fault in the user's own notebook,
    leaves the last page as it was.
    """
    if out is not None and out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out {out} must end in .html.")
    file = suite_file(request.suite)
    out = out or default_page(file, Path("reports"))
    try:
        return _write(request, out, bill)
    except WorkbenchError as error:
        summarise_failure(request.summaries, error)
        if isinstance(error, IncompleteError):
            raise
        is_users_fault = isinstance(error, CellError) and request.notebook is not None
        if file.exists():
            record_failure(out, file, error, replace=not is_users_fault)
        if is_users_fault:
            raise CellError(f"{error} The last report is unchanged.") from None
        raise


def default_page(file: Path, folder: Path) -> Path:
    """Name the page after the suite and, if another suite's page has that name, after its path."""
    name = Path(suite_name(file)).name
    page = folder / f"{name}.html"
    other = suite_of(page)
    if other is None or other == file.resolve() or not other.exists():
        return page
    relative = Path(os.path.relpath(file.resolve())).with_suffix("")
    telling_parts = [part for part in relative.parts if part not in ("..", "suite")]
    return page.with_stem("-".join([name, *telling_parts]))


def _write(request: ReportRequest, out: Path, bill: Bill) -> Written:
    suite = load(request.suite)
    settings = settings_in(suite.folder, request.options)
    run_scope = _new_run_scope(settings, out, request.notebook)
    notebook = request.notebook or bundled("notebooks/workbench.ipynb")
    executed = _path_for_executed(notebook, out)
    suite._files_read.paths.add(notebook)
    check_outputs(suite, [out, executed, *request.summaries.values()])
    plan = report_plan(suite, request.gate_options, request.must_gate)
    _check_early(suite, settings, plan)

    scope = _run_notebook(
        notebook, executed, request=request, settings=settings, run_scope=run_scope, bill=bill
    )
    run_scope = scope.run_scope
    gate = scope.shown.get("gate", {})
    if not gate and plan and (request.must_gate or plan.uses_accepted):
        # The notebook left it to us.
        gate, run_scope = _run_gate(plan, settings, run_scope=run_scope, bill=bill)
    with suppress(StoreError), Database(settings.folder) as database:
        Renewals(database, run_scope.token, run_scope.began).finish()
    run = scope.shown.get("run", {}) or gate.get("run", {})

    stamp = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime())
    news = _news(suite, settings, scope, run_scope.token)
    page = page_html(
        read_notebook(executed),
        notebook.parent,
        title=suite.name,
        subtitle=stamp,
        verdict=gate.get("html", ""),
        news=news,
        coverage=scope.shown.get("coverage", {}).get("html", ""),
    )
    suite._files_read.paths |= set(map(Path, scope.files_read))
    check_outputs(suite, [out, *request.summaries.values()])
    write_output(out, page)
    for kind, file in request.summaries.items():
        write_output(file, gate[kind])
    entry = _archive_entry(path_from(archive_folder(out), suite_file(request.suite)), run, gate)
    index = archive(out, page, title=suite.name, entry=entry, news=news)
    return Written(
        run=run,
        gate=gate,
        files={"report": out, "notebook": executed, "index": index},
        spent=run_scope.totals(),
        app_calls=run_scope.app_calls,
        news=news,
        is_unanswerable=bool(plan and plan.is_unanswerable),
        is_cost_a_guess=run_scope.is_guess,
    )


def _new_run_scope(settings: Settings, out: Path, users_notebook: Path | None) -> RunScope:
    notebook = ""
    if users_notebook:
        notebook = path_from(settings.folder, users_notebook)
    return RunScope.new()._replace(
        goes_on=True,
        is_report=True,
        page=path_from(settings.folder, out),
        notebook=notebook,
    )


def _path_for_executed(notebook: Path, out: Path) -> Path:
    """Choose a file beside the page for the executed notebook, which overwrites nobody's own."""
    usual = out.with_suffix(".ipynb")
    is_somebodys_own = usual.exists() and not _was_written_by_papermill(usual)
    if is_somebodys_own or usual.resolve() == notebook.resolve():
        return out.with_suffix(".executed.ipynb")
    return usual


def _was_written_by_papermill(notebook: Path) -> bool:
    return "output_path" in read_notebook(notebook).metadata.get("papermill", {})


def _check_early(suite: Suite, settings: Settings, plan: Plan | None) -> None:
    """Raise InputError for bad input, such as a missing key, unless the suite is very large."""
    if len(suite.cases) * len(suite.variants) > _MOST_CELLS_TO_CHECK_EARLY:
        return
    split = "all" if plan else "dev"
    check_access(suite.select(split=split), settings)


def _run_notebook(
    notebook: Path,
    executed: Path,
    *,
    request: ReportRequest,
    settings: Settings,
    run_scope: RunScope,
    bill: Bill,
) -> ReportScope:
    """Run the notebook in a kernel, and return what that handed over through a temporary file."""
    folder = Path.cwd()
    if request.notebook:
        folder = request.notebook.absolute().parent
    with tempfile.TemporaryDirectory() as scratch:
        scope = ReportScope(
            file=Path(scratch, "outcome.json"),
            options=given(request.options) | {"store": settings.store},
            gate_options=given(request.gate_options),
            run_scope=bill.limiting(run_scope),
            attended=attended(settings),
        )
        scope.save()
        set_up = f"import {kernel.__name__} as _kernel; _kernel.set_up({str(scope.file)!r})"
        parameters = {"suite": str(request.suite.absolute())}
        try:
            execute(notebook, executed, parameters=parameters, set_up=set_up, folder=folder)
        finally:  # what a failed notebook has spent counts too
            after = ReportScope.read(scope.file)
            charged = after.shown.get("cap", {}).get("charged", 0.0)
            after.run_scope = bill.add(scope.run_scope, after.run_scope, charged=charged)
        return after


def _run_gate(
    plan: Plan, settings: Settings, *, run_scope: RunScope, bill: Bill
) -> tuple[Json, RunScope]:
    """Run the gate here. Returns its summaries, and the run scope with what it spent."""
    chosen = plan.only_its_variants()

    async def work(job: Job) -> tuple[Gate, RunScope]:
        gate = await check(chosen, job)
        return gate, run_scope.after(job.progress)

    gate, scope_after = bill.wait_for(work, settings, run_scope)
    return summaries_of(gate), scope_after


def _news(suite: Suite, settings: Settings, scope: ReportScope, token: str) -> News:
    """Return the alerts and changes of this report's run. There are none if it was not kept."""
    records = run_records(suite, settings)
    if not is_of_report(records, token):
        return News([], [])
    if handed_over := scope.shown.get("news", {}).get(str(latest_id(records))):
        return News(**handed_over)
    return News(**news_of(History(suite, settings, records=records)))


def _archive_entry(suite_path: str, run: Json, gate: Json) -> ArchiveEntry:
    if not gate:
        return ArchiveEntry(suite_path, None, run.get("headline", ""))
    return ArchiveEntry(suite_path, gate["json"]["verdict"], f"{gate['answer']}. {gate['summary']}")
