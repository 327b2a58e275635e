"""What a report holds: every variant's results, and the gate's verdict where there can be one."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

from workbench.analysis.question import Question
from workbench.api.calling import given, wait_for
from workbench.api.gating import ask, check
from workbench.api.handover import from_command
from workbench.api.results import Run
from workbench.api.running import evaluate
from workbench.api.suite import Suite
from workbench.core.errors import InputError
from workbench.engine.settings import Settings
from workbench.files.accepted import accepted_file


def report_question(
    suite: Suite, rules: Mapping[str, Any], required: bool = False
) -> Question | None:
    """The gate's question, or None for a suite that has nothing to gate and was not asked to."""
    try:
        return ask(suite.select(), rules, watch_drift=True)
    except InputError:
        if required or given(rules) or accepted_file(suite).exists():
            raise
        return None


def run_for_report(suite: Suite, settings: Settings) -> Run:
    question = report_question(suite, from_command("rules"))
    if question is None:
        return wait_for(partial(evaluate, suite.select(split="dev")), settings)
    return wait_for(partial(check, suite.select(), question), settings).run
