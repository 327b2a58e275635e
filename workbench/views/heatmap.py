"""A run as static HTML, which needs no kernel and no script."""

from __future__ import annotations

from workbench.analysis.results import Results
from workbench.views.html import render

MOST_SQUARES = 20_000
MOST_EXPLAINED = 50  # regressions shown with both outputs


def heatmap_html(results: Results, most_squares: int = MOST_SQUARES) -> str:
    regressions = [
        (variant, case_id)
        for variant in sorted(results.changes, key=lambda name: name != results.matrix.winner)
        for case_id in results.changed(variant, "regressed")
    ]
    return render(
        "heatmap.html",
        results=results,
        rows=shown_rows(results, most_squares),
        regressions=regressions[:MOST_EXPLAINED],
        regressed=len(regressions),
    )


def shown_rows(results: Results, most_squares: int) -> list[str]:
    """The ids of the cases to draw: every one that regressed, then as many more as fit."""
    regressed = {case_id for v in results.changes for case_id in results.changed(v, "regressed")}
    ordered = sorted(results.matrix.cases, key=lambda case_id: case_id not in regressed)
    return ordered[: max(len(regressed), most_squares // len(results.changes))]
