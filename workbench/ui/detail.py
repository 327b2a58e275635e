"""One cell in full, and one prompt against another."""

from collections.abc import Sequence
from contextlib import suppress

from workbench.core.attachments import Attachment
from workbench.core.cell import Cell
from workbench.core.errors import InputError
from workbench.core.messages import Message
from workbench.core.values import as_text, shorten
from workbench.core.variant import Variant
from workbench.results.run import Run
from workbench.results.views.conversation import files_of
from workbench.results.views.html import LONGEST_TEXT, render
from workbench.suite.suite import Suite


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
        prompt=_prompt(square.typical, suite.variants[variant]),
        files=_files(square.typical, suite),
        longest=LONGEST_TEXT,
    )


def _prompt(cell: Cell, variant: Variant) -> Sequence[Message]:
    if cell.transcript:
        return cell.transcript.prompt()
    return variant.render(cell.case) if variant.needs_input else ()


def _files(cell: Cell, suite: Suite) -> Sequence[Attachment]:
    with suppress(InputError):
        return files_of([cell]) or suite.attach.of(cell.case)
    return ()


def prompt_text(variant: Variant) -> str:
    """Everything that a variant sends, as one text."""
    if variant.recorded is not None:
        return f"recorded in {', '.join(variant.outputs)}"
    turns = [f"{role}: {content}" for role, content in variant.turns]
    if variant.history:
        turns.insert(-1, f"history: the turns in {variant.history}")
    keys = {"model": variant.model, **variant.params, "app": variant.app and variant.app.code.name}
    others = ("attach", "handlers", "max_steps", "turns", "simulate", "config")
    keys |= {name: variant.spec().get(name) for name in others}
    return "\n".join(
        [*turns, "", *(f"{k}: {as_text(v)}" for k, v in keys.items() if v is not None)]
    )


def prompt_diff_html(baseline: Variant, variant: Variant) -> str:
    old, new = (shorten(prompt_text(v), 5 * LONGEST_TEXT) for v in (baseline, variant))
    return render("ui/prompt_diff.html", baseline=baseline.name, old=old, new=new)
