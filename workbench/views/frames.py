"""Results as DataFrames. pandas is imported only when one is asked for."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from workbench.analysis.results import Results

if TYPE_CHECKING:
    from pandas import DataFrame

_NUMBERS = (
    *("score", "mean_score", "pass_rate", "pass_rate_low", "pass_rate_high", "cost", "latency_ms"),
    *("input_tokens", "cached_tokens", "output_tokens"),
)
_SIDES = ("status", "output", "reason")


def frame(rows: Iterable[Mapping[str, Any]], columns: list[str] | None = None) -> DataFrame:
    """A DataFrame whose numeric columns stay numeric when every value is missing."""
    from pandas import DataFrame

    table = DataFrame(list(rows), columns=columns)
    return table.astype({name: float for name in _NUMBERS if name in table})


def cells(results: Results) -> DataFrame:
    return frame(cell.row() for cell in results.cells)


def variant_records(results: Results) -> dict[str, dict[str, Any]]:
    return {
        name: totals._asdict()
        | {kind: len(results.changed(name, kind)) for kind in ("regressed", "fixed")}
        for name, totals in results.matrix.totals.items()
    }


def summary(results: Results) -> DataFrame:
    records = variant_records(results).items()
    return frame({"variant": name, **record} for name, record in records).set_index("variant")


def matrix(results: Results) -> DataFrame:
    from pandas import DataFrame

    squares = results.matrix.squares
    rows = ({v: squares[v][case_id].status for v in squares} for case_id in results.matrix.cases)
    table = DataFrame(list(rows), index=list(results.matrix.cases))
    return table.rename_axis(index="case_id", columns="variant")


def diff(results: Results, baseline: str, candidate: str) -> DataFrame:
    rows = []
    for case_id, change in results.matrix.changes(baseline, candidate).items():
        row: dict[str, Any] = {"change": change}
        for side, variant in (("baseline", baseline), ("candidate", candidate)):
            cell = results.matrix.squares[variant][case_id].typical.row()
            row |= cell | {f"{side}_{name}": cell[name] for name in _SIDES}
        rows.append(row)
    sides = [f"{side}_{name}" for name in _SIDES for side in ("baseline", "candidate")]
    rows.sort(key=lambda row: row["change"] != "regressed")
    return frame(rows, ["case_id", "change", "input", "expected", *sides])
