"""Layer 5: the `workbench` command. Each command imports what it needs only when it runs."""

from __future__ import annotations

import gc
import io
import sys
import traceback
from typing import Annotated

import typer

from workbench.cli import evaluate, gating, judging, past, production, setup
from workbench.cli.flags import Command
from workbench.cli.output import BAD_INPUT, INCONCLUSIVE, complain, say
from workbench.core import package
from workbench.core.errors import IncompleteError, WorkbenchError

app = typer.Typer(
    help="Run every prompt variant on every case, grade each cell, and see what broke.",
    epilog="Exit codes: 0 done, 1 gate blocked, 2 bad input, 3 cells left without a result.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, and so keys
)
_GROUPS: dict[str, tuple[Command, ...]] = {
    "Set up": (setup.init, setup.lint, setup.schema),
    "Evaluate": (evaluate.run, evaluate.estimate, past.history, past.store),
    "Decide": (gating.gate, gating.blame, gating.report),
    "Judges and review": (judging.compare, judging.calibrate),
    "Production": (production.grade, production.mine, production.rollout),
}
for group, commands in _GROUPS.items():
    for command in commands:
        app.command(rich_help_panel=group)(command)
app.command("import", rich_help_panel="Set up")(setup.import_config)
_passing_on = {"allow_extra_args": True, "ignore_unknown_options": True}
app.command(context_settings=_passing_on, rich_help_panel="Evaluate")(setup.lab)
baseline = typer.Typer(help="Keep an accepted baseline for the gate.", no_args_is_help=True)
baseline.command()(gating.accept)
app.add_typer(baseline, name="baseline", rich_help_panel="Decide")
app.add_typer(judging.review, name="review", rich_help_panel="Judges and review")


@app.callback(invoke_without_command=True)
def _before(
    version: Annotated[bool, typer.Option("--version", help="The release.")] = False,
) -> None:
    if version:
        say(f"Prompt Workbench {package.version()}")
        raise typer.Exit


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name="workbench")
    except WorkbenchError as error:
        complain(f"Error: {error}")
        sys.exit(INCONCLUSIVE if isinstance(error, IncompleteError) else BAD_INPUT)
    except Exception:  # Python's own exit code would be 1, which means that the gate blocked
        complain(traceback.format_exc())
        sys.exit(INCONCLUSIVE)


def start() -> None:
    """`main` as a whole process, which is too short for frequent cycle collection to pay."""
    gc.set_threshold(100_000)
    try:
        main()
    finally:
        gc.freeze()  # or the interpreter's exit would search every module once more
