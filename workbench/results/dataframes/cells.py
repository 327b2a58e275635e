"""A run's cells, totals and changes as DataFrames, and its totals and figures as JSON data."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from math import comb
from typing import TYPE_CHECKING

from workbench.core.variant import Swept, Variant
from workbench.results.dataframes.case_index import with_case_index
from workbench.results.figures.classes import Classes
from workbench.results.figures.fields import FieldScore
from workbench.results.figures.figures import Figures
from workbench.results.figures.metrics import MACRO_F1
from workbench.results.matrix import Column, Matrix, changes_between
from workbench.util.stats import mean
from workbench.util.values import Json

if TYPE_CHECKING:
    from pandas import DataFrame

_RATES = {"score", "mean_score", "pass_rate", "pass_rate_low", "pass_rate_high", "macro_f1"}
_USAGE = {"input_tokens", "cached_tokens", "output_tokens", "latency_ms", "cost", "judge_cost"}
_NUMBERS = _RATES | _USAGE | {"failure_confidence", "age_seconds", "first_token_ms"}
_COMPARED = ("status", "output", "reason")  # the columns that a diff has for both of its sides


def frame(rows: Iterable[Mapping[str, object]], columns: list[str] | None = None) -> DataFrame:
    """Make a DataFrame whose numeric columns stay numeric when every value is missing."""
    from pandas import DataFrame

    table = DataFrame(list(rows), columns=columns)
    return table.astype({name: float for name in table if name in _NUMBERS})


def cells(matrix: Matrix) -> DataFrame:
    table = frame(cell.row(matrix.classes) for cell in matrix.cells)
    return with_case_index(table, matrix.cases)


def variant_records(figures: Figures, variants: Mapping[str, Variant]) -> dict[str, Json]:
    """Give each variant's totals and changes and, in a sweep, its prompt and axes."""
    matrix = figures.matrix
    records = {}
    for name, totals in matrix.totals.items():
        records[name] = totals._asdict() | matrix.change_counts(name)._asdict()
        if figures.classes:
            f1 = figures.classes.variants[name].macro_f1
            records[name][MACRO_F1] = f1.value if f1 else None

    blank_axes: Json = {}
    for variant in variants.values():
        if variant.swept:
            blank_axes |= dict.fromkeys(variant.swept.axes)
    if blank_axes:
        for name, variant in variants.items():
            swept = variant.swept or Swept(name, {})
            records[name] |= {"prompt": swept.prompt, **blank_axes, **swept.axes}
    return records


def figure_records(figures: Figures) -> Json:
    """Give the tables that fit the run, as JSON data."""
    classes = figures.classes
    tables: Json = {"worse_slices": [worse._asdict() for worse in figures.worse_slices]}
    if classes:
        tables["by_class"] = {
            name: [score._asdict() for score in confusion.scores]
            for name, confusion in classes.variants.items()
        }
    if classes.has_pairs:
        tables["confusion"] = {name: confusion_records(classes, name) for name in classes.variants}
    if any(figures.fields.values()):
        tables["by_field"] = {
            name: _field_records(scores) for name, scores in figures.fields.items()
        }
    return tables


def confusion_records(classes: Classes, variant: str) -> list[Json]:
    """Give a record for each pair of an expected and a predicted label that a variant has."""
    records = []
    for expected, predicted in classes.pairs:
        if count := classes.variants[variant].count((expected, predicted)):
            records.append(
                {"expected": expected, "predicted": classes.named(predicted), "count": count}
            )
    return records


def _field_records(scores: Mapping[str, FieldScore]) -> Json:
    return {
        field: {"accuracy": score.accuracy, "missing": score.missing, "cases": len(score.cases)}
        for field, score in scores.items()
    }


def summary(figures: Figures, variants: Mapping[str, Variant]) -> DataFrame:
    records = variant_records(figures, variants).items()
    return frame({"variant": name, **record} for name, record in records).set_index("variant")


def statuses(matrix: Matrix) -> DataFrame:
    from pandas import DataFrame

    rows = []
    for case_id in matrix.cases:
        rows.append({name: column[case_id].status for name, column in matrix.case_results.items()})
    table = DataFrame(rows, index=list(matrix.cases))
    return table.rename_axis(index="case_id", columns="variant")


def reliability(matrix: Matrix) -> DataFrame:
    """Estimate the chance that k tries of a case all pass (pass^k), and that any does (pass@k).

    Both use the unbiased estimator, over the cases that have at least k graded repeats: the share
    of the ways to draw k of those repeats.
    """
    rows = []
    for name, column in matrix.case_results.items():
        counts = [(result.passed + result.failed, result.passed) for result in column.values()]
        most_graded = max(graded for graded, _ in counts)
        for k in range(1, most_graded + 1):
            enough = [(graded, passed) for graded, passed in counts if graded >= k]
            pass_all = mean(comb(passed, k) / comb(graded, k) for graded, passed in enough)
            pass_any = mean(
                1 - comb(graded - passed, k) / comb(graded, k) for graded, passed in enough
            )
            rows.append(
                {
                    "variant": name,
                    "k": k,
                    "pass_all": pass_all,
                    "pass_any": pass_any,
                    "cases": len(enough),
                }
            )
    return frame(rows, ["variant", "k", "pass_all", "pass_any", "cases"])


def diff(matrix: Matrix, baseline: str, candidate: str) -> DataFrame:
    """Give a row for each case that changed between two variants of one run."""
    sides = ("baseline", "candidate")
    rows = _changes(matrix.case_results[baseline], matrix.case_results[candidate], sides)
    return with_case_index(frame(rows, _diff_columns(sides)), matrix.cases)


def run_diff(before: Matrix, after: Matrix, variants: list[str], cases: set[str]) -> DataFrame:
    """Give a row for each of these variants and cases that changed between two runs."""
    sides = ("before", "after")
    rows = []
    for name in variants:
        changes = _changes(before.case_results[name], after.case_results[name], sides)
        rows += [row for row in changes if row["case_id"] in cases]
    return frame(rows, ["variant", *_diff_columns(sides)])


def _changes(old: Column, new: Column, sides: tuple[str, str]) -> list[Json]:
    """Give a row for each changed case, regressions first. `sides` names the old and the new."""
    rows = []
    for case_id, change in changes_between(old, new).items():
        row: Json = {"change": change}
        for side, column in zip(sides, (old, new), strict=True):
            cell = column[case_id].typical.row()
            row |= cell | {f"{side}_{name}": cell[name] for name in _COMPARED}
        rows.append(row)
    return sorted(rows, key=lambda row: row["change"] != "regressed")


def _diff_columns(sides: tuple[str, str]) -> list[str]:
    columns = ["case_id", "change", "input", "expected"]
    for name in _COMPARED:
        columns += [f"{side}_{name}" for side in sides]
    return columns
