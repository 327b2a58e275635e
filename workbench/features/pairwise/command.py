"""The `compare` and `calibrate` commands."""

from pathlib import Path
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
from workbench.terminal.output import INCONCLUSIVE, say_result, stdout_to_stderr

app = Typer()


Criteria = Annotated[
    str | None, Option(help="Tell the judge what makes one answer better than another.")
]


@app.command()
@call_flags
def compare(
    suite: SuitePath,
    options: Flags,
    baseline: Baseline = None,
    candidate: Candidate = None,
    criteria: Criteria = None,
    min_win_rate: Annotated[
        float | None,
        Option(help="The share of cases that the candidate must win. By default, 0.6."),
    ] = None,
    min_cases: Annotated[
        int | None, Option(help="The fewest judged cases that are enough to ship. By default, 50.")
    ] = None,
    json: AsJson = False,
) -> None:
    """Have the judge pick the better of two variants.

    The suite's judge sees both answers to each case, once in each order. The result gives the
    candidate's win rate, and says whether to ship it. The exit code is 3 if a case could not be
    judged, and otherwise 0, whichever variant wins.

    Examples:
        workbench compare my-suite --criteria "The answer gives a next step."
        workbench compare my-suite --baseline v1 --candidate v2 --min-win-rate 0.7 --min-cases 30
    """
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


@app.command()
@call_flags
def calibrate(
    suite: SuitePath,
    options: Flags,
    pairs: Annotated[
        Path, Option(help="The table of known pairs, with the columns input, better and worse.")
    ],
    criteria: Criteria = None,
    json: AsJson = False,
) -> None:
    """Test the judge on pairs where you know the better answer.

    It shows how often the judge is right, and whether it favours the first or the longer answer.

    Examples:
        workbench calibrate my-suite --pairs pairs.csv
        workbench calibrate my-suite --pairs pairs.csv --criteria "The answer is correct."
    """
    from workbench.features.pairwise import comparing

    with stdout_to_stderr():
        result = comparing.calibrate(suite, pairs, criteria=criteria, **options)
    say_result(result, json)
    if result.errors:
        raise Exit(INCONCLUSIVE)
