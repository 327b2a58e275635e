"""Remembers grades, since many variants and repeats give a case the very same answer."""

from collections.abc import Mapping, Sequence

from workbench.core.cell import Cell
from workbench.core.variant import Variant
from workbench.graders.cell_grading import Bound

_MOST_ANSWERS = 8  # of one case; one with more is unlikely to get any of them again

_Answer = tuple[str, str, str | None]  # a reply's text and finish, and its variant's `extract`


class KnownGrades:
    """The graded answers of each case whose graders read nothing but the answer."""

    def __init__(self, graders_by_case: Mapping[str, Sequence[Bound]]) -> None:
        self._by_case: dict[str, dict[_Answer, Cell]] = {
            case_id: {}
            for case_id, graders in graders_by_case.items()
            if all(map(_reads_only_answer, graders))
        }

    def graded(self, cell: Cell, variant: Variant) -> Cell | None:
        """The cell with the grade that its answer got before, or None if that is new."""
        known = self._by_case.get(cell.case.id)
        earlier = known.get(_answer_of(cell, variant)) if known else None
        if earlier is None or earlier.case is not cell.case:
            return None
        return cell.graded(
            status=earlier.status,
            score=earlier.score,
            reason=earlier.reason,
            answer=earlier.answer,
            grader_results=earlier.grader_results,
        )

    def add(self, cell: Cell, variant: Variant) -> None:
        """Remember a grade. An error, such as a timeout, may not come again."""
        known = self._by_case.get(cell.case.id)
        if known is not None and len(known) < _MOST_ANSWERS and cell.status != "error":
            known[_answer_of(cell, variant)] = cell


def _reads_only_answer(bound: Bound) -> bool:
    grader = bound.grader
    return grader.reads_only_answer and not (grader.of or grader.turn)


def _answer_of(cell: Cell, variant: Variant) -> _Answer:
    assert cell.reply is not None
    return cell.reply.text, cell.reply.finish, variant.extract
