"""What stands in a report's place when it cannot be made, so that no older pass is taken for it."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from workbench.core.errors import WorkbenchError
from workbench.features.gate.markdown import prose
from workbench.features.report.archive import ArchiveEntry, archive, archive_folder
from workbench.features.report.page import Block, News
from workbench.files.output import write_output
from workbench.results.identity import path_from
from workbench.results.views.html import render
from workbench.suite.keys import suite_name
from workbench.suite.own_files import ReadBySuite
from workbench.util.secrets import Secrets
from workbench.util.values import printable

# How a file starts if it is empty, or is a Markdown summary, a JUnit file or a page of ours.
_OUR_START = re.compile(
    r"\Z|## [✅⛔⚠]|<testsuites>|<!doctype html>.*· Prompt Workbench<", re.DOTALL
)
_ANSWER = "Cannot tell: this report could not be made"


def record_failure(out: Path, suite_file: Path, error: WorkbenchError, *, replace: bool) -> None:
    """Add a page that gives the cause to the archive and, if asked, `replace` the latest with it.

    Nothing is written where there has been no report.
    """
    if not archive_folder(out).is_dir():
        return
    page = _failure_page(suite_name(suite_file), error)
    suite = path_from(archive_folder(out), suite_file)
    entry = ArchiveEntry(suite, "inconclusive", f"{_ANSWER}. {_cause(error)}")
    with suppress(WorkbenchError, OSError):  # the first error is the one to tell
        archive(out, page, title=suite_name(suite_file), entry=entry, news=News([], []))
        if replace and is_ours(out):
            write_output(out, page)


def _failure_page(title: str, error: WorkbenchError) -> str:
    notice = render("features/report/failure.html", answer=_ANSWER, cause=_cause(error))
    return render(
        "features/report/page.html",
        title=title,
        subtitle=time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime()),
        blocks=[Block("text/html", notice)],
        plotly="",
    )


def summarise_failure(summaries: Mapping[str, Path], error: WorkbenchError) -> None:
    """Write the cause to the files of `--markdown` and `--junit`, and to an index of suites."""
    if isinstance(error, ReadBySuite):  # one of those files may be an input of the suite
        return
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="report", tests="1", errors="1")
    case = SubElement(suite, "testcase", classname="report", name="gate")
    SubElement(case, "error", message=f"{_ANSWER}. {_cause(error)}")
    markdown = f"## ⚠️ {_ANSWER}\n\n{prose(_cause(error))}\n"
    texts = {"markdown": markdown, "junit": tostring(root, "unicode") + "\n"}
    texts["index"] = _failure_page("Reports", error)
    for kind, file in summaries.items():
        with suppress(WorkbenchError, OSError):
            if is_ours(file):
                write_output(file, texts[kind])


def is_ours(file: Path) -> bool:
    """Tell whether a path is free, or has what a report wrote.

    It goes by the content, since the suite, which knows its own files, may not have loaded.
    """
    if not file.exists():
        return True
    with file.open(encoding="utf-8", errors="replace") as text:
        return bool(_OUR_START.match(text.read(2000)))


def _cause(error: WorkbenchError) -> str:
    return printable(Secrets().out_of(str(error)))
