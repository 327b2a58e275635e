"""The `compare` and `calibrate` commands."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option, Typer

from workbench.terminal.flags import (
    JUDGES,
    AsJson,
    Baseline,
    Candidate,
    Flags,
    SuitePath,
    call_flags,
)
from workbench.terminal.output import INCONCLUSIVE, say_result, stdout_to_stderr

app = Typer()


Criteria = Annotated[str | None, Option(help="What makes one output better.")]


@app.command(rich_help_panel=JUDGES)
@call_flags
def compare(
    suite: SuitePath,
    options: Flags,
    baseline: Baseline = None,
    candidate: Candidate = None,
    criteria: Criteria = None,
    min_win_rate: Annotated[float | None, Option(help="To ship; 0.6 by default.")] = None,
    min_cases: Annotated[int | None, Option(help="To ship; 50 by default.")] = None,
    json: AsJson = False,
) -> None:
    """Have the judge pick between two variants on each case, in both orders."""
    from workbench.features.pairwise import comparing

    with stdout_to_stderr():
        result = comparing.compare(
            suite,
            baseline=baseline,
            candidate=candidate,
            criteria=criteria,
            min_win_rate=min_win_rate,
            min_cases=min_cases,
            **options,
        )
    say_result(result, json)
    if result.errors:
        raise Exit(INCONCLUSIVE)


@app.command(rich_help_panel=JUDGES)
@call_flags
def calibrate(
    suite: SuitePath,
    options: Flags,
    pairs: Annotated[Path, Option(help="A table with the columns input, better and worse.")],
    criteria: Criteria = None,
    json: AsJson = False,
) -> None:
    """Test the judge on pairs whose better side is known."""
    from workbench.features.pairwise import comparing

    with stdout_to_stderr():
        result = comparing.calibrate(suite, pairs, criteria=criteria, **options)
    say_result(result, json)
    if result.errors:
        raise Exit(INCONCLUSIVE)
