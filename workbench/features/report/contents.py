"""What a report holds: every variant's results, and the gate's verdict where there can be one."""

from collections.abc import Mapping
from functools import partial

from workbench.core.options import given
from workbench.engine import report_scope
from workbench.engine.settings import Settings, Sitting
from workbench.engine.waiting import wait_for
from workbench.features.gate.gating import check
from workbench.features.gate.plan import Plan, make_plan
from workbench.features.gate.question import is_graded
from workbench.features.history.history import History
from workbench.results.run import Run
from workbench.results.running import evaluate
from workbench.suite.own_files import accepted_file
from workbench.suite.suite import Suite


def report_plan(suite: Suite, gate_options: Mapping[str, object], required: bool) -> Plan | None:
    """The gate's plan, or None for a suite that has nothing to grade and was not asked to gate."""
    is_asked = bool(required or given(gate_options) or suite.gate.metrics)
    if not (is_asked or accepted_file(suite).exists() or is_graded(suite.select())):
        return None
    return make_plan(suite, gate_options, watch_drift=True, must_decide=required)


def run_for_report(suite: Suite, settings: Settings) -> Run:
    scope = report_scope.current
    plan = report_plan(suite, scope.gate_options if scope else {}, required=False)
    sitting = None if scope else Sitting.new()._replace(is_report=True)
    if plan is None:
        return wait_for(partial(evaluate, suite.select(split="dev")), settings, sitting)
    return wait_for(partial(check, plan), settings, sitting).run


def hand_over_news(past: History) -> None:
    """Here its run is in memory, where the command would have to read it from the store."""
    report_scope.hand_over("news", lambda: {str(past.latest_id): [past.alerts, past.changes]})
