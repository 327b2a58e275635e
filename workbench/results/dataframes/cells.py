"""Results as DataFrames. pandas is imported only when one is asked for."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from math import comb
from typing import TYPE_CHECKING

from workbench.core.variant import Swept, Variant
from workbench.results.figures.figures import Figures
from workbench.results.figures.metrics import MACRO_F1
from workbench.results.matrix import Column, Matrix, changes_between
from workbench.util.stats import mean
from workbench.util.values import Json

if TYPE_CHECKING:
    from pandas import DataFrame

_RATES = {"score", "mean_score", "pass_rate", "pass_rate_low", "pass_rate_high", "macro_f1"}
_USAGE = {"input_tokens", "cached_tokens", "output_tokens", "latency_ms", "cost", "judge_cost"}
_NUMBERS = _RATES | _USAGE | {"failure_confidence", "age_seconds"}
_SIDES = ("status", "output", "reason")


def frame(rows: Iterable[Mapping[str, object]], columns: list[str] | None = None) -> DataFrame:
    """A DataFrame whose numeric columns stay numeric when every value is missing."""
    from pandas import DataFrame

    table = DataFrame(list(rows), columns=columns)
    return table.astype({name: float for name in table if name in _NUMBERS})


def cells(matrix: Matrix) -> DataFrame:
    return frame(cell.row(matrix.classes) for cell in matrix.cells)


def variant_records(figures: Figures, variants: Mapping[str, Variant]) -> dict[str, Json]:
    matrix, records = figures.matrix, {}
    for name, totals in matrix.totals.items():
        changes = {kind: len(matrix.changed(name, kind)) for kind in ("regressed", "fixed")}
        records[name] = totals._asdict() | changes
        if figures.classes:
            f1 = figures.classes.variants[name].macro_f1
            records[name][MACRO_F1] = f1 and f1.value
    axes = dict.fromkeys(axis for v in variants.values() if v.swept for axis in v.swept.axes)
    for name, variant in variants.items() if axes else ():
        swept = variant.swept or Swept(name, {})
        records[name] |= {"prompt": swept.prompt} | axes | dict(swept.axes)
    return records


def figure_records(figures: Figures) -> Json:
    """The tables that fit the run, as JSON data."""
    classes, found = figures.classes, Json(worse_slices=[s._asdict() for s in figures.worse_slices])
    if classes:
        each = classes.variants.items()
        found["by_class"] = {name: [s._asdict() for s in own.scores] for name, own in each}
    if classes.has_pairs:
        found["confusion"] = {
            name: [
                {"expected": pair[0], "predicted": classes.named(pair[1]), "count": count}
                for pair in classes.pairs
                if (count := own.count(pair))
            ]
            for name, own in classes.variants.items()
        }
    if any(figures.fields.values()):
        found["by_field"] = {
            name: {
                field: {"accuracy": s.accuracy, "missing": s.missing, "cases": len(s.cases)}
                for field, s in scores.items()
            }
            for name, scores in figures.fields.items()
        }
    return found


def summary(figures: Figures, variants: Mapping[str, Variant]) -> DataFrame:
    records = variant_records(figures, variants).items()
    return frame({"variant": name, **record} for name, record in records).set_index("variant")


def statuses(matrix: Matrix) -> DataFrame:
    from pandas import DataFrame

    squares = matrix.case_results
    rows = ({v: squares[v][case_id].status for v in squares} for case_id in matrix.cases)
    table = DataFrame(list(rows), index=list(matrix.cases))
    return table.rename_axis(index="case_id", columns="variant")


def reliability(matrix: Matrix) -> DataFrame:
    """Both by the unbiased estimator, over the cases that have at least k graded repeats."""
    rows = []
    for name, column in matrix.case_results.items():
        counts = [(square.passed + square.failed, square.passed) for square in column.values()]
        for k in range(1, max(n for n, _ in counts) + 1):
            enough = [(n, passed) for n, passed in counts if n >= k]
            every = mean(comb(passed, k) / comb(n, k) for n, passed in enough)
            some = mean(1 - comb(n - passed, k) / comb(n, k) for n, passed in enough)
            rows.append(
                {"variant": name, "k": k, "pass_all": every, "pass_any": some, "cases": len(enough)}
            )
    return frame(rows, ["variant", "k", "pass_all", "pass_any", "cases"])


def diff(matrix: Matrix, baseline: str, candidate: str) -> DataFrame:
    squares = matrix.case_results
    rows = _changes(squares[baseline], squares[candidate], ("baseline", "candidate"))
    return frame(rows, _diff_columns("baseline", "candidate"))


def run_diff(before: Matrix, after: Matrix, variants: list[str], cases: set[str]) -> DataFrame:
    rows = [
        row
        for name in variants
        for row in _changes(
            before.case_results[name], after.case_results[name], ("before", "after")
        )
        if row["case_id"] in cases
    ]
    return frame(rows, ["variant", *_diff_columns("before", "after")])


def _changes(old: Column, new: Column, sides: tuple[str, str]) -> list[Json]:
    rows = []
    for case_id, change in changes_between(old, new).items():
        row: Json = {"change": change}
        for side, column in zip(sides, (old, new), strict=True):
            cell = column[case_id].typical.row()
            row |= cell | {f"{side}_{name}": cell[name] for name in _SIDES}
        rows.append(row)
    return sorted(rows, key=lambda row: row["change"] != "regressed")


def _diff_columns(*sides: str) -> list[str]:
    return ["case_id", "change", "input", "expected", *(f"{s}_{n}" for n in _SIDES for s in sides)]
