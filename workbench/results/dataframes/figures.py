"""The figures as DataFrames, with plain columns. Only those with rows of cases have an index."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from workbench.core.cell import labels_of
from workbench.core.errors import InputError, suggest
from workbench.results.dataframes.case_index import with_case_index
from workbench.results.dataframes.cells import confusion_records
from workbench.results.figures.classes import CLASSIFIER_TYPES, Classes, ClassScore
from workbench.results.figures.figures import Figures
from workbench.results.figures.metrics import Metric
from workbench.results.figures.slices import SliceScore, slices_by
from workbench.results.matrix import Matrix
from workbench.suite.graders import all_graders
from workbench.suite.suite import Suite
from workbench.util.gc_pause import gc_paused
from workbench.util.values import fold

if TYPE_CHECKING:
    from pandas import DataFrame

_FIGURES = {"score", "mean", "low", "high", "pass_rate", "mean_score", "accuracy"}
_GRADE_COLUMNS = [
    "variant",
    "case_id",
    "repeat",
    "grader",
    "status",
    "score",
    "reason",
    "details",
    "metrics",
    "weight",
]


@gc_paused()
def _frame(rows: Iterable[Sequence[object]], columns: list[str]) -> DataFrame:
    """Make a DataFrame whose figures stay numeric when every value is missing."""
    from pandas import DataFrame

    table = DataFrame(list(rows), columns=columns)
    return table.astype({name: float for name in columns if name in _FIGURES})


def grades(matrix: Matrix) -> DataFrame:
    """Give a row for each cell and grader. A failed call is an error with each of its graders."""
    return with_case_index(_frame(_grade_rows(matrix), _GRADE_COLUMNS), matrix.cases)


def _grade_rows(matrix: Matrix) -> Iterable[Sequence[object]]:
    # A failed call has no grader results, so it takes the labels of another cell: one of its case
    # or, failing that, of any case.
    labels_by_case = {}
    if any(totals.errors for totals in matrix.totals.values()):
        labels_by_case = {
            cell.case.id: labels_of(cell.grader_results)
            for cell in matrix.cells
            if cell.grader_results
        }
    any_labels = next(iter(labels_by_case.values()), [""])

    for cell in matrix.cells:
        where = (cell.variant, cell.case.id, cell.repeat)
        for label, result in zip(labels_of(cell.grader_results), cell.grader_results, strict=True):
            yield (
                *where,
                label,
                result.status,
                result.score,
                result.reason,
                result.details,
                result.metrics,
                result.weight,
            )
        if cell.status == "error" and not cell.grader_results:
            for label in labels_by_case.get(cell.case.id, any_labels):
                yield *where, label, "error", None, cell.reason, None, None, None


@gc_paused()
def cases(matrix: Matrix) -> DataFrame:
    from pandas import DataFrame

    rows = []
    for case in matrix.cases.values():
        attributes = {
            "case_id": case.id,
            "split": case.split,
            "priority": case.priority,
            "tags": [*case.tags],
        }
        # The attributes are the first columns, and win over a field of the same name.
        rows.append({**attributes, **case.fields, **attributes})
    return with_case_index(DataFrame(rows), matrix.cases)


def metrics(figures: Figures) -> DataFrame:
    rows = []
    for variant, by_name in figures.metrics.items():
        rows += [(variant, name, *metric) for name, metric in by_name.items()]
    return _frame(rows, ["variant", "metric", *Metric._fields])


def classes_of(figures: Figures, suite: Suite, grader: str | None) -> Classes:
    """Give the classes by one grader, or by the first that classifies.

    Raises InputError unless the run has such a grader's results, or could have had.
    """
    classes = figures.classes if grader is None else Classes(figures.matrix, grader)
    if classes:
        return classes
    known = [other.label for other in all_graders(suite) if fold(other.type) in CLASSIFIER_TYPES]
    if not known:
        raise InputError(
            "there are no classes without a `label`, `choice` or `set` grader. Add {type: label} "
            'to `graders`, or use run.regrade(["label"]), which makes no calls.'
        )
    if grader is not None and grader not in known:
        raise InputError(
            f"there is no label, choice or set grader {grader!r}. {suggest(grader, known)}"
        )
    return classes


def single_label_classes(figures: Figures, suite: Suite, grader: str | None) -> Classes:
    """Give the classes of a grader that takes one label from each answer."""
    classes = classes_of(figures, suite, grader)
    if classes and not classes.has_pairs:
        raise InputError(
            "a confusion matrix needs one label in each answer, and a `set` grader reads several. "
            "Use run.by_class() for the precision and recall of each label."
        )
    return classes


def by_class(matrix: Matrix, classes: Classes) -> DataFrame:
    rows = []
    for variant, by_label in classes.variants.items():
        errors = matrix.totals[variant].errors
        rows += [(variant, *score, errors) for score in by_label.scores]
    return _frame(rows, ["variant", *ClassScore._fields, "errors"])


def confusion(matrix: Matrix, classes: Classes) -> DataFrame:
    rows = []
    for variant in classes.variants:
        errors = matrix.totals[variant].errors
        for pair in confusion_records(classes, variant):
            rows.append((variant, pair["expected"], pair["predicted"], pair["count"], errors))
    return _frame(rows, ["variant", "expected", "predicted", "count", "errors"])


def by_field(figures: Figures, suite: Suite) -> DataFrame:
    has_results = any(figures.fields.values())
    if not has_results and not any(fold(grader.type) == "fields" for grader in all_graders(suite)):
        raise InputError(
            "there are no fields without a `fields` grader. Add {type: fields} to `graders`, "
            'or use run.regrade(["fields"]), which makes no calls.'
        )
    rows = []
    for variant, scores in figures.fields.items():
        errors = figures.matrix.totals[variant].errors
        for field, score in scores.items():
            rows.append((variant, field, score.accuracy, score.missing, len(score.cases), errors))
    return _frame(rows, ["variant", "field", "accuracy", "missing", "cases", "errors"])


def by_grader(figures: Figures) -> DataFrame:
    rows = []
    for variant, scores in figures.graders.items():
        for label, score in scores.items():
            rows.append(
                (variant, label, score.pass_rate, score.mean_score, len(score.cases), score.errors)
            )
    return _frame(rows, ["variant", "grader", "pass_rate", "mean_score", "cases", "errors"])


@gc_paused()
def by_column(figures: Figures, column: str) -> DataFrame:
    """Give a row for each variant and each value that the cases have in a column."""
    matrix = figures.matrix
    slices = slices_by(matrix.cases.values(), column)
    worse = {
        (item.variant, item.value)
        for item in figures.worse_slices
        if fold(item.column) == fold(column)
    }
    rows = []
    for variant, results in matrix.case_results.items():
        for value, case_ids in slices.items():
            score = SliceScore.of(results, case_ids)
            rows.append((variant, value, *score, (variant, value) in worse))
    taken = {"variant", "worse", *SliceScore._fields, *_FIGURES}
    heading = f"case_{column}" if column in taken else column
    return _frame(rows, ["variant", heading, *SliceScore._fields, "worse"])
