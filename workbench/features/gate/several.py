"""The gate on several suites."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from workbench.core.errors import InputError, Place
from workbench.core.options import given
from workbench.engine.settings import Settings, settings_in
from workbench.features.gate.gating import check
from workbench.features.gate.options import GateOptions
from workbench.features.gate.plan import BOTH_BASELINES, Plan, make_plan
from workbench.features.gate.touched import RepositoryChange
from workbench.features.gate.verdict import summaries_of
from workbench.results.projects.bill import Bill
from workbench.results.projects.outcome import SuiteOutcome
from workbench.results.projects.project import Outcomes, Project, Task, check_access
from workbench.suite.own_files import accepted_baseline_file
from workbench.suite.suite import Suite
from workbench.util.formatting import counted
from workbench.util.values import Json

_WORST_FIRST = ("blocked", "error", "inconclusive", "pass", "done", "unchanged")
_WORDS = {"error": "with an error", "pass": "passed", "done": "not gated"}


class SuiteVerdicts(NamedTuple):
    """Each suite's outcome, and `notes` on the suites that have gone."""

    outcomes: Outcomes
    notes: list[str]

    @property
    def verdict(self) -> str:
        """The verdict on all suites together. A broken suite makes it inconclusive."""
        statuses = {outcome.status for outcome in self.outcomes.values()}
        if "blocked" in statuses:
            return "blocked"
        if statuses & {"error", "inconclusive", "done"}:
            return "inconclusive"
        return "pass"

    @property
    def tally(self) -> str:
        """A phrase such as "3 suites: 1 blocked, 2 unchanged"."""
        statuses = [outcome.status for outcome in self.outcomes.values()]
        counts = [
            f"{statuses.count(status):,} {_WORDS.get(status, status)}"
            for status in _WORST_FIRST
            if status in statuses
        ]
        return f"{counted(len(statuses), 'suite')}: {', '.join(counts)}"

    def worst_first(self) -> list[tuple[str, SuiteOutcome]]:
        return sorted(self.outcomes.items(), key=lambda item: _WORST_FIRST.index(item[1].status))


def gate_all(
    project: Project, bill: Bill, *, gate_options: Json, options: Json, outputs: Sequence[Path]
) -> SuiteVerdicts:
    """Gate each suite as it would be gated alone, unless nothing has touched it."""

    def prepare(suite: Suite, own_options: Json) -> Task:
        settings = settings_in(suite.folder, options)
        plan = make_plan(suite, own_options).only_its_variants()
        check_access(plan.suite, settings)
        return partial(gate_one, plan, settings)

    def gate_one(plan: Plan, settings: Settings) -> SuiteOutcome:
        gate = bill.wait_for(partial(check, plan), settings)
        summaries = summaries_of(gate)
        return SuiteOutcome(
            gate.verdict,
            summaries["summary"],
            summaries["json"],
            text=f"{gate!r}\n\n{gate.run!r}",
            is_complete=gate.complete,
            markdown=summaries["markdown"],
            junit=summaries["junit"],
            warnings=summaries["untested"],
        )

    return each_touched(project, prepare, bill, gate_options=gate_options, outputs=outputs)


def each_touched(
    project: Project,
    prepare: Callable[[Suite, Json], Task],
    bill: Bill,
    *,
    gate_options: Json,
    outputs: Sequence[Path],
) -> SuiteVerdicts:
    """Work on every suite or, against a commit, on those that the change may have touched."""
    parsed = GateOptions.parse(given(gate_options), Place())
    ref = parsed.against
    if ref is not None and parsed.baseline:
        raise InputError(BOTH_BASELINES)
    project.check_outputs(outputs)
    change = None if ref is None else RepositoryChange(ref, project, outputs)
    notes = change.deleted_suites() if change else []

    def prepare_if_touched(suite: Suite) -> Task | SuiteOutcome:
        if change is None or parsed.accepted or change.touches(suite):
            return prepare(suite, _options_for(suite, gate_options))
        return _unchanged(f"Unchanged since {ref}, so it was not run.")

    outcomes = project.each(prepare_if_touched, bill)
    project.check_outputs(outputs)  # again, since the runs may have read more files
    for name, outcome in outcomes.items():
        if "error" in outcome.data:
            outcomes[name] = outcome._replace(data={"verdict": "inconclusive"} | outcome.data)
    return SuiteVerdicts(outcomes, notes)


def _options_for(suite: Suite, gate_options: Json) -> Json:
    """Put the accepted baseline in the commit's place, if no commit can run any variant."""
    is_in_git = any(variant.is_in_git for variant in suite.variants.values())
    if gate_options["against"] is None or is_in_git or not accepted_baseline_file(suite).exists():
        return gate_options
    return gate_options | {"against": None, "accepted": True}


def _unchanged(reason: str) -> SuiteOutcome:
    data: Json = {"verdict": "pass", "unchanged": True, "reasons": [reason]}
    data |= {key: [] for key in ("comparisons", "regressed", "drifted", "warnings", "blame")}
    data |= {"complete": True, "calls": 0, "cost": 0.0}
    return SuiteOutcome("unchanged", reason, data)
