"""Dated copies of a report, and a page that lists them."""

import json
import time
from itertools import count
from pathlib import Path
from typing import NamedTuple

from workbench.features.report.page import News
from workbench.files.output import write_output
from workbench.results.views.html import render


class ArchiveEntry(NamedTuple):
    """What the archive's index says of one report. `suite` is its file, from the archive."""

    suite: str
    verdict: str | None
    headline: str


def archive_folder(out: Path) -> Path:
    return out.with_name(f"{out.stem}-archive")


def suite_of(out: Path) -> Path | None:
    """The suite that the latest report at this path was about, if that is on record."""
    folder = archive_folder(out)
    for note in sorted(folder.glob("[0-9]*.json"))[-1:]:
        if file := json.loads(note.read_bytes()).get("suite"):
            return Path(folder, file).resolve()
    return None


def archive(out: Path, page: str, title: str, entry: ArchiveEntry, news: News) -> Path:
    """Keep a copy in a folder beside `out`, and return the path of that folder's index."""
    folder, now = archive_folder(out), time.gmtime()
    stamp = time.strftime("%Y-%m-%d-%H%M%S", now)
    names = (folder / f"{stamp}{f'_{n}' if n > 1 else ''}.html" for n in count(1))
    copy = next(name for name in names if not name.exists())
    written = time.strftime("%Y-%m-%d %H:%M UTC", now)
    write_output(copy, page)
    facts = {"file": copy.name, "time": written} | entry._asdict() | news._asdict()
    write_output(copy.with_suffix(".json"), json.dumps(facts))
    notes = sorted(folder.glob("[0-9]*.json"), reverse=True)
    entries = [
        json.loads(note.read_bytes()) for note in notes if note.with_suffix(".html").exists()
    ]
    write_output(
        folder / "index.html", render("features/report/index.html", title=title, entries=entries)
    )
    return folder / "index.html"
