"""The `blame` command."""

from typing import Annotated

from typer import Exit, Option, Typer

from workbench.terminal.flags import (
    DECIDE,
    AsJson,
    Baseline,
    Candidate,
    Flags,
    SuitePath,
    call_flags,
)
from workbench.terminal.output import INCONCLUSIVE, complain, say_result, stdout_to_stderr
from workbench.util.formatting import counted, dollars

app = Typer()


@app.command(rich_help_panel=DECIDE)
@call_flags
def blame(
    suite: SuitePath,
    options: Flags,
    baseline: Baseline = None,
    candidate: Candidate = None,
    against: Annotated[
        str | None, Option(help="The candidate at this git ref is the baseline.")
    ] = None,
    credit: Annotated[
        bool, Option("--credit", help="Name the edits that fixed cases too.")
    ] = False,
    json: AsJson = False,
) -> None:
    """Name the edit that broke each case, and try the prompt without it."""
    from workbench.features.blame import blaming

    with stdout_to_stderr():
        result = blaming.blame(
            suite, baseline=baseline, candidate=candidate, against=against, credit=credit, **options
        )
    say_result(result, json)
    if result.calls and not json:
        complain(f"{counted(result.calls, 'call')} · cost {dollars(result.cost)}")
    raise Exit(0 if result.complete else INCONCLUSIVE)
