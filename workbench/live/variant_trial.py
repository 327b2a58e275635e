"""Trying a variant's edit on some cases: on which, beside what, and at what cost."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

from workbench.core.errors import InputError
from workbench.engine.estimate import Estimate, estimate_of
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.engine.waiting import wait_for
from workbench.live.session import Session
from workbench.live.state import State
from workbench.live.variants import VariantPage, page_of
from workbench.results.matrix import Column
from workbench.suite.changed_variants import entry_name, under_entry

_FEW = 5  # cases to try, where none is known to fail
_MOST_PRICED = 200  # cases; the price of more is scaled up from so many
# The last estimate of each session, after what it was made from.
_ESTIMATES: WeakKeyDictionary[Session, tuple[object, object, Estimate]] = WeakKeyDictionary()


class VariantTrial(NamedTuple):
    """The columns that Try compares. A name is None where there is no such column."""

    page: VariantPage
    saved: str | None  # the variant as it is saved, or the one that a new variant was made from
    edit: str | None

    @classmethod
    def of(cls, state: State, name: str) -> "VariantTrial":
        return cls.on(state, page_of(state, name))

    @classmethod
    def on(cls, state: State, page: VariantPage) -> "VariantTrial":
        saved = None
        if page.source:
            source = state.saved.variant(page.source)
            entry = entry_name(source)
            edits = state.resolved.edits
            if entry not in edits.removed_variants:
                saved = under_entry(source, edits.renamed.get(entry, entry)).name
        return cls(page, saved, edit=None if page.column == saved else page.column)

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.saved, self.edit) if name]

    @property
    def needs_only_connect(self) -> bool:
        """Whether all that the edit lacks is the tools of a server, which Try would ask for."""
        problems = self.page.problems
        return bool(problems) and all(problem.needs_connect for problem in problems)

    def hidden(self, state: State) -> list[str]:
        return [name for name in self.columns if name not in state.picked.variants]

    def obstacle(self, state: State) -> str:
        """Say why it cannot be tried, or give an empty text if it can."""
        if self.page.kind == "recorded":
            return "A recorded variant makes no calls."
        if self.page.column is None and not self.needs_only_connect:
            return "Fix the marked fields, and then press Try."
        if self.hidden(state):
            return f"{self.hidden(state)[0]} is hidden in Results."
        return ""


def results_of(session: Session, column: str | None) -> Column:
    """Give a column's results. It has none while the matrix still shows an earlier text of it."""
    latest = session.editing.suite.variants.get(column or "")
    shown = session.run.suite.variants.get(column or "")
    if latest is None or shown is None or latest.version != shown.version:
        return {}
    return session.run._matrix.case_results.get(latest.name, {})


def failing_or_few(session: Session, trial: VariantTrial) -> tuple[list[str], bool]:
    """Give the cases that either column fails, and whether a few others make up for too few.

    Those few stay while their results come in, so that a try does not empty its own table.
    """
    case_ids = list(session.run._matrix.cases)
    saved = results_of(session, trial.saved)
    few = set(case_ids[:: max(len(case_ids) // _FEW, 1)][:_FEW])
    failing = _failing(saved)
    has_not_run = any(result.status == "pending" for result in saved.values())
    needs_few = not failing or (has_not_run and failing <= few)
    chosen = failing | _failing(results_of(session, trial.edit))
    if needs_few:
        chosen |= few
    return [case_id for case_id in case_ids if case_id in chosen], needs_few


def _failing(column: Column) -> set[str]:
    return {case_id for case_id, result in column.items() if result.status in ("fail", "error")}


def cases_to_try(session: Session, trial: VariantTrial, cases: Sequence[str] | str) -> list[str]:
    """Give the ids of the shown cases that are meant by `failing`, `all` or a list of ids."""
    shown = session.run._matrix.cases
    if cases == "failing":
        return failing_or_few(session, trial)[0]
    if cases == "all":
        return list(shown)
    return [case_id for case_id in cases if case_id in shown]


def start(session: Session, name: str, cases: Sequence[str] | str) -> None:
    """Run the edit on these cases, and the saved variant on those that it has not answered."""
    session.check_ready()
    session.connect(page_of(session.state, name).key)
    trial = VariantTrial.of(session.state, name)
    if obstacle := trial.obstacle(session.state):
        raise InputError(obstacle)
    if trial.needs_only_connect:  # and that has just failed
        raise InputError(trial.page.problems[0].message)
    case_ids = cases_to_try(session, trial, cases)
    if not case_ids:
        raise InputError("there is no such case. Choose other cases to try it on.")
    session.start(trial.columns, () if cases == "all" else case_ids, activity="try")


def estimate(session: Session, trial: VariantTrial, case_ids: Sequence[str]) -> Estimate:
    """Give what `start` would take. The session must be idle, and the trial have no obstacle."""
    asked = (trial.columns, case_ids)
    run, was_asked, known = _ESTIMATES.get(session, (None, None, Estimate()))
    if run is not session.run or was_asked != asked:
        known = _estimate(session, trial.columns, case_ids)
        _ESTIMATES[session] = (session.run, asked, known)
    return known


def _estimate(session: Session, names: list[str], case_ids: Sequence[str]) -> Estimate:
    columns = [results_of(session, name) for name in names]
    waiting = [case_id for case_id in case_ids if _needs_calls(columns, case_id)]
    if not waiting:
        return Estimate()
    sample = waiting[:: len(waiting) // _MOST_PRICED + 1]
    part = session.state.shown.select(variants=names, cases=sample)

    async def read(job: Job) -> Estimate:
        evaluator = Evaluator(part, job)
        await evaluator.grade_stored()
        return estimate_of(evaluator)

    settings, run_scope = session.call_settings(session.state.view)
    needed = wait_for(read, settings, run_scope)
    scale = len(waiting) / len(sample)
    return replace(
        needed,
        calls=round(needed.calls * scale),
        cost=needed.cost and needed.cost * scale,
        rough=needed.rough or scale > 1,
    )


def _needs_calls(columns: list[Column], case_id: str) -> bool:
    cells = [cell for column in columns if case_id in column for cell in column[case_id].cells]
    return any(cell.status in ("pending", "error") for cell in cells)
