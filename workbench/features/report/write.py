"""The whole job of `workbench report`."""

import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from workbench.core.errors import InputError, StoreError
from workbench.core.options import given
from workbench.core.package import bundled
from workbench.core.values import Json
from workbench.engine.display import attended
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.engine.report_scope import ReportScope
from workbench.engine.settings import Sitting
from workbench.engine.waiting import open_job, settings_in, wait_for
from workbench.features.gate.gating import check
from workbench.features.gate.verdict import Gate, summaries_of
from workbench.features.history.history import History
from workbench.features.report import kernel
from workbench.features.report.archive import archive
from workbench.features.report.contents import report_question
from workbench.features.report.execute import execute, read_notebook
from workbench.features.report.page import News, page_html
from workbench.files.output import check_writable, write_text
from workbench.store import Database, Renewals
from workbench.suite.suite import load

_CHECKED_TWICE = 20_000  # cells; the kernel checks any number before its first call


class Written(NamedTuple):
    """What the notebook's last run and last gate handed over, and the files written."""

    run: Json
    gate: Json
    files: dict[str, Path]
    spent: dict[str, float | None]  # by all of its work together
    news: News


def write_report(
    path: Path,
    out: Path | None,
    notebook: Path | None,
    options: Mapping[str, object],
    gate_options: Mapping[str, object],
    must_gate: bool,
) -> Written:
    """Run the notebook on a suite, and write its page."""
    suite = load(path)
    out = out or Path("reports", f"{Path(suite.name).name}.html")
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out {out} must end in .html.")
    home = notebook.absolute().parent if notebook else Path.cwd()
    notebook, executed = notebook or bundled("notebooks/workbench.ipynb"), out.with_suffix(".ipynb")
    if executed.exists() and "output_path" not in read_notebook(executed).metadata.get(
        "papermill", {}
    ):
        executed = out.with_suffix(".executed.ipynb")  # that one is somebody's own notebook
    check_writable(out)
    question, settings = (
        report_question(suite, gate_options, must_gate),
        settings_in(suite.folder, options),
    )
    sitting = Sitting.new()._replace(goes_on=True, is_report=True, cap=settings.max_cost)
    if len(suite.cases) * len(suite.variants) <= _CHECKED_TWICE:
        with open_job(settings) as job:  # bad input shows before a kernel starts
            Evaluator(suite.select(split="all" if question else "dev"), job).check_access()
    with tempfile.TemporaryDirectory() as scratch:
        scope = ReportScope(
            file=Path(scratch, "outcome.json"),
            options=given(options) | {"store": settings.store},
            gate_options=given(gate_options),
            sitting=sitting,
            attended=attended(),
        )
        scope.save()
        set_up = f"import {kernel.__name__} as _kernel; _kernel.set_up({str(scope.file)!r})"
        execute(notebook, executed, {"suite": str(path.absolute())}, set_up, home)
        scope = ReportScope.read(scope.file)
    sitting, run, gate = scope.sitting, scope.shown.get("run", {}), scope.shown.get("gate", {})
    if not gate and question is not None and (must_gate or question.accepted):
        chosen = question.part_of(suite.select())  # the notebook left the gate to us

        async def work(job: Job) -> tuple[Gate, Sitting]:
            return await check(chosen, question, job), sitting.after(job.progress)

        result, sitting = wait_for(work, settings, sitting)
        gate = summaries_of(result)
    with suppress(StoreError), Database(settings.folder) as database:
        Renewals(database, sitting.token, sitting.began).finish()
    run = run or gate.get("run", {})
    stamp = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime())
    past = History(suite, settings)
    is_kept = past.is_of_report(sitting.token)
    known = scope.shown.get("news", {}).get(str(past.latest_id))
    news = News(*known or (past.alerts, past.changes)) if is_kept else News([], [])
    page = page_html(
        read_notebook(executed), notebook.parent, suite.name, stamp, gate.get("html", ""), news
    )
    write_text(out, page)
    verdict = gate.get("json", {})
    answer = f"{gate['answer']}. {verdict['reasons'][0]}" if gate else run.get("headline", "")
    index = archive(out, page, suite.name, verdict.get("verdict"), answer, news)
    files = {"report": out, "notebook": executed, "index": index}
    return Written(run, gate, files, sitting.totals(), news)
