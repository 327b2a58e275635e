"""What a report holds: every variant's results, and the gate's verdict where there can be one."""

from collections.abc import Mapping
from functools import partial

from workbench.core.errors import InputError
from workbench.core.options import given
from workbench.engine import report_scope
from workbench.engine.settings import Settings, Sitting
from workbench.engine.waiting import wait_for
from workbench.features.gate.accepted import accepted_file
from workbench.features.gate.gating import check
from workbench.features.gate.question import Question, ask
from workbench.features.history.history import History
from workbench.results.run import Run
from workbench.results.running import evaluate
from workbench.suite.suite import Suite


def report_question(
    suite: Suite, gate_options: Mapping[str, object], required: bool = False
) -> Question | None:
    """The gate's question, or None for a suite that has nothing to gate and was not asked to."""
    try:
        return ask(suite.select(), gate_options, watch_drift=True)
    except InputError:
        if required or given(gate_options) or suite.gate.metrics or accepted_file(suite).exists():
            raise
        return None


def run_for_report(suite: Suite, settings: Settings) -> Run:
    question = report_question(
        suite, report_scope.current.gate_options if report_scope.current else {}
    )
    sitting = None if report_scope.current else Sitting.new()._replace(is_report=True)
    if question is None:
        return wait_for(partial(evaluate, suite.select(split="dev")), settings, sitting)
    return wait_for(partial(check, suite.select(), question), settings, sitting).run


def hand_over_news(past: History) -> None:
    """Here its run is in memory, where the command would have to read it from the store."""
    report_scope.hand_over("news", lambda: {str(past.latest_id): [past.alerts, past.changes]})
