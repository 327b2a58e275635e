"""The whole job of `workbench report`."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from workbench.api import handover
from workbench.api.calling import given, open_caller, settings_for
from workbench.api.suite import load
from workbench.core.bundled import bundled
from workbench.core.errors import InputError
from workbench.engine.evaluation import Evaluation
from workbench.engine.settings import Sitting
from workbench.files.output import check_writable, write_text
from workbench.report.execute import execute, read_notebook
from workbench.report.page import page_html


def write_report(
    path: Path, out: Path | None, notebook: Path | None, options: Mapping[str, Any]
) -> dict[str, Any]:
    """Run the notebook on a suite and write its page. Returns the outcome of its last run."""
    suite = load(path)
    out = out or Path("reports", f"{path.resolve().stem if path.is_dir() else suite.name}.html")
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out {out} must end in .html.")
    notebook, executed = notebook or bundled("notebooks/workbench.ipynb"), out.with_suffix(".ipynb")
    if executed.resolve() == notebook.resolve():
        executed = out.with_suffix(".executed.ipynb")
    check_writable(out)
    settings = settings_for(suite, options)
    with open_caller(settings) as caller:  # bad input shows before a kernel starts
        Evaluation(suite.select(split="dev"), caller).check_access()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        handover.send(folder, "options", given(options) | {"store": settings.store})
        handover.send(folder, "sitting", Sitting.new()._asdict())
        execute(notebook, executed, {"suite": str(path.absolute())}, {handover.VARIABLE: scratch})
        outcome = handover.receive(folder, "run")
    stamp = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime())
    write_text(out, page_html(read_notebook(executed), suite.name, stamp))
    return outcome | {"report": str(out), "notebook": str(executed)}
