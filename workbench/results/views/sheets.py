"""The figures that fit a run, as small tables of text for pages and terminals."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from workbench.core.failures import UNCLASSIFIED
from workbench.results.figures.classes import MOST_IN_MATRIX, Classes, ClassScore, Pair
from workbench.results.figures.fields import FieldScore
from workbench.results.figures.figures import Figures
from workbench.results.figures.graders import GraderScore
from workbench.results.figures.metrics import USAGE_METRICS, Metric
from workbench.results.figures.slices import SliceScore
from workbench.util.formatting import counted, dollars, figure, interval, percent

T = TypeVar("T")
_MOST_PAIRS = 8
_MOST_ROWS = 100
_MOST_MATRICES = 8
_MOST_UNFOLDED_TAGS = 15
_USAGE_TITLES = {
    "latency_p50": "Median time for a reply",
    "latency_p95": "Time for a reply, 95th percentile",
    "first_token_p50": "Median time to the first token",
    "input_tokens": "Input tokens per reply",
    "output_tokens": "Output tokens per reply",
}


class SheetFigure(NamedTuple):
    """One figure. Clicking it shows its `cases`, which `about` describes."""

    text: str = "–"
    aside: str = ""
    shade: float | None = None  # from 0, red, to 1, green
    cases: Sequence[str] = ()
    about: str = ""
    strength: float = 1.0  # of the shade
    flag: str = ""  # why it stands out


class SheetRow(NamedTuple):
    """A row of a sheet, with a figure for each column."""

    name: str
    figures: Sequence[SheetFigure]


class Sheet(NamedTuple):
    """A small table of figures. Its columns are variants, except in a confusion matrix."""

    title: str
    columns: Sequence[str]
    rows: Sequence[SheetRow]
    note: str = ""
    kind: str = "sheet"  # or `folded`, or `confusion`


def sheets_of(figures: Figures) -> Iterator[Sheet]:
    """Give every sheet that fits a run, in the order of the page."""
    yield from label_sheets(figures)
    yield from metric_sheets(figures)
    yield from class_sheets(figures)
    yield from field_sheets(figures)
    yield from grader_sheets(figures)
    yield from slice_sheets(figures)
    failures = failure_sheet(figures)
    if any(row.name != UNCLASSIFIED for row in failures.rows):
        yield failures
    yield usage_sheet(figures)


def _headings(figures: Figures) -> list[str]:
    """Give each variant's name, with its errors if it has any."""
    headings = []
    for name, totals in figures.matrix.totals.items():
        if totals.errors:
            headings.append(f"{name} ({counted(totals.errors, 'error')})")
        else:
            headings.append(name)
    return headings


def _rows(
    by_variant: Mapping[str, Mapping[str, T]], entry: Callable[[str, str, T], SheetFigure]
) -> list[SheetRow]:
    """Turn values by variant and name into a row for each name.

    `entry` makes a figure from a variant, a name and a value. A variant with no value gets a dash.
    """
    rows = []
    for name in dict.fromkeys(name for values in by_variant.values() for name in values):
        entries = []
        for variant, values in by_variant.items():
            if name in values:
                entries.append(entry(variant, name, values[name]))
            else:
                entries.append(SheetFigure())
        rows.append(SheetRow(name, entries))
    return rows


def _cut(sheet: Sheet) -> Sheet:
    """Cut a long sheet short, with a note that says so."""
    if len(sheet.rows) <= _MOST_ROWS:
        return sheet
    more = f"These are the first {_MOST_ROWS} of {len(sheet.rows):,}."
    return sheet._replace(rows=sheet.rows[:_MOST_ROWS], note=f"{sheet.note} {more}".strip())


def _estimated(metric: Metric, unit: str = "") -> SheetFigure:
    ends = "" if metric.low is None else f"{figure(metric.low)}–{figure(metric.high)}"
    return SheetFigure(figure(metric.mean) + unit, ends)


def metric_sheets(figures: Figures) -> Iterator[Sheet]:
    def entry(variant: str, name: str, metric: Metric) -> SheetFigure:
        shown = _estimated(metric)
        if metric.cases < len(figures.matrix.cases):
            return shown._replace(aside=f"{shown.aside}, {counted(metric.cases, 'case')}")
        return shown

    rows = [row for row in _rows(figures.metrics, entry) if row.name not in USAGE_METRICS]
    if rows:
        yield _cut(Sheet("Metrics, with 95% intervals", _headings(figures), rows))


