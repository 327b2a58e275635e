"""Layer 5: the `workbench` command. Each command imports what it needs only when it runs."""

from __future__ import annotations

import gc
import io
import sys

import typer

from workbench.cli import evaluate, gating, judging, past, production, setup
from workbench.cli.output import BAD_INPUT, INCONCLUSIVE, complain
from workbench.core.errors import IncompleteError, WorkbenchError

app = typer.Typer(
    help="Run every prompt variant on every case, grade each cell, and see what broke.",
    epilog="Exit codes: 0 done, 1 gate blocked, 2 bad input, 3 cells left without a result.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, and so keys
)
for command in (
    setup.init,
    evaluate.run,
    gating.gate,
    gating.blame,
    gating.report,
    past.history,
    past.store,
    judging.compare,
    judging.calibrate,
    setup.lint,
    setup.schema,
    evaluate.estimate,
    production.grade,
    production.mine,
    production.rollout,
):
    app.command()(command)
app.command("import")(setup.import_config)
baseline = typer.Typer(help="Keep an accepted baseline for the gate.", no_args_is_help=True)
baseline.command()(gating.accept)
app.add_typer(baseline, name="baseline")
app.add_typer(judging.review, name="review")
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(setup.lab)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name="workbench")
    except WorkbenchError as error:
        complain(f"Error: {error}")
        sys.exit(INCONCLUSIVE if isinstance(error, IncompleteError) else BAD_INPUT)


def start() -> None:
    """`main` as a whole process, which is too short for frequent cycle collection to pay."""
    gc.set_threshold(100_000)
    try:
        main()
    finally:
        gc.freeze()  # or the interpreter's exit would search every module once more
