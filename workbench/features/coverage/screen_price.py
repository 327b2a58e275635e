"""What Check coverage would take, for the button that starts it."""

from math import ceil

from workbench.core.errors import InputError
from workbench.core.variant import AppVariant, Variant
from workbench.engine.estimate import estimate_of
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.engine.waiting import wait_for
from workbench.features.coverage.captured_lines import CapturedLines
from workbench.features.coverage.covering import has_own_prompt
from workbench.features.coverage.lines import PromptLines
from workbench.features.coverage.waves import budget_for
from workbench.live.captured_prompts import finder_for
from workbench.live.quotes import price_text
from workbench.live.session import Session
from workbench.util.formatting import counted
from workbench.util.values import Json


def priced_check(session: Session, variant: Variant) -> Json:
    """Say what a check does and costs. Raises InputError if an app's prompt is not known yet."""
    state = session.editing
    dev = state.suite.select(variants=variant.name, split="dev")

    async def read(job: Job) -> Json:
        first_run = Evaluator(dev, job)
        await first_run.grade_stored()
        lines = len(PromptLines(variant).lines)
        if isinstance(variant, AppVariant) and not has_own_prompt(variant):
            if any(cell.status == "pending" and not cell.reply for cell in first_run.cells):
                raise InputError("run this app on every case first, so that its prompt is known.")
            finder = finder_for(state.saved, variant)
            lines = len(CapturedLines(variant, first_run.cells, finder).lines)
        new_run = Evaluator(dev, job, series={variant.name: "never asked"})
        estimate = estimate_of(new_run, like=first_run)
        runs = budget_for(lines, len(dev.cases)) / len(new_run.cells) if lines > 1 else 0
        return {
            "about": (
                f"It leaves out the prompt's {counted(lines, 'line')}, and sees which of "
                f"{counted(len(dev.cases), 'dev case')} change. Stored answers cost nothing. "
                "A model whose answers vary needs two or three times the calls."
            ),
            "price": price_text(
                ceil(estimate.calls * runs), estimate.cost and estimate.cost * runs
            ),
        }

    settings, run_scope = session.call_settings(state.view)
    return wait_for(read, settings, run_scope)
