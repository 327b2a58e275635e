"""Advice on a staged rollout."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from workbench.core.errors import Place
from workbench.core.gc_pause import gc_paused
from workbench.features.production.advice import Advice, RolloutRules, advise
from workbench.features.production.log import Log
from workbench.files.log import LogReader


def rollout(
    log: Log | str | Path,
    *,
    baseline: str | None = None,
    candidate: str | None = None,
    share: float | None = None,
    since: date | str | None = None,
    min_gain: float | None = None,
    max_cost_increase: float | None = None,
    min_days: int | None = None,
    min_users: int | None = None,
    lower_is_better: Sequence[str] | None = None,
) -> Advice:
    """Advance, hold or roll back, from a log whose calls have a `user` and a `variant`.

    By default, advancing takes a judge score up by 0.5, a cost up by at most half, no business
    metric worse, 7 days, and 100 users a side.
    """
    keys = {name: value for name, value in locals().items() if name != "log" and value is not None}
    reader = LogReader(log.path if isinstance(log, Log) else Path(log))
    with gc_paused():
        advice = advise(reader, RolloutRules.parse(keys, Place()))
    return replace(advice, warnings=advice.warnings + reader.warnings)
