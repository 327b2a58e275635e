"""What coverage is likely to cost, for saying so before it starts."""

from math import ceil

from workbench.engine.estimate import estimate_of
from workbench.engine.evaluator import Evaluator
from workbench.features.coverage.waves import budget_for
from workbench.util.formatting import counted, dollars


def cost_sentence(first_run: Evaluator, lines: int) -> str:
    """Price one new run of the cases, and multiply that by the runs that the budget holds."""
    suite = first_run.suite
    new_run = Evaluator(suite, first_run.job, series=dict.fromkeys(suite.variants, "never asked"))
    estimate = estimate_of(new_run, like=first_run)
    runs = budget_for(lines, len(suite.cases)) / len(new_run.cells)
    price = ""
    if estimate.cost is None:
        price = ", cost unknown"
    elif estimate.cost:
        price = f", about {dollars(estimate.cost * runs)}"
    return (
        f"Coverage of {lines} lines on {counted(len(suite.cases), 'case')} needs up to about "
        f"{ceil(estimate.calls * runs):,} calls{price}. Stored replies cost nothing. "
        "A model whose answers vary needs two or three times as many."
    )
