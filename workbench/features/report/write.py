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
from workbench.engine import report_scope
from workbench.engine.display import attended
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.engine.report_scope import ReportScope
from workbench.engine.settings import Sitting
from workbench.engine.waiting import open_job, settings_in, wait_for
from workbench.features.gate.gating import check
from workbench.features.gate.verdict import Gate, summaries_of
from workbench.features.report.archive import archive
from workbench.features.report.contents import report_question
from workbench.features.report.execute import execute, read_notebook
from workbench.features.report.page import page_html
from workbench.files.output import check_writable, write_text
from workbench.results.breaks import breaks
from workbench.results.views.html import render
from workbench.store import Database, Renewals
from workbench.suite.suite import load


class Written(NamedTuple):
    """What the notebook's last run and last gate handed over, and the files written."""

    run: Json
    gate: Json
    files: dict[str, Path]
    spent: dict[str, float | None]  # by all of its work together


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
    sitting = Sitting.new()._replace(goes_on=True, cap=settings.max_cost)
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
        set_up = f"import {report_scope.__name__} as _scope; _scope.enter({str(scope.file)!r})"
        execute(notebook, executed, {"suite": str(path.absolute())}, set_up)
        scope = ReportScope.read(scope.file)
    sitting, run, gate = scope.sitting, scope.shown.get("run", {}), scope.shown.get("gate", {})
    opening = ""
    if not gate and question is not None and (must_gate or question.accepted):
        chosen = suite.select(variants=question.variants)  # the notebook left the gate to us

        async def work(job: Job) -> tuple[Gate, Sitting]:
            return await check(chosen, question, job), sitting.after(job.progress)

        result, sitting = wait_for(work, settings, sitting)
        gate, remarks = summaries_of(result), result.run.remarks
        found = breaks(result.run.grid, remarks)
        opening = render("features/report/opening.html", remarks=remarks, breaks=found)
    with suppress(StoreError), Database(settings.folder) as database:
        Renewals(database, sitting.token, sitting.began).finish()
    run = run or gate.get("run", {})
    stamp = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime())
    page = page_html(read_notebook(executed), suite.name, stamp, opening)
    write_text(out, page)
    index = archive(
        out, page, suite.name, gate.get("json", {}).get("verdict"), run.get("headline", "")
    )
    return Written(
        run, gate, {"report": out, "notebook": executed, "index": index}, sitting.totals()
    )
