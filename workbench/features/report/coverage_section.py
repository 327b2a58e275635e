"""The report's section on the coverage that is stored for its variants."""

from workbench.features.gate.untested_edits import coverage_of
from workbench.results.run import Run
from workbench.results.views.html import render
from workbench.store import Database
from workbench.suite.suite import Suite

# The glyph and the tint of each status.
_MARKS = {
    "guards": ("✓", "pass"),
    "hurts": ("✗", "fail"),
    "untested": ("○", "error"),
    "could not tell": ("?", "neutral"),
}
_CASES_SHOWN = 3  # of a line, before the rest are folded
_MOST_CASES = 50  # that are linked


def coverage_section(run: Run, suite: Suite, database: Database) -> str:
    """Give the section's HTML, or an empty text if none is stored. `suite` is the whole one."""
    records = {}
    for name, variant in run.suite.variants.items():
        cells = run._matrix.columns.get(name, ())
        if record := coverage_of(variant, suite, database, cells=cells):
            records[name] = record
    if not records:
        return ""
    return render(
        "features/report/coverage_section.html",
        records=records,
        cases={case.id: case for case in suite.cases},
        marks=_MARKS,
        shown=_CASES_SHOWN,
        most=_MOST_CASES,
    )
