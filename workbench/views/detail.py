"""One cell in full, and one prompt against another."""

from __future__ import annotations

from workbench.analysis.results import Results
from workbench.core.values import as_text, shorten
from workbench.core.variant import Variant
from workbench.views.html import render

LONGEST_TEXT = 20_000  # characters shown of one text; `Run.cells` has it whole


def detail_html(results: Results, variant: str, case_id: str) -> str:
    suite, squares = results.suite, results.matrix.squares
    square = squares[variant][case_id]
    before = None if variant == suite.baseline else squares[suite.baseline][case_id].typical
    return render(
        "detail.html",
        square=square,
        cell=square.typical,
        before=before if before and before.reply else None,
        change=results.changes[variant].get(case_id),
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
    return render("prompt_diff.html", baseline=baseline.name, old=old, new=new)
