"""The `blame` command."""

from typing import Annotated

from typer import Exit, Option, Typer

from workbench.terminal.flags import (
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


@app.command()
@call_flags
def blame(
    suite: SuitePath,
    options: Flags,
    baseline: Baseline = None,
    candidate: Candidate = None,
    against: Annotated[
        str | None,
        Option(
            metavar="REF", help="Compare with the variant as it was at this git branch or commit."
        ),
    ] = None,
    credit: Annotated[
        bool, Option("--credit", help="Also find the edits that fixed cases.")
    ] = False,
    json: AsJson = False,
) -> None:
    """Find the edit of a prompt that broke each case.

    Blame splits the difference between two variants into edits, and tries subsets of them on each
    case that regressed. Then it gates the candidate with the breaking edits undone.

    Examples:
        workbench blame my-suite
        workbench blame my-suite --baseline v1 --candidate v2 --credit
        workbench blame my-suite --against main
    """
    from workbench.features.blame import blaming

    with stdout_to_stderr():
        result = blaming.blame(
            suite, baseline=baseline, candidate=candidate, against=against, credit=credit, **options
        )
    say_result(result, json)
    if result.calls and not json:
        complain(f"{counted(result.calls, 'call')} · cost {dollars(result.cost)}")
    raise Exit(0 if result.complete else INCONCLUSIVE)
