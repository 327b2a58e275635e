"""One cell in full, and one prompt against another."""

from workbench.core.values import as_text, shorten
from workbench.core.variant import Variant
from workbench.results.run import Run
from workbench.results.views.html import LONGEST_TEXT, render


def detail_html(run: Run, variant: str, case_id: str) -> str:
    suite, squares = run.suite, run.grid.squares
    square = squares[variant][case_id]
    before = None if variant == suite.baseline else squares[suite.baseline][case_id].typical
    return render(
        "ui/detail.html",
        square=square,
        cell=square.typical,
        before=before if before and before.reply else None,
        change=run.grid.against_baseline[variant].get(case_id),
        prompt=suite.variants[variant].render(square.typical.case),
        longest=LONGEST_TEXT,
    )


def prompt_text(variant: Variant) -> str:
    """Everything that a variant sends, as one text."""
    if variant.recorded is not None:
        return f"recorded in {variant.recorded}"
    turns = [f"{role}: {content}" for role, content in variant.turns]
    params = [f"{name}: {as_text(value)}" for name, value in variant.params.items()]
    if variant.history:
        turns.insert(-1, f"history: the turns in {variant.history}")
    return "\n".join([*turns, "", f"model: {variant.model}", *params])


def prompt_diff_html(baseline: Variant, variant: Variant) -> str:
    old, new = (shorten(prompt_text(v), 5 * LONGEST_TEXT) for v in (baseline, variant))
    return render("ui/prompt_diff.html", baseline=baseline.name, old=old, new=new)
