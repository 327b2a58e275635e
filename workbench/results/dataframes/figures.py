"""The figures as DataFrames, with plain columns and no index."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from workbench.core.cell import labels_of
from workbench.core.errors import InputError, suggest
from workbench.results.figures.classes import CLASSIFYING, Classes, ClassScore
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


@gc_paused()
def _frame(rows: Iterable[Sequence[object]], *columns: str) -> DataFrame:
    from pandas import DataFrame

    table = DataFrame(list(rows), columns=columns)
    return table.astype({name: float for name in columns if name in _FIGURES})


def grades(matrix: Matrix) -> DataFrame:
    """A cell whose call failed has an error with each of its variant's graders."""

    def rows() -> Iterable[Sequence[object]]:
        for cell in matrix.cells:
            own = cell.variant, cell.case.id, cell.repeat
            for label, m in zip(labels_of(cell.grader_results), cell.grader_results, strict=True):
                yield *own, label, m.status, m.score, m.reason, m.details, m.metrics, m.weight
            if cell.status == "error" and not cell.grader_results:
                for label in usual.get(cell.case.id) or next(iter(usual.values()), [""]):
                    yield *own, label, "error", None, cell.reason, None, None, None

    has_errors = any(totals.errors for totals in matrix.totals.values())
    usual = {
        c.case.id: labels_of(c.grader_results)
        for c in matrix.cells
        if has_errors and c.grader_results
    }
    about = "status", "score", "reason", "details", "metrics", "weight"
    return _frame(rows(), "variant", "case_id", "repeat", "grader", *about)


@gc_paused()
def cases(matrix: Matrix) -> DataFrame:
    from pandas import DataFrame

    rows = []
    for case in matrix.cases.values():
        own = {
            "case_id": case.id,
            "split": case.split,
            "priority": case.priority,
            "tags": [*case.tags],
        }
        rows.append({**own, **case.fields, **own})
    return DataFrame(rows)


def metrics(figures: Figures) -> DataFrame:
    rows = ((v, name, *m) for v, own in figures.metrics.items() for name, m in own.items())
    return _frame(rows, "variant", "metric", *Metric._fields)


def classes_of(figures: Figures, suite: Suite, grader: str | None) -> Classes:
    """Raises InputError unless the run has a classifier's grades, or could have had."""
    found = figures.classes if grader is None else Classes(figures.matrix, grader)
    known = [g.label for g in all_graders(suite) if fold(g.type) in CLASSIFYING]
    if found or (known and grader in (None, *known)):
        return found
    if known:
        raise InputError(
            f"there is no label, choice or set grader {grader!r}. {suggest(grader, known)}"
        )
    raise InputError(
        "there are no classes without a `label`, `choice` or `set` grader. Add {type: label} to "
        '`graders`, or use run.regrade(["label"]), which makes no calls.'
    )


def pairs_of(figures: Figures, suite: Suite, grader: str | None) -> Classes:
    """The classes of a grader that takes one label from each answer."""
    found = classes_of(figures, suite, grader)
    if found and not found.has_pairs:
        raise InputError(
            "an answer to a `set` has several labels, so none is confused with one other. "
            "See run.by_class() for the figures of each label."
        )
    return found


def by_class(matrix: Matrix, classes: Classes) -> DataFrame:
    rows = (
        (name, *score, matrix.totals[name].errors)
        for name, confusion in classes.variants.items()
        for score in confusion.scores
    )
    return _frame(rows, "variant", *ClassScore._fields, "errors")


def confusion(matrix: Matrix, classes: Classes) -> DataFrame:
    rows = (
        (name, pair[0], classes.named(pair[1]), count, matrix.totals[name].errors)
        for name, own in classes.variants.items()
        for pair in classes.pairs
        if (count := own.count(pair))
    )
    return _frame(rows, "variant", "expected", "predicted", "count", "errors")


def by_field(figures: Figures, suite: Suite) -> DataFrame:
    if not (
        any(figures.fields.values()) or any(fold(g.type) == "fields" for g in all_graders(suite))
    ):
        raise InputError(
            "there are no fields without a `fields` grader. Add {type: fields} to `graders`, "
            'or use run.regrade(["fields"]), which makes no calls.'
        )
    rows = (
        (name, field, s.accuracy, s.missing, len(s.cases), figures.matrix.totals[name].errors)
        for name, scores in figures.fields.items()
        for field, s in scores.items()
    )
    return _frame(rows, "variant", "field", "accuracy", "missing", "cases", "errors")


def by_grader(figures: Figures) -> DataFrame:
    rows = (
        (name, label, s.pass_rate, s.mean_score, len(s.cases), s.errors)
        for name, scores in figures.graders.items()
        for label, s in scores.items()
    )
    return _frame(rows, "variant", "grader", "pass_rate", "mean_score", "cases", "errors")


@gc_paused()
def by_column(figures: Figures, column: str) -> DataFrame:
    matrix = figures.matrix
    slices = slices_by(matrix.cases.values(), column)
    worse = {(s.variant, s.value) for s in figures.worse_slices if fold(s.column) == fold(column)}
    rows = (
        (name, value, *SliceScore.of(squares, case_ids), (name, value) in worse)
        for name, squares in matrix.case_results.items()
        for value, case_ids in slices.items()
    )
    own = ["variant", *SliceScore._fields, "worse"]
    return _frame(
        rows, own[0], f"case_{column}" if column in (*own, *_FIGURES) else column, *own[1:]
    )
