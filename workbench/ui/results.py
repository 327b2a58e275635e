"""The matrix's views, and its export."""

import base64
import re
import tempfile
from pathlib import Path

from workbench.core.errors import InputError
from workbench.live.session import Session
from workbench.results.run import page_of
from workbench.results.views.matrix_view import columns_view, previews_view, rows_view, rows_with
from workbench.suite.suite import recorded_fields
from workbench.util.values import Json


def rows(session: Session) -> Json:
    run = session.run
    return rows_view(list(run._matrix.cases.values()), recorded_fields(run.suite))


def columns(session: Session) -> list[Json]:
    run = session.run
    matrix = run._matrix
    return columns_view(matrix, list(matrix.cases), run._gate_notes, variants=run.suite.variants)


def previews(session: Session, cases: list[str]) -> Json:
    return previews_view(session.run._matrix, cases)


def search(session: Session, words: str) -> list[int] | None:
    return rows_with(session.run._matrix, words) if words else None


def export(session: Session, suffix: str) -> Json:
    """Give the results as a file for the browser to download."""
    run = session.run
    name = re.sub(r"[^\w-]+", "-", f"{run.suite.name}-results")
    if suffix == "html":
        content = f'<!doctype html><meta charset="utf-8">{page_of(run)}'.encode()
    elif suffix in ("xlsx", "csv", "jsonl"):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, f"results.{suffix}")
            run.export(file)
            content = file.read_bytes()
    else:
        raise InputError(f"results cannot be exported as {suffix}.")
    return {"name": f"{name}.{suffix}", "base64": base64.b64encode(content).decode()}


VIEWS = {"rows": rows, "columns": columns, "previews": previews, "search": search}
ACTIONS = {"export": export}
