"""Has a judge name the class of each failure that no rule decides."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from workbench.core.cell import Cell, failure_of
from workbench.core.errors import Cancelled, CannotGrade
from workbench.core.failures import UNCLASSIFIED, Failure
from workbench.core.prices import total_cost
from workbench.engine.grader_calls import ask_judge
from workbench.engine.job import Job
from workbench.graders import judging
from workbench.results.identity import runs_of
from workbench.store import Runs
from workbench.suite.graders import needed_judge
from workbench.suite.suite import Suite
from workbench.util.formatting import counted
from workbench.util.values import as_text


async def classify(
    job: Job, suite: Suite, cells: Sequence[Cell], run_id: str
) -> tuple[list[Cell], list[str]]:
    """The cells with their failures classed, which history then has too, and any warning."""
    judge = needed_judge(suite)
    classes = {"other": "none of these"} | dict(suite.failure_classes)
    listed = "".join(f"\n- {name}: {about}".removesuffix(": ") for name, about in classes.items())
    task = f"A model's output failed a check. Name the class of the failure.\n\nClasses:{listed}"
    schema = judging.reasoned(
        **{"class": judging.choice(*classes)}, confidence=judging.number(0, 1)
    )

    trouble: list[str] = []

    async def name(cell: Cell) -> Cell:
        known = failure_of(cell, suite.failure_classes)
        if known is None or known.name != UNCLASSIFIED or cell.reply is None:
            return cell
        texts = {"input": cell.asked, "expected": as_text(cell.case.expected)}
        texts |= {"output": cell.reply.shown, "check": cell.reason}
        try:
            answer = (await ask_judge(job, judge, judging.inquiry(task, texts, schema))).answer
        except CannotGrade as error:
            job.progress.errors += 1
            trouble.append(str(error))
            return cell
        except Cancelled:
            return cell
        return replace(cell, failure=Failure(answer["class"], answer["confidence"]))

    classed = await job.for_each(cells, name, "Classifying")
    _record(job, suite, classed, run_id)
    failures = counted(len(trouble), "failure")
    return classed, [f"{failures} could not be classed: {why}" for why in trouble[:1]]


def _record(job: Job, suite: Suite, classed: Sequence[Cell], run_id: str) -> None:
    """Add the failure classes that a judge has just named to the run that has these failures.

    That is the run with this id or, for regraded or live cells, the suite's latest.
    """
    runs, spent = Runs(job.database), job.progress
    past = runs_of(suite, job.database)
    named = {_failure_key(cell): asdict(cell.failure) for cell in classed if cell.failure}
    for run in ([run for run in past if run.id == run_id] or past)[-1:]:
        cells = enumerate(runs.contents(run.id)[1])
        classes = {str(i): named[key] for i, c in cells if (key := _failure_key(c)) in named}
        spending = dict(run.about["spending"])
        for calls, cost in (("calls", "cost"), ("judge_calls", "judge_cost")):
            spending[calls] += spent.calls
            spending[cost] = total_cost([spending[cost], spent.cost])
        if classes:
            news = {"classes": run.about.get("classes", {}) | classes, "spending": spending}
            runs.amend(run.id, run.about | news, job.caller.used)


def _failure_key(cell: Cell) -> tuple[object, ...]:
    return cell.variant, cell.case.id, cell.repeat, cell.reply and cell.reply.text, cell.reason
