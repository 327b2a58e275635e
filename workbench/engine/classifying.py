"""Has a judge name the class of each failure that no rule decides."""

from __future__ import annotations

from dataclasses import replace

from workbench.analysis.results import Results
from workbench.core import judging
from workbench.core.cell import Cell
from workbench.core.errors import CannotGrade, Halted
from workbench.core.failures import UNCLASSIFIED, Failure, failure_of
from workbench.core.roles import needed_judge
from workbench.core.values import as_text
from workbench.engine.caller import Caller
from workbench.engine.journal import record_classes
from workbench.engine.judging import ask_judge
from workbench.engine.tasks import for_each


async def classify(caller: Caller, results: Results) -> Results:
    """The results with their failures classed, which history then has too."""
    suite, judge = results.suite, needed_judge(results.suite)
    classes = {"other": "none of these"} | dict(suite.failure_classes)
    listed = "".join(f"\n- {name}: {about}".removesuffix(": ") for name, about in classes.items())
    task = f"A model's output failed a check. Name the class of the failure.\n\nClasses:{listed}"
    schema = judging.reasoned(
        **{"class": judging.choice(*classes)}, confidence=judging.number(0, 1)
    )

    async def name(cell: Cell) -> Cell:
        known = failure_of(cell, suite.failure_classes)
        if known is None or known.name != UNCLASSIFIED or cell.reply is None:
            return cell
        texts = {"input": cell.case.input, "expected": as_text(cell.case.expected)}
        texts |= {"output": cell.reply.shown, "check": cell.reason}
        try:
            answer = (await ask_judge(caller, judge, judging.inquiry(task, texts, schema))).answer
        except (CannotGrade, Halted):
            return cell
        return cell._replace(failure=Failure(answer["class"], answer["confidence"]))

    classed = replace(results, cells=await for_each(results.cells, name, caller, "Classifying"))
    record_classes(caller, classed)
    return classed
