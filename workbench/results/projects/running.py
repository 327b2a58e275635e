"""`run` on several suites."""

from functools import partial

from workbench.engine.settings import Settings, settings_in
from workbench.results.evaluate import ONLY_FAILED, evaluate
from workbench.results.projects.bill import Bill
from workbench.results.projects.outcome import Status, SuiteOutcome
from workbench.results.projects.parts import check_part, part_for
from workbench.results.projects.project import Outcomes, Project, Task, check_access
from workbench.results.run import Run, headline_of, warnings_of
from workbench.results.selection import NothingFailed, part_of
from workbench.suite.suite import Suite
from workbench.util.values import Json

# What `--failed --json` prints when there is no case to run again.
NOTHING_RAN: Json = {
    "run_id": None,
    "winner": None,
    "lead": None,
    "calls": 0,
    "cost": 0,
    "complete": True,
    "variants": {},
}


def run_all(project: Project, bill: Bill, *, part: Json, options: Json) -> Outcomes:
    """Run the chosen part of each suite."""
    check_part(project, part)

    def prepare(suite: Suite) -> Task | SuiteOutcome:
        own = part_for(suite, part)
        if isinstance(own, SuiteOutcome):
            return own
        settings = settings_in(suite.folder, options)
        try:
            chosen = part_of(suite, settings, **own)
        except NothingFailed:
            return SuiteOutcome("skipped", "No case failed when it last ran.", NOTHING_RAN)
        check_access(chosen, settings)
        return partial(run_one, chosen, settings)

    def run_one(suite: Suite, settings: Settings) -> SuiteOutcome:
        notes = [ONLY_FAILED] if part["failed"] else []
        return _outcome_of(bill.wait_for(partial(evaluate, suite, notes=notes), settings))

    return project.each(prepare, bill)


def _outcome_of(run: Run) -> SuiteOutcome:
    status: Status = "done" if run.complete else "inconclusive"
    return SuiteOutcome(
        status,
        headline_of(run),
        run.to_dict(),
        text=repr(run),
        is_complete=run.complete,
        warnings=warnings_of(run),
    )
