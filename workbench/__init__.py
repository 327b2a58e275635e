"""Prompt Workbench: run every prompt variant on every case, grade each answer, see what broke.

A suite holds your cases, the variants to test and the graders. `workbench init my-suite` in a
terminal writes a small suite to start from. Then:

    import workbench as wb

    run = wb.run("my-suite")   # in a notebook, `run` shows as a heatmap
    run.summary                # a DataFrame with each variant's pass rate
    wb.gate("my-suite")        # may the last variant ship?
    wb.blame("my-suite")       # which edit broke a case?
    wb.Workbench("my-suite")   # the live screen, in JupyterLab

`wb.Suite(...)` builds a suite in Python. Each name has its own help, such as `help(wb.run)`.
The names in `__all__` are the public API.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from workbench.core.case import Case
    from workbench.core.errors import IncompleteError, InputError, StoreError, WorkbenchError
    from workbench.core.grade import Grade
    from workbench.core.reply import Reply
    from workbench.engine.estimate import Estimate
    from workbench.features.analyze.analysis import Analysis
    from workbench.features.analyze.analyzing import analyze
    from workbench.features.blame.blaming import blame
    from workbench.features.blame.result import Blame
    from workbench.features.costs.estimating import estimate, monthly_cost
    from workbench.features.coverage.covering import coverage
    from workbench.features.coverage.result import Coverage
    from workbench.features.export.exporting import export
    from workbench.features.export.result import Exported
    from workbench.features.gate.gating import accept_baseline, assert_gate, gate
    from workbench.features.gate.verdict import Gate
    from workbench.features.grow.growing import grow
    from workbench.features.history.history import History, history
    from workbench.features.improve.improvement import Improvement
    from workbench.features.improve.improving import improve
    from workbench.features.lint.linting import Findings, lint
    from workbench.features.pairwise.comparing import calibrate, compare
    from workbench.features.pairwise.tallies import Calibration, Comparison
    from workbench.features.production.log import Log
    from workbench.features.production.mining import Mined, mine
    from workbench.features.production.rollout import Advice, rollout
    from workbench.features.race.outcome import Race
    from workbench.features.race.racing import race
    from workbench.features.review.agreement import Agreement
    from workbench.features.review.reviewing import Review, agreement
    from workbench.features.upkeep.storage import Store
    from workbench.results.evaluate import arun, load_run, run
    from workbench.results.run import Run
    from workbench.runtime import assign
    from workbench.suite.examples import example
    from workbench.suite.suite import Suite, load
    from workbench.traces.table import read_traces
    from workbench.ui.workbench import Workbench

_HOMES = {
    "core.case": ("Case",),
    "core.errors": ("IncompleteError", "InputError", "StoreError", "WorkbenchError"),
    "core.grade": ("Grade",),
    "core.reply": ("Reply",),
    "engine.estimate": ("Estimate",),
    "features.analyze.analysis": ("Analysis",),
    "features.analyze.analyzing": ("analyze",),
    "features.blame.blaming": ("blame",),
    "features.blame.result": ("Blame",),
    "features.costs.estimating": ("estimate", "monthly_cost"),
    "features.coverage.covering": ("coverage",),
    "features.coverage.result": ("Coverage",),
    "features.export.exporting": ("export",),
    "features.export.result": ("Exported",),
    "features.gate.gating": ("accept_baseline", "assert_gate", "gate"),
    "features.gate.verdict": ("Gate",),
    "features.grow.growing": ("grow",),
    "features.history.history": ("History", "history"),
    "features.improve.improvement": ("Improvement",),
    "features.improve.improving": ("improve",),
    "features.lint.linting": ("Findings", "lint"),
    "features.pairwise.comparing": ("calibrate", "compare"),
    "features.pairwise.tallies": ("Calibration", "Comparison"),
    "features.production.log": ("Log",),
    "features.production.mining": ("Mined", "mine"),
    "features.production.rollout": ("Advice", "rollout"),
    "features.race.outcome": ("Race",),
    "features.race.racing": ("race",),
    "features.review.agreement": ("Agreement",),
    "features.review.reviewing": ("Review", "agreement"),
    "features.upkeep.storage": ("Store",),
    "results.run": ("Run",),
    "results.evaluate": ("arun", "load_run", "run"),
    "runtime": ("assign",),
    "suite.examples": ("example",),
    "suite.suite": ("Suite", "load"),
    "traces.table": ("read_traces",),
    "ui.workbench": ("Workbench",),
}

__all__ = [
    "Advice",
    "Agreement",
    "Analysis",
    "Blame",
    "Calibration",
    "Case",
    "Comparison",
    "Coverage",
    "Estimate",
    "Exported",
    "Findings",
    "Gate",
    "Grade",
    "History",
    "Improvement",
    "IncompleteError",
    "InputError",
    "Log",
    "Mined",
    "Race",
    "Reply",
    "Review",
    "Run",
    "Store",
    "StoreError",
    "Suite",
    "Workbench",
    "WorkbenchError",
    "accept_baseline",
    "agreement",
    "analyze",
    "arun",
    "assert_gate",
    "assign",
    "blame",
    "calibrate",
    "compare",
    "coverage",
    "estimate",
    "example",
    "export",
    "gate",
    "grow",
    "history",
    "improve",
    "lint",
    "load",
    "load_run",
    "mine",
    "monthly_cost",
    "race",
    "read_traces",
    "rollout",
    "run",
]


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("workbench.package").version()
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"workbench.{home}"), name)
    raise AttributeError(f"module 'workbench' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
