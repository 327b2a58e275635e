"""The whole job of `workbench report`."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from workbench.api import handover
from workbench.api.calling import given, open_caller, settings_for, wait_for
from workbench.api.gating import check
from workbench.api.nightly import report_question
from workbench.api.progress import attended
from workbench.api.suite import load
from workbench.api.verdict import Gate
from workbench.core.errors import InputError, StoreError
from workbench.core.package import bundled
from workbench.engine.caller import Caller
from workbench.engine.evaluation import Evaluation
from workbench.engine.settings import Sitting
from workbench.files.output import check_writable, write_text
from workbench.report.archive import archive
from workbench.report.execute import execute, read_notebook
from workbench.report.page import page_html
from workbench.store import Database, Renewals
from workbench.views.heatmap import verdict_html


class Outcome(NamedTuple):
    """What the notebook's last run and last gate handed over, and the files written."""

    run: dict[str, Any]
    gate: dict[str, Any]
    files: dict[str, Path]
    spent: dict[str, float | None]  # by all of its work together


def write_report(
    path: Path,
    out: Path | None,
    notebook: Path | None,
    options: Mapping[str, Any],
    rules: Mapping[str, Any],
    must_gate: bool,
) -> Outcome:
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
    question, settings = report_question(suite, rules, must_gate), settings_for(suite, options)
    sitting = Sitting.new()._replace(goes_on=True, cap=settings.max_cost)
    with open_caller(settings) as caller:  # bad input shows before a kernel starts
        Evaluation(suite.select(split="all" if question else "dev"), caller).check_access()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        handover.send(folder, "options", given(options) | {"store": settings.store})
        handover.send(folder, "rules", given(rules))
        handover.send(folder, "sitting", sitting._asdict())
        stop = partial(handover.send, folder, "stop", {"attended": attended()})
        environment = {handover.VARIABLE: scratch}
        execute(notebook, executed, {"suite": str(path.absolute())}, environment, stop)
        sitting = Sitting(**handover.receive(folder, "sitting"))
        run, gate = handover.receive(folder, "run"), handover.receive(folder, "gate")
    opening = ""
    if not gate and question is not None and (must_gate or question.accepted):
        chosen = suite.select(variants=question.variants)  # the notebook left the gate to us

        async def work(caller: Caller) -> tuple[Gate, Sitting]:
            return await check(chosen, question, caller), sitting.after(caller.progress)

        result, sitting = wait_for(work, settings, sitting)
        gate, opening = result._handover(), verdict_html(result.run._results)
    with suppress(StoreError), Database(settings.folder) as database:
        Renewals(database, sitting.token, sitting.began).finish()
    run = run or gate.get("run", {})
    stamp = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime())
    page = page_html(read_notebook(executed), suite.name, stamp, opening)
    write_text(out, page)
    index = archive(
        out, page, suite.name, gate.get("json", {}).get("verdict"), run.get("headline", "")
    )
    return Outcome(
        run, gate, {"report": out, "notebook": executed, "index": index}, sitting.totals()
    )
