"""The matrix as plain data, which the one renderer draws in the workbench and in reports."""

import re
from collections.abc import Mapping, Sequence

from workbench.core.case import Case
from workbench.core.cell import Cell, attachments_of
from workbench.core.variant import Variant
from workbench.results.matrix import CaseResult, Matrix
from workbench.results.regressions import GateNotes, winners_standing
from workbench.results.views.conversation import thumbnail
from workbench.results.views.html import CHANGE_GLYPHS, GLYPHS
from workbench.suite.case_names import title
from workbench.util.formatting import counted, decimal, dollars, interval, percent
from workbench.util.gc_pause import gc_paused
from workbench.util.values import Json, as_text, shorten

_ANSWERS_UP_TO = 20_000  # case results; with more, an answer shows only in its opened case
_MOST_WITH_THUMBNAILS = 500  # rows

# A column's statuses and changes are sent as texts, with one character for each row.
_STATUS_CODES = {status: str(index) for index, status in enumerate(GLYPHS)}
_CHANGE_CODES = {None: " "} | {change: str(index) for index, change in enumerate(CHANGE_GLYPHS)}


def rows_view(cases: Sequence[Case]) -> Json:
    """Describe the rows of the matrix, with the glyphs that the columns' codes stand for."""
    return {
        "ids": [case.id for case in cases],
        "labels": [title(case)[:200] for case in cases],
        "tags": [case.tags for case in cases],
        "glyphs": [list(GLYPHS.items()), list(CHANGE_GLYPHS.items())],
    }


def thumbnails_view(matrix: Matrix, case_ids: Sequence[str]) -> dict[int, list[Json]]:
    """Give the thumbnails of the cases' attachments, by row."""
    by_row = {}
    for row, case_id in enumerate(case_ids[:_MOST_WITH_THUMBNAILS]):
        cells = (column[case_id].typical for column in matrix.case_results.values())
        if files := attachments_of(cells):
            by_row[row] = [{"name": file.name, "source": thumbnail(file)} for file in files]
    return by_row


@gc_paused()
def columns_view(
    matrix: Matrix,
    case_ids: Sequence[str],
    gate_notes: GateNotes | None,
    variants: Mapping[str, Variant],
) -> list[Json]:
    """Describe each variant's column: its heading, its totals and its results on these cases."""
    short = short_names(list(matrix.case_results))
    standing = winners_standing(matrix, gate_notes)
    return [
        {
            **_column_totals(matrix, name),
            **_column_results(matrix, name, case_ids),
            "standing": standing,
            **_heading(variants[name], short[name]),
        }
        for name in matrix.case_results
    ]


def _heading(variant: Variant, short: str) -> Json:
    """Give a column's title. In a sweep, the prompt and each axis but the last are bands above."""
    if not variant.swept or not variant.swept.axes:
        return {"short": short, "bands": []}
    parts = [_axis_label(axis, value) for axis, value in variant.swept.axes.items()]
    return {"short": parts[-1], "bands": [variant.swept.prompt, *parts[:-1]]}


def _axis_label(axis: str, value: object) -> str:
    """Name a model without its provider, and any other setting by the end of its dotted path."""
    if axis == "model":
        _, _, model = str(value).partition(":")
        return model or str(value)
    _, _, setting = axis.rpartition(".")
    return f"{setting} {as_text(value)}"


def short_names(names: Sequence[str]) -> dict[str, str]:
    """Drop a long start that all the names share, which would hide what tells them apart.

    >>> list(short_names(["support-prompt-v1", "support-prompt-v12"]).values())
    ['…v1', '…v12']
    """
    shared = _common_start([name[:-1] for name in names])  # every name keeps a character
    shared = re.sub(r"[^\W_]*$", "", shared)  # and the whole of the word that differs
    if len(names) > 1 and len(shared) > 5:
        return {name: "…" + name.removeprefix(shared) for name in names}
    return {name: name for name in names}


def _common_start(texts: list[str]) -> str:
    start = ""
    for characters in zip(*texts, strict=False):
        if len(set(characters)) > 1:
            break
        start += characters[0]
    return start


def _column_totals(matrix: Matrix, name: str) -> Json:
    totals = matrix.totals[name]
    gaps = counted(totals.errors, "error")
    if totals.pending:
        gaps += f" · {totals.pending:,} to run"
    score_and_cost = f"score {decimal(totals.mean_score)}"
    if totals.cost is not None:
        score_and_cost += f" · {dollars(totals.cost)}"
    changes = ""
    if matrix.is_compared(name):
        counts = matrix.change_counts(name)
        changes = f"▼{counts.regressed:,} ▲{counts.fixed:,}"
    return {
        "name": name,
        "winner": name == matrix.winner,
        "baseline": matrix.is_baseline(name),
        "rate": percent(totals.pass_rate),
        "interval": interval(totals.pass_rate_low, totals.pass_rate_high),
        "share": totals.pass_rate or 0,
        "tally": f"{totals.passed:,} of {totals.passed + totals.failed:,}",
        "gaps": gaps,
        "has_gaps": bool(totals.unresolved),
        "more": score_and_cost,
        "flips": changes,
    }


def _column_results(matrix: Matrix, name: str, case_ids: Sequence[str]) -> Json:
    changes = matrix.against_baseline[name]
    results = [matrix.case_results[name][case_id] for case_id in case_ids]
    figures = [_figure_of(result) for result in results]
    if len(case_ids) * len(matrix.case_results) <= _ANSWERS_UP_TO:
        answers = [_start_of_answer(result.typical) for result in results]
    else:
        answers = [""] * len(results)
    return {
        "statuses": "".join([_STATUS_CODES[result.status] for result in results]),
        "changes": "".join([_CHANGE_CODES[changes.get(case_id)] for case_id in case_ids]),
        "groups": _groups(matrix, results),
        "figures": {row: figure for row, figure in enumerate(figures) if figure},
        "answers": answers,
    }


def _figure_of(result: CaseResult) -> str:
    """Give the figure beside a result's glyph: how many repeats pass, or a partial score."""
    if len(result.cells) > 1:
        return f"{result.passed} of {len(result.cells)}"
    if result.score not in (None, 0, 1):
        return f"{result.score:.2f}"
    return ""


def _start_of_answer(cell: Cell) -> str:
    if cell.reply is None:
        return shorten(cell.reason, 60)
    return shorten(cell.answer or cell.reply.shown, 60)


def _groups(matrix: Matrix, results: Sequence[CaseResult]) -> dict[str, list[int]]:
    """Give the rows that each filter by note, label or failure class keeps."""
    rows: dict[str, list[int]] = {}
    for row, result in enumerate(results):
        cell = result.typical
        if cell.note:
            rows.setdefault("With notes", []).append(row)
        if cell.note and cell.note.label:
            rows.setdefault(f"Label: {cell.note.label}", []).append(row)
        if result.status == "pass":
            continue
        if kind := matrix.failure_class(cell):
            rows.setdefault(f"Class: {kind}", []).append(row)
    return rows


def rows_with(matrix: Matrix, words: str) -> list[int]:
    """Give the rows whose case, or any whole answer or note, holds these words."""
    wanted = words.casefold()
    rows = []
    for row, case in enumerate(matrix.cases.values()):
        cells = [cell for column in matrix.case_results.values() for cell in column[case.id].cells]
        texts = [case.id, *case.tags, *map(as_text, case.fields.values())]
        texts += [cell.reply.shown if cell.reply else cell.reason for cell in cells]
        texts += [f"{cell.note.text}\n{cell.note.label}" for cell in cells if cell.note]
        if wanted in "\n".join(texts).casefold():
            rows.append(row)
    return rows