def class_sheets(figures: Figures) -> Iterator[Sheet]:
    """Give the confusion matrices, or the worst pairs if those are too large, and then the F1s."""
    classes = figures.classes
    if not classes:
        return
    headings = _headings(figures)
    if len(classes.labels) <= MOST_IN_MATRIX and len(headings) <= _MOST_MATRICES:
        for heading, variant in zip(headings, classes.variants, strict=True):
            if classes.variants[variant].cases:
                yield _confusion_matrix(classes, variant, title=heading)
    else:
        yield from pair_sheets(figures)
    yield _f1_sheet(classes, headings)


def _f1_sheet(classes: Classes, headings: list[str]) -> Sheet:
    def entry(variant: str, label: str, score: ClassScore) -> SheetFigure:
        recall = f"recall {score.recall:.2f} of {score.support:,}"
        return SheetFigure(
            text=f"{score.f1:.2f}",
            aside=f"precision {score.precision:.2f}, {recall}",
            shade=score.f1,
            cases=classes.variants[variant].wrong_on(label),
            about=f"{variant} gets {label} wrong",
        )

    def lowest_f1(row: SheetRow) -> float:
        return min(shown.shade or 0 for shown in row.figures)

    scores = {
        variant: {score.label: score for score in confusion.scores}
        for variant, confusion in classes.variants.items()
    }
    rows = sorted(_rows(scores, entry), key=lowest_f1)
    kind = "folded" if classes.has_pairs else "sheet"
    return _cut(Sheet("F1 by class, the worst first", headings, rows, kind=kind))


def _pair_count(classes: Classes, variant: str, pair: Pair) -> SheetFigure:
    cases = classes.variants[variant].cases.get(pair, [])
    about = f"{variant}: {_pair_name(classes, pair)}"
    return SheetFigure(f"{len(cases):,}", cases=cases, about=about)


def _pair_name(classes: Classes, pair: Pair) -> str:
    expected, predicted = pair
    return f"{expected} → {classes.named(predicted)}"


def _confusion_matrix(classes: Classes, variant: str, title: str) -> Sheet:
    """Give a variant's confusion matrix, with right answers in green and wrong ones in red.

    The more of its row a count is, the stronger is its shade.
    """
    predicted = [*classes.labels, None]
    rows = []
    for score in classes.variants[variant].scores:
        entries = []
        for label in predicted:
            entry = _pair_count(classes, variant, (score.label, label))
            if entry.cases:
                is_right = label == score.label
                strength = 0.5 + 1.5 * len(entry.cases) / score.support
                entries.append(entry._replace(shade=int(is_right), strength=strength))
            else:
                entries.append(SheetFigure(""))
        rows.append(SheetRow(score.label, entries))
    return Sheet(title, [classes.named(label) for label in predicted], rows, kind="confusion")


def pair_sheets(figures: Figures, most: int = _MOST_PAIRS) -> Iterator[Sheet]:
    """Give the commonest confusions, and those that are commoner than in the baseline."""
    classes = figures.classes
    pairs_by_title = {
        "Most confused: expected → predicted": classes.most_confused(most),
        f"Confused more often than by {classes.baseline}": classes.made_worse(most),
    }
    for title, pairs in pairs_by_title.items():
        rows = []
        for pair in pairs:
            entries = [_pair_count(classes, variant, pair) for variant in classes.variants]
            rows.append(SheetRow(_pair_name(classes, pair), entries))
        if rows:
            yield Sheet(title, _headings(figures), rows)


def field_sheets(figures: Figures) -> Iterator[Sheet]:
    def entry(variant: str, field: str, score: FieldScore) -> SheetFigure:
        aside = f"{score.values - len(score.wrong):,} of {score.values:,}"
        if score.missing:
            aside += f", {score.missing:,} missing"
        return SheetFigure(
            text=percent(score.accuracy),
            aside=aside,
            shade=score.accuracy,
            cases=score.wrong,
            about=f"{variant} gets {field} wrong",
        )

    if rows := _rows(figures.fields, entry):
        yield _cut(Sheet("By field", _headings(figures), rows))


