"""Trying an input on every variant, before it is a case of the suite."""

from functools import partial

from workbench.core.case import AllCases
from workbench.core.errors import InputError
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.live.editing import typed_case
from workbench.live.session import Session
from workbench.results.run import Run, run_of
from workbench.suite.edits import Edits
from workbench.suite.graders import keeping_graders
from workbench.suite.suite import altered

_KIND = "trial"


def try_typed_case(session: Session) -> None:
    """Its replies are stored, so keeping it as a case costs nothing more."""
    state = session.state
    fields, names = typed_case(state.draft, state.saved), _answering(session)
    if not names:
        raise InputError("every variant shown is recorded, so none can answer a new input.")
    suite = Edits(cases=(fields,)).applied_to(altered(state.shown.select(variants=names), cases=()))
    suite = altered(suite, _all_cases=AllCases([*state.suite.cases, *suite.cases]))
    if "expected" not in fields:
        suite = keeping_graders(suite, lambda grader: not grader.reads_expected)

    async def work(job: Job) -> Run:
        await (evaluator := Evaluator(suite, job)).fill()
        return run_of(evaluator)

    session.call(work, partial(session.keep, _KIND, names, state.draft.new_case))


def tried(session: Session) -> Run | None:
    """The answers to what the form holds now, if it has been tried."""
    found: Run | None = session.found(_KIND, _answering(session), session.state.draft.new_case)
    return found


def _answering(session: Session) -> list[str]:
    return [name for name, v in session.state.shown.variants.items() if v.recorded is None]
