"""Prompt Workbench: run every prompt variant on every case, grade each cell, see what broke.

The names in `__all__` are the public API. Each is imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from workbench.api.blaming import blame
    from workbench.api.comparing import calibrate, compare
    from workbench.api.costs import estimate, monthly_cost
    from workbench.api.gating import accept_baseline, assert_gate, gate
    from workbench.api.history import History, history
    from workbench.api.linting import lint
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
    from workbench.core.errors import InputError, WorkbenchError
    from workbench.core.grade import Grade
    from workbench.core.model import Reply
    from workbench.widgets.mining import mine
    from workbench.widgets.review import Review
    from workbench.widgets.workbench import Workbench

_HOMES = {
    "api.gating": ("accept_baseline", "assert_gate", "gate"),
    "api.history": ("History", "history"),
    "api.verdict": ("Gate",),
    "api.comparing": ("calibrate", "compare"),
    "api.reviewing": ("agreement",),
    "widgets.review": ("Review",),
    "api.linting": ("lint",),
    "api.costs": ("estimate", "monthly_cost"),
    "api.logging": ("Log",),
    "api.rollout": ("rollout",),
    "core.assign": ("assign",),
    "widgets.mining": ("mine",),
    "api.blaming": ("blame",),
    "api.storage": ("Store",),
    "api.results": ("Run",),
    "api.running": ("arun", "run"),
    "api.suite": ("Suite", "example", "load"),
    "core.case": ("Case",),
    "core.errors": ("InputError", "WorkbenchError"),
    "core.grade": ("Grade",),
    "core.model": ("Reply",),
    "widgets.workbench": ("Workbench",),
}

__all__ = [
    "Case",
    "Gate",
    "Grade",
    "History",
    "InputError",
    "Log",
    "Reply",
    "Review",
    "Run",
    "Store",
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
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"workbench.{home}"), name)
    raise AttributeError(f"module 'workbench' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
