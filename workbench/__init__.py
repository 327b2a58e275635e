"""Prompt Workbench: run every prompt variant on every case, grade each cell, see what broke.

The names in `__all__` are the public API. Each is imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from workbench.analysis.agreement import Agreement
    from workbench.analysis.pairwise import Calibration, Comparison
    from workbench.analysis.rollout import Advice
    from workbench.api.blaming import Blame, blame
    from workbench.api.comparing import calibrate, compare
    from workbench.api.costs import estimate, monthly_cost
    from workbench.api.gating import accept_baseline, assert_gate, gate
    from workbench.api.history import History, history
    from workbench.api.linting import Findings, lint
    from workbench.api.logging import Log
    from workbench.api.results import Run
    from workbench.api.reviewing import agreement
    from workbench.api.rollout import rollout
    from workbench.api.running import arun, run
    from workbench.api.storage import Store
    from workbench.api.suite import Suite, example, load
    from workbench.api.verdict import Gate
    from workbench.core.assign import assign
    from workbench.core.case import Case
    from workbench.core.errors import IncompleteError, InputError, StoreError, WorkbenchError
    from workbench.core.grade import Grade
    from workbench.core.model import Reply
    from workbench.engine.estimate import Estimate
    from workbench.widgets.mining import Mined, mine
    from workbench.widgets.review import Review
    from workbench.widgets.workbench import Workbench

_HOMES = {
    "analysis.agreement": ("Agreement",),
    "analysis.pairwise": ("Calibration", "Comparison"),
    "analysis.rollout": ("Advice",),
    "api.blaming": ("Blame", "blame"),
    "api.comparing": ("calibrate", "compare"),
    "api.costs": ("estimate", "monthly_cost"),
    "api.gating": ("accept_baseline", "assert_gate", "gate"),
    "api.history": ("History", "history"),
    "api.linting": ("Findings", "lint"),
    "api.logging": ("Log",),
    "api.results": ("Run",),
    "api.reviewing": ("agreement",),
    "api.rollout": ("rollout",),
    "api.running": ("arun", "run"),
    "api.storage": ("Store",),
    "api.suite": ("Suite", "example", "load"),
    "api.verdict": ("Gate",),
    "core.assign": ("assign",),
    "core.case": ("Case",),
    "core.errors": ("IncompleteError", "InputError", "StoreError", "WorkbenchError"),
    "core.grade": ("Grade",),
    "core.model": ("Reply",),
    "engine.estimate": ("Estimate",),
    "widgets.mining": ("Mined", "mine"),
    "widgets.review": ("Review",),
    "widgets.workbench": ("Workbench",),
}

__all__ = [
    "Advice",
    "Agreement",
    "Blame",
    "Calibration",
    "Case",
    "Comparison",
    "Estimate",
    "Findings",
    "Gate",
    "Grade",
    "History",
    "IncompleteError",
    "InputError",
    "Log",
    "Mined",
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
    "arun",
    "assert_gate",
    "assign",
    "blame",
    "calibrate",
    "compare",
    "estimate",
    "example",
    "gate",
    "history",
    "lint",
    "load",
    "mine",
    "monthly_cost",
    "rollout",
    "run",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("workbench.core.package").version()
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"workbench.{home}"), name)
    raise AttributeError(f"module 'workbench' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
