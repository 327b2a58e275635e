"""Reports on several suites, and the page that lists them."""

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from workbench.core.errors import IncompleteError, InputError, WorkbenchError
from workbench.engine.settings import settings_in
from workbench.features.gate.several import SuiteVerdicts, each_touched
from workbench.features.report.contents import report_plan
from workbench.features.report.failure import is_ours, record_failure
from workbench.features.report.write import ReportRequest, default_page, write_report
from workbench.files.output import write_output
from workbench.results.identity import path_from
from workbench.results.projects.bill import Bill
from workbench.results.projects.outcome import Status, SuiteOutcome
from workbench.results.projects.project import Project, Task, check_access
from workbench.results.views.html import render
from workbench.suite.suite import Suite
from workbench.util.values import Json


def index_page(out: Path | None) -> Path:
    """Give the index's path. `out` may name the page, or its folder."""
    out = out or Path("reports")
    if out.suffix.lower() in (".html", ".htm"):
        return out
    if out.suffix and not out.is_dir():
        raise InputError(f"--out {out} must end in .html, or be a folder.")
    index = out / "index.html"
    if index.is_file() and not is_ours(index):
        raise InputError(f"{index} exists, and is not a report. Name another page with --out.")
    return index


def report_all(project: Project, bill: Bill, request: ReportRequest, index: Path) -> SuiteVerdicts:
    """Write each suite's report beside the index, as the request asks but for its summaries."""
    pages = _pages(project, index)
    outputs = [index, *request.summaries.values()]
    project.check_outputs(list(pages.values()))
    started = set()

    def prepare(suite: Suite, gate_options: Json) -> Task:
        plan = report_plan(suite, gate_options, request.must_gate)
        settings = settings_in(suite.folder, request.options)
        check_access(suite.select(split="all" if plan else "dev"), settings)
        return partial(report_one, suite, gate_options)

    def report_one(suite: Suite, gate_options: Json) -> SuiteOutcome:
        started.add(suite.name)
        own = request._replace(
            suite=project.files[suite.name], gate_options=gate_options, summaries={}
        )
        try:
            written = write_report(own, pages[suite.name], bill)
        except IncompleteError:
            bill.is_interrupted = True
            raise
        data = written.to_dict()
        status: Status = data.get("verdict", "done" if data["complete"] else "inconclusive")
        return SuiteOutcome(
            status,
            written.gate.get("summary") or written.run.get("headline", ""),
            data,
            text="\n".join(written.lines()),
            is_complete=data["complete"] and not written.lacks_an_answer,
            markdown=written.gate.get("markdown", ""),
            junit=written.gate.get("junit", ""),
            warnings=written.gate.get("untested", ()),
            page=pages[suite.name],
        )

    verdicts = each_touched(
        project, prepare, bill, gate_options=dict(request.gate_options), outputs=outputs
    )
    for name, outcome in verdicts.outcomes.items():
        if outcome.status == "error" and name not in started:  # so that no older pass stands
            error = WorkbenchError(outcome.summary)
            record_failure(pages[name], project.files[name], error, replace=True)
    return verdicts


def _pages(project: Project, index: Path) -> dict[str, Path]:
    """Give each suite a page of its own, also where names differ only in letter case."""
    pages: dict[str, Path] = {}
    for name, file in project.files.items():
        pages[name] = _free_page(default_page(file, index.parent), [index, *pages.values()])
    return pages


def _free_page(page: Path, taken: Sequence[Path]) -> Path:
    stems = {other.stem.casefold() for other in taken}
    free = page
    number = 1
    while free.stem.casefold() in stems:
        number += 1
        free = page.with_stem(f"{page.stem}-{number}")
    return free


def write_index(index: Path, verdicts: SuiteVerdicts, spent: str) -> None:
    """Write the page that gives every suite's verdict, with a link to its report."""
    rows = []
    for name, outcome in verdicts.worst_first():
        link = path_from(index.parent, outcome.page) if outcome.page else ""
        rows.append({"name": name, "link": link, "outcome": outcome})
    stamp = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime())
    page = render(
        "features/report/suites.html", verdicts=verdicts, rows=rows, stamp=stamp, spent=spent
    )
    write_output(index, page)