def grader_sheets(figures: Figures) -> Iterator[Sheet]:
    def entry(variant: str, label: str, score: GraderScore) -> SheetFigure:
        passed = score.graded - len(score.failed)
        return SheetFigure(
            text=percent(score.pass_rate),
            aside=_with_errors(f"{passed:,} of {score.graded:,}", score.errors),
            shade=score.pass_rate,
            cases=score.failed,
            about=f"{variant} fails {label}",
        )

    rows = _rows(figures.graders, entry)
    if len(rows) > 1:
        yield _cut(Sheet("By grader", list(figures.graders), rows))


def _with_errors(text: str, errors: int) -> str:
    if errors:
        return f"{text}, {counted(errors, 'error')}"
    return text


def slice_sheets(figures: Figures) -> Iterator[Sheet]:
    """Give a sheet for each column. It is folded, unless it has a worse slice or a few tags."""
    variants = list(figures.matrix.case_results)
    for column, slices in figures.slices.items():
        rows = [_slice_row(figures, column, value) for value in slices]
        has_worse = any(worse.column == column for worse in figures.worse_slices)
        has_few_tags = column == "tags" and len(rows) <= _MOST_UNFOLDED_TAGS
        kind = "sheet" if has_worse or has_few_tags else "folded"
        title = "By tag" if column == "tags" else f"By {column}"
        yield _cut(Sheet(title, variants, rows, kind=kind))


def _slice_row(figures: Figures, column: str, value: str | None) -> SheetRow:
    case_ids = figures.slices[column][value]
    name_of_blank = "untagged" if column == "tags" else "(none)"
    name = value or name_of_blank
    flags = {
        worse.variant: "most of the drop" if worse.total_fell else "got worse"
        for worse in figures.worse_slices
        if worse.column == column and worse.value == value
    }
    entries = []
    for variant, results in figures.matrix.case_results.items():
        score = SliceScore.of(results, case_ids)
        text = percent(score.pass_rate)
        if variant in flags:
            text = f"▼ {text}"
        aside = counted(score.cases, "case")
        if ends := interval(score.low, score.high):
            aside = f"{ends}, {aside}"
        entry = SheetFigure(
            text=text,
            aside=_with_errors(aside, score.errors),
            shade=score.pass_rate,
            cases=case_ids,
            about=f"{column} is {name}",
            flag=flags.get(variant, ""),
        )
        entries.append(entry)
    return SheetRow(name, entries)


def case_count(variant: str, name: str, cases: Sequence[str]) -> SheetFigure:
    return SheetFigure(f"{len(cases):,}", cases=cases, about=f"{variant}: {name}")


def failure_sheet(figures: Figures) -> Sheet:
    matrix = figures.matrix
    cases: dict[str, dict[str, list[str]]] = {name: {} for name in matrix.columns}
    for cell in matrix.cells:
        if cell.status == "pass":
            continue
        if kind := matrix.failure_class(cell):
            cases[cell.variant].setdefault(kind, []).append(cell.case.id)
    return Sheet("Failures by mode", _headings(figures), _rows(cases, case_count))


def label_sheets(figures: Figures) -> Iterator[Sheet]:
    """Count the labels that people have put on cells, the commonest first."""
    labelled = figures.matrix.labelled
    variants = list(figures.matrix.columns)

    def uses(label: str) -> int:
        return sum(len(cases) for cases in labelled[label].values())

    rows = []
    for label in sorted(labelled, key=uses, reverse=True):
        cases = labelled[label]
        entries = [case_count(variant, label, cases.get(variant, ())) for variant in variants]
        rows.append(SheetRow(label, entries))
    if rows:
        yield _cut(Sheet("Failure modes that people named", variants, rows))


def usage_sheet(figures: Figures) -> Sheet:
    def entry(variant: str, name: str, metric: Metric) -> SheetFigure:
        unit = " ms" if name.startswith(("latency", "first_token")) else ""
        return _estimated(metric, unit)

    costs = [SheetFigure(dollars(totals.cost)) for totals in figures.matrix.totals.values()]
    rows = [SheetRow("Cost of these replies", costs)]
    for row in _rows(figures.metrics, entry):
        if row.name in _USAGE_TITLES:
            rows.append(SheetRow(_USAGE_TITLES[row.name], row.figures))
    return Sheet("Cost and time", _headings(figures), rows, kind="folded")
