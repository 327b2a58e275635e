"""Dated copies of a report, and a page that lists them."""

import json
import time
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
    """Return the suite that the latest report at this path was about, if that is on record."""
    folder = archive_folder(out)
    records = _records_newest_first(folder)
    if not records:
        return None
    file = json.loads(records[0].read_bytes()).get("suite")
    if not file:
        return None
    return Path(folder, file).resolve()


def archive(out: Path, page: str, *, title: str, entry: ArchiveEntry, news: News) -> Path:
    """Keep a copy in a folder beside `out`, and return the path of that folder's index."""
    folder = archive_folder(out)
    now = time.gmtime()
    copy = _free_name(folder, time.strftime("%Y-%m-%d-%H%M%S", now))
    write_output(copy, page)
    facts = {"file": copy.name, "time": time.strftime("%Y-%m-%d %H:%M UTC", now)}
    write_output(copy.with_suffix(".json"), json.dumps(facts | entry._asdict() | news.to_dict()))
    return _write_index(folder, title)


def _free_name(folder: Path, stamp: str) -> Path:
    """Name a page after its time, with a number if that second has a page already."""
    path = folder / f"{stamp}.html"
    number = 1
    while path.exists():
        number += 1
        path = folder / f"{stamp}_{number}.html"
    return path


def _write_index(folder: Path, title: str) -> Path:
    entries = [
        json.loads(record.read_bytes())
        for record in _records_newest_first(folder)
        if record.with_suffix(".html").exists()
    ]
    index = folder / "index.html"
    write_output(index, render("features/report/index.html", title=title, entries=entries))
    return index


def _records_newest_first(folder: Path) -> list[Path]:
    """List the JSON files that stand beside the archived pages."""
    return sorted(folder.glob("[0-9]*.json"), reverse=True)
