"""What each judge is shown of an output, read from the very request that its grader makes."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, NoReturn

from workbench.core.attachments import Attachment
from workbench.core.cell import Cell
from workbench.core.errors import CannotGrade, InputError
from workbench.core.model import Model
from workbench.features.review.judges import judge_results
from workbench.graders.base import Grader
from workbench.graders.cell_grading import Bound, grade_cell
from workbench.graders.group import Group
from workbench.graders.judge_base import JudgeGrader
from workbench.graders.judging import Inquiry, Judge
from workbench.suite.graders import graders_for
from workbench.suite.suite import Suite

_FENCED = re.compile(r"<((\w+)(?:-\w+)?)>\n(.*?)\n</\1>", re.DOTALL)  # as `judging.fenced` writes
_ON_THE_REFERENCE = "\n\nThe reference shows or describes a good answer."


class JudgeView(NamedTuple):
    """What one judge is asked about one output."""

    criteria: str  # with the case's fields filled in
    texts: list[tuple[str, str]]  # each with its name, such as "reference" or "context"
    files: list[Attachment]


def judge_views(cell: Cell, suite: Suite) -> dict[str, JudgeView]:
    """Give a view for each judge that graded the cell, by label. No model is called.

    The view of a judge that the suite no longer has is empty.
    """
    results = judge_results(cell)
    judges = {}
    if results:
        with suppress(InputError):  # as when an attached file has gone since the run
            bound = graders_for(cell.case, suite)
            judges = {each.grader.rating_subject: each for each in bound if each.grader.judge}
    views = {}
    for label, result in results.items():
        judge = judges.get(result.subject)
        views[label] = _view_of(judge, cell, suite) if judge else JudgeView("", [], [])
    return views


def _view_of(judge: Bound, cell: Cell, suite: Suite) -> JudgeView:
    criteria = []
    texts = []
    files: list[Attachment] = []
    for grader, alone in _each_judge(judge):
        inquiry = _inquiry_of(alone, cell, suite)
        if inquiry is None:
            continue
        question = inquiry.messages[-1]
        criteria.append(_criteria(inquiry, grader))
        files += question.attachments
        for _, name, text in _FENCED.findall(question.content):
            is_the_answer_again = name == "statements" and grader.reads_answer
            if not is_the_answer_again:
                texts.append((name, text))
    joined = "\n\n".join(criteria)
    if joined and judge.grader.negate:
        joined = f"It passes only if this is not met:\n{joined}"
    return JudgeView(joined, list(dict.fromkeys(texts)), files)


def _each_judge(bound: Bound) -> Iterator[tuple[Grader, Bound]]:
    """Yield each grader that asks a judge, and `bound` with no member but that one."""
    if not isinstance(bound.grader, Group):
        if bound.grader.judge:
            yield bound.grader, bound
        return
    members: Sequence[Bound] = bound.value
    for member in members:
        for grader, alone in _each_judge(member):
            yield grader, Bound(bound.grader, [alone])


def _criteria(inquiry: Inquiry, grader: Grader) -> str:
    """Give a judge's instructions, less the stock phrases that only a model needs."""
    task, _, _answer_format = inquiry.messages[0].content.rpartition("\n\n")
    if isinstance(grader, JudgeGrader):
        task = task.removeprefix(f"{grader.task}\n\nCriteria:\n")
    return task.replace(_ON_THE_REFERENCE, "")


class _Recorder:
    """Stands in for the models. It keeps the first request to a judge, and answers none."""

    def __init__(self) -> None:
        self.inquiry: Inquiry | None = None

    async def ask(self, judge: Judge, inquiry: Inquiry, sample: int = 0) -> NoReturn:
        self.inquiry = self.inquiry or inquiry
        raise CannotGrade("no judge is asked")

    async def call(
        self, function: Callable[..., object], /, *args: object, **kwargs: object
    ) -> NoReturn:
        raise CannotGrade("no function is called")

    async def embed(self, model: Model, text: str) -> NoReturn:
        raise CannotGrade("no model is called")


def _inquiry_of(judge: Bound, cell: Cell, suite: Suite) -> Inquiry | None:
    recorder = _Recorder()
    grading = grade_cell(cell, [judge], suite.variants[cell.variant], recorder)
    with suppress(StopIteration):
        grading.send(None)  # the recorder never waits, so this needs no event loop
    grading.close()
    return recorder.inquiry
