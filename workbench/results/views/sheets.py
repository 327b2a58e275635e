"""The figures that fit a run, as small tables of text for pages and terminals."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from workbench.core.failures import UNCLASSIFIED
from workbench.results.figures.classes import MOST_IN_MATRIX, Classes, ClassScore, Confusion, Pair
from workbench.results.figures.fields import FieldScore
from workbench.results.figures.figures import Figures
from workbench.results.figures.graders import GraderScore
from workbench.results.figures.metrics import OF_USAGE, Metric
from workbench.results.figures.slices import SliceScore
from workbench.util.formatting import counted, dollars, figure, interval, percent

T = TypeVar("T")
_MOST_PAIRS = 8
_MOST_ROWS = 100
_MOST_MATRICES = 8
_USAGE = {
    "latency_p50": "Median time for a reply",
    "latency_p95": "95th percentile of that time",
    "input_tokens": "Tokens in, for a reply",
    "output_tokens": "Tokens out, for a reply",
}


class SheetFigure(NamedTuple):
    """One figure. Clicking it shows its `cases`, which `about` describes."""

    text: str = "–"
    aside: str = ""
    shade: float | None = None  # from 0, red, to 1, green
    cases: Sequence[str] = ()
    about: str = ""
    strength: float = 1.0  # of the shade


class Sheet(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: Sequence[tuple[str, Sequence[SheetFigure]]]
    note: str = ""
    kind: str = "sheet"  # or `folded`, or `confusion`


def sheets_of(figures: Figures) -> Iterator[Sheet]:
    yield from _label_sheets(figures)
    yield from metric_sheets(figures)
    yield from class_sheets(figures)
    yield from field_sheets(figures)
    yield from _grader_sheets(figures)
    yield from _slice_sheets(figures)
    yield from _failure_sheets(figures)
    yield _usage_sheet(figures)


def _heads(figures: Figures) -> list[str]:
    totals = figures.matrix.totals.items()
    return [name + f" ({counted(t.errors, 'error')})" * bool(t.errors) for name, t in totals]


def _rows(
    by_variant: Mapping[str, Mapping[str, T]], entry: Callable[[str, str, T], SheetFigure]
) -> list[tuple[str, Sequence[SheetFigure]]]:
    names = dict.fromkeys(name for own in by_variant.values() for name in own)
    return [
        (
            name,
            [
                entry(v, name, own[name]) if name in own else SheetFigure()
                for v, own in by_variant.items()
            ],
        )
        for name in names
    ]


def _cut(sheet: Sheet, frame: str) -> Sheet:
    if len(sheet.rows) <= _MOST_ROWS:
        return sheet
    more = f"The first {_MOST_ROWS} of {len(sheet.rows):,}; run.{frame} has all."
    return sheet._replace(rows=sheet.rows[:_MOST_ROWS], note=f"{sheet.note} {more}".strip())


def _estimated(metric: Metric, unit: str = "") -> SheetFigure:
    ends = "" if metric.low is None else f"{figure(metric.low)}–{figure(metric.high)}"
    return SheetFigure(figure(metric.mean) + unit, ends)


def metric_sheets(figures: Figures) -> Iterator[Sheet]:
    def entry(variant: str, name: str, metric: Metric) -> SheetFigure:
        shown, some = _estimated(metric), metric.cases < len(figures.matrix.cases)
        return shown._replace(aside=shown.aside + f", {counted(metric.cases, 'case')}" * some)

    if rows := [row for row in _rows(figures.metrics, entry) if row[0] not in OF_USAGE]:
        yield _cut(Sheet("Metrics, with 95% intervals", _heads(figures), rows), "metrics")


def class_sheets(figures: Figures) -> Iterator[Sheet]:
    if not (classes := figures.classes):
        return
    heads = _heads(figures)
    if len(classes.labels) <= MOST_IN_MATRIX and len(heads) <= _MOST_MATRICES:
        for head, (name, own) in zip(heads, classes.variants.items(), strict=True):
            yield from [_matrix(classes, name, own)._replace(title=head)] if own.cases else []
    else:
        yield from pair_sheets(figures)

    def entry(variant: str, label: str, score: ClassScore) -> SheetFigure:
        wrong = classes.variants[variant].wrong_on(label)
        aside = f"precision {score.precision:.2f}, recall {score.recall:.2f} of {score.support:,}"
        return SheetFigure(f"{score.f1:.2f}", aside, score.f1, wrong, f"{variant} errs on {label}")

    scores = {name: {s.label: s for s in own.scores} for name, own in classes.variants.items()}
    rows = sorted(_rows(scores, entry), key=lambda row: min(e.shade or 0 for e in row[1]))
    kind = "folded" if classes.has_pairs else "sheet"
    yield _cut(Sheet("F1 by class, the worst first", heads, rows, kind=kind), "by_class()")


def _confused(classes: Classes, variant: str, pair: Pair) -> SheetFigure:
    cases = classes.variants[variant].cases.get(pair, [])
    about = f"{variant}: {pair[0]} → {classes.named(pair[1])}"
    return SheetFigure(f"{len(cases):,}", cases=cases, about=about)


def _matrix(classes: Classes, variant: str, own: Confusion) -> Sheet:
    predicted, rows = [*classes.labels, None], []
    for score in own.scores:
        entries = []
        for label in predicted:
            entry = _confused(classes, variant, (score.label, label))
            tint = entry._replace(
                shade=label == score.label, strength=0.5 + 1.5 * len(entry.cases) / score.support
            )
            entries.append(tint if entry.cases else SheetFigure(""))
        rows.append((score.label, entries))
    return Sheet("", [classes.named(label) for label in predicted], rows, kind="confusion")


def pair_sheets(figures: Figures, most: int = _MOST_PAIRS) -> Iterator[Sheet]:
    classes = figures.classes
    for title, pairs in (
        ("Most confused: expected → predicted", classes.most_confused(most)),
        (f"Confused more often than by {classes.baseline}", classes.made_worse(most)),
    ):
        rows = [
            (
                f"{p[0]} → {classes.named(p[1])}",
                [_confused(classes, v, p) for v in classes.variants],
            )
            for p in pairs
        ]
        yield from [Sheet(title, _heads(figures), rows)] if rows else []


def field_sheets(figures: Figures) -> Iterator[Sheet]:
    def entry(variant: str, field: str, score: FieldScore) -> SheetFigure:
        aside = f"{score.values - len(score.wrong):,} of {score.values:,}"
        aside += f", {score.missing:,} missing" * bool(score.missing)
        about = f"{variant} gets {field} wrong"
        return SheetFigure(percent(score.accuracy), aside, score.accuracy, score.wrong, about)

    if rows := _rows(figures.fields, entry):
        yield _cut(Sheet("By field", _heads(figures), rows), "by_field()")


def _grader_sheets(figures: Figures) -> Iterator[Sheet]:
    def entry(variant: str, label: str, score: GraderScore) -> SheetFigure:
        aside = _tally(score.graded - len(score.failed), score.graded, score.errors)
        about = f"{variant} fails {label}"
        return SheetFigure(percent(score.pass_rate), aside, score.pass_rate, score.failed, about)

    if len(rows := _rows(figures.graders, entry)) > 1:
        yield _cut(Sheet("By grader", [*figures.graders], rows), "by_grader()")


def _tally(passed: int, graded: int, errors: int) -> str:
    return f"{passed:,} of {graded:,}" + f", {counted(errors, 'error')}" * bool(errors)


def _slice_sheets(figures: Figures) -> Iterator[Sheet]:
    squares = figures.matrix.case_results
    worse = {(s.variant, s.column, s.value) for s in figures.worse_slices}
    for column, slices in figures.slices.items():
        rows: list[tuple[str, Sequence[SheetFigure]]] = []
        for value, case_ids in slices.items():
            name, entries = value or ("untagged" if column == "tags" else "(none)"), []
            for variant, own in squares.items():
                rate, low, high, cases, errors = SliceScore.of(own, case_ids)
                aside = f"{interval(low, high)}, {counted(cases, 'case')}".lstrip(
                    ", "
                ) + f", {counted(errors, 'error')}" * bool(errors)
                text = "▼ " * ((variant, column, value) in worse) + percent(rate)
                entries.append(SheetFigure(text, aside, rate, case_ids, f"{column} is {name}"))
            rows.append((name, entries))
        is_open = any(column == each for _, each, _ in worse) or (
            column == "tags" and len(rows) <= 15
        )
        title = "By tag" if column == "tags" else f"By {column}"
        yield _cut(Sheet(title, [*squares], rows, kind="sheet" if is_open else "folded"), "by()")


def _failure_sheets(figures: Figures) -> Iterator[Sheet]:
    matrix = figures.matrix
    found: dict[str, dict[str, list[str]]] = {name: {} for name in matrix.columns}
    for cell in matrix.cells:
        if cell.status != "pass" and (kind := matrix.failure_class(cell)):
            found[cell.variant].setdefault(kind, []).append(cell.case.id)
    rows = _rows(
        found, lambda v, kind, ids: SheetFigure(f"{len(ids):,}", cases=ids, about=f"{v}: {kind}")
    )
    if any(kind != UNCLASSIFIED for kind, _ in rows):
        yield Sheet("Failures by class", _heads(figures), rows)


def _label_sheets(figures: Figures) -> Iterator[Sheet]:
    def entry(variant: str, label: str, cases: Sequence[str]) -> SheetFigure:
        return SheetFigure(f"{len(cases):,}", cases=cases, about=f"{variant}: {label}")

    matrix = figures.matrix
    labelled = sorted(matrix.labelled.items(), key=lambda item: -sum(map(len, item[1].values())))
    rows = [
        (label, [entry(v, label, own.get(v, ())) for v in matrix.columns])
        for label, own in labelled
    ]
    yield from [_cut(Sheet("Your labels", [*matrix.columns], rows), "cells")] if rows else []


def _usage_sheet(figures: Figures) -> Sheet:
    costs = [SheetFigure(dollars(totals.cost)) for totals in figures.matrix.totals.values()]
    rows = _rows(figures.metrics, lambda v, name, m: _estimated(m, " ms" * ("latency" in name)))
    shown = [(_USAGE[name], entries) for name, entries in rows if name in _USAGE]
    return Sheet(
        "Cost and time", _heads(figures), [("Cost of these replies", costs), *shown], kind="folded"
    )
