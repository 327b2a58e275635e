"""The matrix as plain data, for the workbench and for reports."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from workbench.core.case import Case
from workbench.core.cell import Cell, attachments_of
from workbench.core.variant import Variant
from workbench.results.matrix import CaseResult, Matrix
from workbench.results.regressions import GateNotes, winners_standing
from workbench.results.views.case_view import case_label
from workbench.results.views.html import CHANGE_GLYPHS, GLYPHS
from workbench.results.views.pictures import thumbnail
from workbench.results.views.screen_words import as_meant
from workbench.util.formatting import counted, dollars, interval, percent
from workbench.util.gc_pause import gc_paused
from workbench.util.values import Json, as_text, shorten

LONGEST_PREVIEW = 80
_ENOUGH_FOR_A_RATE = 0.9  # the share of a column with a result; under it, the head gives counts
_BOLD = re.compile(r"(?<!\S)\*\*(\S.*?)\*\*")  # in Markdown
_MOST_WITH_THUMBNAILS = 500  # rows

# A column's statuses and changes are sent as texts, with one character for each row.
_STATUS_CODES = {status: str(index) for index, status in enumerate(GLYPHS)}
_CHANGE_CODES = {None: " "} | {change: str(index) for index, change in enumerate(CHANGE_GLYPHS)}


def rows_view(cases: Sequence[Case], outputs: Collection[str]) -> Json:
    """Describe the rows of the matrix, with the glyphs that the columns' codes stand for."""
    return {
        "ids": [case.id for case in cases],
        "labels": [case_label(case, outputs)[:200] for case in cases],
        "tags": [case.tags for case in cases],
        "glyphs": [list(GLYPHS.items()), list(CHANGE_GLYPHS.items())],
    }


def previews_view(
    matrix: Matrix, case_ids: Iterable[str], longest: int = LONGEST_PREVIEW
) -> dict[str, Json]:
    """Give the start of each answer to these cases, and a picture for the first that have one."""
    previews = {}
    for row, case_id in enumerate(case_ids):
        if case_id not in matrix.cases:
            continue
        cells = {name: column[case_id].typical for name, column in matrix.case_results.items()}
        starts = {name: shorten(start_of_answer(cell), longest) for name, cell in cells.items()}
        preview: Json = {"answers": starts}
        if row < _MOST_WITH_THUMBNAILS and (files := attachments_of(cells.values())):
            preview["picture"] = thumbnail(files[0])
        previews[case_id] = preview
    return previews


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
            "model": _model_of(variants[name]),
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


def _model_of(variant: Variant) -> str:
    """Say what answers for a variant, unless its column's title does."""
    if variant.recorded is not None:
        return "recorded"
    if variant.model is None:
        return "app"
    if variant.swept and "model" in variant.swept.axes:
        return ""
    return _axis_label("model", variant.model)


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
    gaps = []
    if totals.errors:
        gaps.append(counted(totals.errors, "error"))
    if totals.pending:
        gaps.append(f"{totals.pending:,} to run")
    price = ""
    if totals.cost:
        replies = sum(cell.reply is not None for cell in matrix.columns[name])
        price = f"{dollars(1000 * totals.cost / replies)} per 1,000"
    rates = None
    if totals.pass_rate is not None:
        rates = [totals.pass_rate_low, totals.pass_rate, totals.pass_rate_high]
    graded = totals.passed + totals.failed
    is_partial = 0 < graded < _ENOUGH_FOR_A_RATE * (graded + totals.unresolved)
    changed = None
    if rates is not None and matrix.is_compared(name):
        counts = matrix.change_counts(name)
        if any(counts) or not totals.unresolved:  # or else it is too soon to say "no change"
            changed = counts._asdict()
    has_rivals = len(matrix.totals) > 1
    return {
        "name": name,
        "winner": has_rivals and name == matrix.winner,
        "baseline": has_rivals and matrix.is_baseline(name),
        "rate": f"{totals.passed:,} of {graded:,}" if is_partial else percent(totals.pass_rate),
        "is_partial": is_partial,
        "interval": interval(totals.pass_rate_low, totals.pass_rate_high),
        "range": rates,
        "tally": f"{totals.passed:,} of {graded:,} pass" if graded else "",
        "gaps": " · ".join(gaps),
        "price": price,
        "changed": changed,
    }


def _column_results(matrix: Matrix, name: str, case_ids: Sequence[str]) -> Json:
    changes = matrix.against_baseline[name]
    results = [matrix.case_results[name][case_id] for case_id in case_ids]
    figures = [_figure_of(result) for result in results]
    return {
        "statuses": "".join([_STATUS_CODES[result.status] for result in results]),
        "changes": "".join([_CHANGE_CODES[changes.get(case_id)] for case_id in case_ids]),
        "groups": _groups(matrix, results),
        "figures": {row: figure for row, figure in enumerate(figures) if figure},
    }


def _figure_of(result: CaseResult) -> str:
    """Give the figure beside a result's glyph: how many repeats pass, or a partial score."""
    if len(result.cells) > 1:
        return f"{result.passed} of {len(result.cells)}"
    if result.score not in (None, 0, 1):
        return f"score {result.score:.2f}"
    return ""


def start_of_answer(cell: Cell) -> str:
    """Give what a cell's answer meant, in a few words: the label, and not the JSON around it."""
    if cell.reply is None:
        return shorten(cell.reason, LONGEST_PREVIEW)
    output = cell.answer or cell.reply.shown
    text = as_meant(output)
    if text != output:
        text = text.replace("\n", " · ")
    start = _BOLD.sub(r"\1", text[: 4 * LONGEST_PREVIEW])
    return shorten(" ".join(start.split()), LONGEST_PREVIEW)


def _groups(matrix: Matrix, results: Sequence[CaseResult]) -> dict[str, list[int]]:
    """Give the rows that each filter by note or failure mode keeps."""
    rows: dict[str, list[int]] = {}
    for row, result in enumerate(results):
        cell = result.typical
        if cell.note:
            rows.setdefault("With notes", []).append(row)
        mode = cell.note and cell.note.label
        if not mode and result.status != "pass":
            mode = matrix.failure_class(cell)
        if mode:
            rows.setdefault(f"Mode: {mode}", []).append(row)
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
