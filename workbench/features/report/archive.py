"""Dated copies of a report, and a page that lists them."""

import json
import time
from itertools import count
from pathlib import Path

from workbench.features.report.page import News
from workbench.files.output import write_text
from workbench.results.views.html import render


def archive(
    out: Path, page: str, title: str, verdict: str | None, headline: str, news: News
) -> Path:
    """Keep a copy in a folder beside `out`, and return the path of that folder's index."""
    folder, now = out.with_name(f"{out.stem}-archive"), time.gmtime()
    stamp = time.strftime("%Y-%m-%d-%H%M%S", now)
    names = (folder / f"{stamp}{f'_{n}' if n > 1 else ''}.html" for n in count(1))
    copy = next(name for name in names if not name.exists())
    written = time.strftime("%Y-%m-%d %H:%M UTC", now)
    write_text(copy, page)
    entry = {"file": copy.name, "time": written, "verdict": verdict, "headline": headline}
    write_text(copy.with_suffix(".json"), json.dumps(entry | news._asdict()))
    notes = sorted(folder.glob("[0-9]*.json"), reverse=True)
    entries = [
        json.loads(note.read_bytes()) for note in notes if note.with_suffix(".html").exists()
    ]
    write_text(
        folder / "index.html", render("features/report/index.html", title=title, entries=entries)
    )
    return folder / "index.html"
