"""What one grader makes of the stored answers. Finding that out never calls a model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

from workbench.core.case import Case
from workbench.core.cell import Cell, GraderResult
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.engine.waiting import wait_for
from workbench.graders.base import Grader
from workbench.graders.cell_grading import IMPLIED
from workbench.live.session import Session
from workbench.live.variant_form import judge_text
from workbench.suite.graders import graders_for
from workbench.suite.hashes import described
from workbench.suite.suite import Suite, altered
from workbench.util.values import digest

_MOST_GRADERS = 12  # whose results are remembered
_AnswerKey = tuple[str, int, int]


class Graded(NamedTuple):
    """A stored answer and one grader's result, which is None if that takes a call."""

    cell: Cell
    result: GraderResult | None


@dataclass
class _Known:
    """One grader's results so far. They hold while the suite has the same cases and files."""

    rests_on: tuple[object, ...]
    alone: dict[_AnswerKey, Graded] = field(default_factory=dict)
    cells: Sequence[Cell] | None = None  # that `graded` is of
    graded: list[Graded] = field(default_factory=list)


_KNOWN: WeakKeyDictionary[Session, dict[str, _Known]] = WeakKeyDictionary()


def graded_by(session: Session, grader: Grader) -> list[Graded]:
    """Give a grader's result on each stored answer that is shown and that it applies to.

    The matrix has most. It lacks those of a grader that is switched off or has been edited, and
    all of an answer that waits for a judge. Raises InputError if the grader does not fit a case.
    """
    run = session.run
    known = _known(session, grader)
    if known.cells is run._cells:
        return known.graded
    applying = {case.id for case in run.suite.cases if _applies(grader, case, run.suite)}
    cells = [cell for cell in run._cells if cell.reply and cell.case.id in applying]
    in_matrix = _results_in_matrix(grader, cells, run.suite)
    lacking = [cell for cell, result in zip(cells, in_matrix, strict=True) if result is None]
    known.alone = _graded_alone(session, grader, lacking, earlier=known.alone)
    known.graded = [
        Graded(cell, result or known.alone[_answer_key(cell)].result)
        for cell, result in zip(cells, in_matrix, strict=True)
    ]
    known.cells = run._cells
    return known.graded


def _known(session: Session, grader: Grader) -> _Known:
    by_grader = _KNOWN.setdefault(session, {})
    key = digest([described([grader]), judge_text(grader.judge)])
    rests_on = (session.editing.saved, session.run.suite._all_cases)
    known = by_grader.pop(key, None)
    if known is None or known.rests_on != rests_on:
        known = _Known(rests_on)
    by_grader[key] = known
    if len(by_grader) > _MOST_GRADERS + len(session.editing.resolved.graders):
        del by_grader[next(iter(by_grader))]
    return known


def _applies(grader: Grader, case: Case, suite: Suite) -> bool:
    if grader is not IMPLIED:
        return not grader.skips(case)
    if case.graders:
        return any(
            each.grader is IMPLIED for each in graders_for(case, altered(suite, graders=None))
        )
    return case.expected is not None


def _results_in_matrix(
    grader: Grader, cells: Sequence[Cell], suite: Suite
) -> list[GraderResult | None]:
    """Find the grader's result in each cell, which has one for each grader that applies."""
    graders = (IMPLIED,) if suite.graders is None else suite.graders
    position = next((index for index, each in enumerate(graders) if each is grader), None)
    if position is None:
        return [None] * len(cells)
    positions = {
        case.id: sum(not each.skips(case) for each in graders[:position]) for case in suite.cases
    }
    return [
        cell.grader_results[positions[cell.case.id]] if cell.grader_results else None
        for cell in cells
    ]


def _answer_key(cell: Cell) -> _AnswerKey:
    """Grading again keeps a cell's reply and case, and reading the store again does not."""
    return cell.variant, id(cell.reply), id(cell.case)


def _graded_alone(
    session: Session,
    grader: Grader,
    cells: Sequence[Cell],
    earlier: dict[_AnswerKey, Graded],
) -> dict[_AnswerKey, Graded]:
    graded = {key: earlier[key] for key in map(_answer_key, cells) if key in earlier}
    new = [cell for cell in cells if _answer_key(cell) not in graded]
    if not new:
        return graded
    cases = {cell.case.id: cell.case for cell in new}
    bare_cases = tuple(replace(case, graders=()) for case in cases.values())
    suite = altered(session.run.suite, cases=bare_cases, graders=(grader,))

    async def grade(job: Job) -> list[Cell]:
        evaluator = Evaluator(suite, job, new)
        await evaluator.grade_stored()
        return evaluator.cells

    settings, run_scope = session.call_settings(session.state.view)
    for cell, again in zip(new, wait_for(grade, settings, run_scope), strict=True):
        graded[_answer_key(cell)] = Graded(cell, next(iter(again.grader_results), None))
    return graded
