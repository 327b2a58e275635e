"""Trying an input on every variant, before it is a case of the suite."""

from workbench.core.case import AllCases
from workbench.core.errors import InputError
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.live.case_form import typed_case
from workbench.live.session import Session
from workbench.results.run import Run, run_of
from workbench.suite.edits import Edits
from workbench.suite.graders import keeping_graders
from workbench.suite.suite import altered

_KIND = "trial"


def try_typed_case(session: Session) -> None:
    """Run the case in the form. Its replies are stored, so adding it later costs nothing more."""
    session.check_ready()
    state = session.state
    fields = typed_case(state.draft.new_case, state.saved)
    names = answering_variants(session)
    if not names:
        raise InputError(
            "the variants shown only hold recorded answers, so none can answer a new input."
        )
    without_cases = altered(state.shown.select(variants=names), cases=())
    suite = Edits(cases=(fields,)).applied_to(without_cases)
    suite = altered(suite, _all_cases=AllCases([*state.suite.cases, *suite.cases]))
    if "expected" not in fields:
        suite = keeping_graders(suite, lambda grader: not grader.reads_expected)

    async def work(job: Job) -> Run:
        evaluator = Evaluator(suite, job)
        await evaluator.fill()
        return run_of(evaluator)

    def keep(run: Run) -> None:
        session.keep(_KIND, names, state.draft.new_case, finding=run)

    session.call(work, then=keep, activity="try")


def tried(session: Session) -> Run | None:
    """Give the answers to what the form holds now, if it has been tried."""
    names = answering_variants(session)
    run: Run | None = session.found(_KIND, names, session.editing.draft.new_case)
    return run


def answering_variants(session: Session) -> list[str]:
    """List the variants that are shown and can answer a new input."""
    variants = session.state.shown.variants
    return [name for name, variant in variants.items() if variant.recorded is None]
