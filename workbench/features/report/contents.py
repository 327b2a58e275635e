"""What a report holds: every variant's results, and the gate's verdict where there can be one."""

from collections.abc import Mapping

from workbench.core.options import given
from workbench.engine.job import Job
from workbench.engine.run_scope import RunScope
from workbench.engine.settings import Settings
from workbench.engine.waiting import wait_for
from workbench.features.gate.gating import check
from workbench.features.gate.plan import Plan, make_plan
from workbench.features.gate.planned_comparison import is_graded
from workbench.features.history.history import History, latest_id, news_of, run_records
from workbench.features.report.coverage_section import coverage_section
from workbench.results.evaluate import evaluate
from workbench.results.run import Run
from workbench.suite.own_files import accepted_baseline_file
from workbench.suite.suite import Suite


def report_plan(suite: Suite, gate_options: Mapping[str, object], required: bool) -> Plan | None:
    """Return the gate's plan, or None if there is nothing to grade and no gate was asked for."""
    is_asked = bool(required or given(gate_options) or suite.gate.metrics)
    if not (is_asked or accepted_baseline_file(suite).exists() or is_graded(suite.select())):
        return None
    return make_plan(suite, gate_options, watch_drift=True, must_decide=required)


def run_for_report(suite: Suite, settings: Settings) -> Run:
    """Run a suite as a report does: through the gate if it has a plan, else on the dev cases."""
    plan = report_plan(suite, settings.with_gate_flags({}), required=False)
    run_scope = None  # in the kernel of `workbench report`, that command has made one
    if not settings.report:
        run_scope = RunScope.new()._replace(is_report=True)

    async def work(job: Job) -> Run:
        try:
            if plan is None:
                run = await evaluate(suite.select(split="dev"), job)
            else:
                run = (await check(plan, job)).run
            if settings.report:
                section = coverage_section(run, suite, job.database)
                settings.report.hand_over("coverage", {"html": section})
            return run
        finally:
            if settings.report:  # whose later suites get what is left of the cap
                settings.report.hand_over("cap", {"charged": job.spending.charged})

    return wait_for(work, settings, run_scope)


def history_with_news(run: Run, suite: Suite, settings: Settings) -> History:
    """Read the suite's history, and give the report command its latest alerts and changes.

    The kernel has the run in memory, where the command would have to read it from the store.
    """
    records = run_records(suite, settings)
    past = History(suite, settings, run, records=records)
    if settings.report:
        settings.report.hand_over("news", {str(latest_id(records)): news_of(past)})
    return past
