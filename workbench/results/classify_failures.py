"""Has a judge name the class of each failure that no rule decides."""

from collections.abc import Mapping, Sequence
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
from workbench.util.values import Json, as_text


async def classify(
    job: Job, suite: Suite, cells: Sequence[Cell], run_id: str
) -> tuple[list[Cell], list[str]]:
    """Give the cells with their failures classed, and a warning if the judge failed on any.

    The classes are added to the run's history too.
    """
    judge = needed_judge(suite)
    classes = {"other": "none of these"} | dict(suite.failure_classes)
    task = _task_text(classes)
    properties = {"class": judging.choice(*classes), "confidence": judging.number(0, 1)}
    schema = judging.reasoned(**properties)
    judge_errors: list[str] = []

    async def classify_cell(cell: Cell) -> Cell:
        failure = failure_of(cell, suite.failure_classes)
        if failure is None or failure.name != UNCLASSIFIED or cell.reply is None:
            return cell
        texts = {
            "input": cell.asked,
            "expected": as_text(cell.case.expected),
            "output": cell.reply.shown,
            "check": cell.reason,
        }
        try:
            judged = await ask_judge(job, judge, judging.inquiry(task, texts, schema))
        except CannotGrade as error:
            job.progress.errors += 1
            judge_errors.append(str(error))
            return cell
        except Cancelled:
            return cell
        return replace(cell, failure=Failure(judged.answer["class"], judged.answer["confidence"]))

    classed = await job.for_each(cells, classify_cell, "Classifying")
    _add_to_history(job, suite, classed, run_id=run_id)
    if not judge_errors:
        return classed, []
    failures = counted(len(judge_errors), "failure")
    return classed, [f"{failures} could not be classified: {judge_errors[0]}"]


def _task_text(classes: Mapping[str, str]) -> str:
    """Give the judge's instructions, with a line for each class and its description."""
    listed = "".join(f"\n- {name}: {about}".removesuffix(": ") for name, about in classes.items())
    return f"A model's output failed a check. Name the class of the failure.\n\nClasses:{listed}"


def _add_to_history(job: Job, suite: Suite, classed: Sequence[Cell], run_id: str) -> None:
    """Add the failure classes that a judge has just named to the run that has these failures.

    That is the run with this id or, for regraded or live cells, the suite's latest.
    """
    past = runs_of(suite, job.database)
    if not past:
        return
    run = next((run for run in reversed(past) if run.id == run_id), past[-1])
    runs = Runs(job.database)
    _, stored_cells = runs.contents(run.id)

    failures = {_failure_key(cell): asdict(cell.failure) for cell in classed if cell.failure}
    by_position = {}
    for position, cell in enumerate(stored_cells):
        if failure := failures.get(_failure_key(cell)):
            by_position[str(position)] = failure
    if not by_position:
        return
    changes = {
        "classes": run.about.get("classes", {}) | by_position,
        "spending": _plus_judging(run.about["spending"], job),
    }
    runs.amend(run.id, run.about | changes, job.caller.used)


def _plus_judging(spending: Json, job: Job) -> Json:
    """Add a job's calls, which were all to a judge, to a run's stored spending."""
    spent = job.progress
    return spending | {
        "calls": spending["calls"] + spent.calls,
        "cost": total_cost([spending["cost"], spent.cost]),
        "judge_calls": spending["judge_calls"] + spent.calls,
        "judge_cost": total_cost([spending["judge_cost"], spent.cost]),
    }


def _failure_key(cell: Cell) -> tuple[object, ...]:
    """Give a key that two cells share only if they are the same failure."""
    reply_text = cell.reply.text if cell.reply else None
    return cell.variant, cell.case.id, cell.repeat, reply_text, cell.reason
