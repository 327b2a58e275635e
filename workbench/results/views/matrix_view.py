"""The matrix as plain data, which the one renderer draws in the workbench and in reports."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile

from workbench.core.case import Case
from workbench.core.cell import attachments_of
from workbench.core.variant import Variant
from workbench.results.matrix import CaseResult, Matrix
from workbench.results.regressions import GateNotes, winners_standing
from workbench.results.views.conversation import thumbnail
from workbench.results.views.html import CHANGE_GLYPHS, GLYPHS
from workbench.results.views.words import caption
from workbench.suite.case_names import title
from workbench.util.formatting import counted, decimal, dollars, interval, percent
from workbench.util.gc_pause import gc_paused
from workbench.util.values import Json, as_text

_ANSWERS_UP_TO = 20_000  # squares; above this, an answer shows only when its case is opened
_MOST_WITH_THUMBNAILS = 500  # rows
_STATUS_CODES = {status: str(index) for index, status in enumerate(GLYPHS)}
_CHANGE_CODES = {None: " "} | {change: str(index) for index, change in enumerate(CHANGE_GLYPHS)}


def rows_view(cases: Sequence[Case]) -> Json:
    return {
        "ids": [case.id for case in cases],
        "labels": [title(case)[:200] for case in cases],
        "tags": [case.tags for case in cases],
        "glyphs": [list(GLYPHS.items()), list(CHANGE_GLYPHS.items())],
    }


def thumbnails_view(matrix: Matrix, case_ids: Sequence[str]) -> dict[int, list[Json]]:
    """By row."""
    found = {}
    for row, case_id in enumerate(case_ids[:_MOST_WITH_THUMBNAILS]):
        if files := attachments_of(
            column[case_id].typical for column in matrix.case_results.values()
        ):
            found[row] = [{"name": file.name, "source": thumbnail(file)} for file in files]
    return found


@gc_paused()
def columns_view(
    matrix: Matrix,
    case_ids: Sequence[str],
    gate_notes: GateNotes | None,
    variants: Mapping[str, Variant],
) -> list[Json]:
    short, standing = short_names([*matrix.case_results]), winners_standing(matrix, gate_notes)
    return [
        _column(matrix, name, case_ids)
        | {"standing": standing}
        | _heading(variants[name], short[name])
        for name in matrix.case_results
    ]


def _heading(variant: Variant, short: str) -> Json:
    """In a sweep, the prompt and each axis but the last are bands over the columns."""
    if not (variant.swept and variant.swept.axes):
        return {"short": short, "bands": []}
    parts = [
        str(value).partition(":")[2] or str(value)
        if axis == "model"
        else f"{axis.rpartition('.')[2]} {as_text(value)}"
        for axis, value in variant.swept.axes.items()
    ]
    return {"short": parts[-1], "bands": [variant.swept.prompt, *parts[:-1]]}


def short_names(names: Sequence[str]) -> dict[str, str]:
    """Without a long start that they all share, which would hide what tells them apart.

    >>> list(short_names(["support-prompt-v1", "support-prompt-v12"]).values())
    ['…v1', '…v12']
    """
    alike = takewhile(
        lambda letters: len({*letters}) == 1, zip(*(n[:-1] for n in names), strict=False)
    )
    shared = re.sub(r"[^\W_]*$", "", "".join(letters[0] for letters in alike))
    is_long = len(names) > 1 and len(shared) > 5
    return {name: "…" + name.removeprefix(shared) if is_long else name for name in names}


def _column(matrix: Matrix, name: str, case_ids: Sequence[str]) -> Json:
    changes, totals = matrix.against_baseline[name], matrix.totals[name]
    squares = [matrix.case_results[name][case_id] for case_id in case_ids]
    captions = [caption(square) for square in squares]
    regressed, fixed = (len(matrix.changed(name, kind)) for kind in ("regressed", "fixed"))
    gaps = [counted(totals.errors, "error")] + [f"{totals.pending:,} to run"] * bool(totals.pending)
    with_answers = len(case_ids) * len(matrix.case_results) <= _ANSWERS_UP_TO
    return {
        "name": name,
        "winner": name == matrix.winner,
        "baseline": matrix.is_baseline(name),
        "rate": percent(totals.pass_rate),
        "interval": interval(totals.pass_rate_low, totals.pass_rate_high),
        "share": totals.pass_rate or 0,
        "tally": f"{totals.passed:,} of {totals.passed + totals.failed:,}",
        "gaps": " · ".join(gaps),
        "has_gaps": bool(totals.unresolved),
        "more": f"score {decimal(totals.mean_score)}"
        + f" · {dollars(totals.cost)}" * (totals.cost is not None),
        "flips": f"▼{regressed:,} ▲{fixed:,}" if matrix.is_compared(name) else "",
        "statuses": "".join([_STATUS_CODES[square.status] for square in squares]),
        "changes": "".join([_CHANGE_CODES[changes.get(case_id)] for case_id in case_ids]),
        "groups": _groups(matrix, squares),
        "figures": {row: figure for row, (figure, _) in enumerate(captions) if figure},
        "answers": [answer if with_answers else "" for _, answer in captions],
    }


def _groups(matrix: Matrix, squares: Sequence[CaseResult]) -> dict[str, list[int]]:
    """The rows that each further filter keeps."""
    rows: dict[str, list[int]] = {}
    for row, square in enumerate(squares):
        cell = square.typical
        if cell.note:
            rows.setdefault("With notes", []).append(row)
        if cell.note and cell.note.label:
            rows.setdefault(f"Label: {cell.note.label}", []).append(row)
        if square.status != "pass" and (kind := matrix.failure_class(cell)):
            rows.setdefault(f"Class: {kind}", []).append(row)
    return rows


def rows_with(matrix: Matrix, words: str) -> list[int]:
    """The rows whose case, or any whole answer or note, holds these words."""
    wanted, found = words.casefold(), []
    for row, case in enumerate(matrix.cases.values()):
        cells = [cell for column in matrix.case_results.values() for cell in column[case.id].cells]
        texts = [case.id, *case.tags, *map(as_text, case.fields.values())]
        texts += [cell.reply.shown if cell.reply else cell.reason for cell in cells]
        texts += [f"{cell.note.text}\n{cell.note.label}" for cell in cells if cell.note]
        if wanted in "\n".join(texts).casefold():
            found.append(row)
    return found
