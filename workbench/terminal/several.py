"""What a command prints about several suites, and its exit code."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.terminal.output import (
    BAD_INPUT,
    BLOCKED,
    INCONCLUSIVE,
    complain,
    say,
    say_json,
    say_table,
)
from workbench.util.formatting import counted, dollars
from workbench.util.values import Json, shorten

if TYPE_CHECKING:
    from workbench.results.projects.bill import Bill
    from workbench.results.projects.outcome import SuiteOutcome


def are_several(paths: Sequence[Path], recursive: bool) -> bool:
    """Tell whether a command's arguments ask for the form that it has for several suites."""
    from workbench.results.projects.finding import is_suites_folder

    first = paths[0].expanduser()
    return recursive or len(paths) > 1 or (first.is_dir() and not is_suites_folder(first))


def worst_exit_code(outcomes: Mapping[str, "SuiteOutcome"]) -> int:
    """A block comes first, so that nothing hides one. Then comes bad input, and then a gap."""
    statuses = {outcome.status for outcome in outcomes.values()}
    if "blocked" in statuses:
        return BLOCKED
    if "error" in statuses:
        return BAD_INPUT
    if "inconclusive" in statuses:
        return INCONCLUSIVE
    return 0


def spent(bill: "Bill") -> str:
    """Give the calls and the cost of all suites together."""
    cost = bill.total.totals()["cost"]
    qualifier = ""
    if cost and bill.total.possibly_billed:
        qualifier = "about " if bill.total.is_guess else "up to "
    return f"{counted(bill.total.calls, 'call')} · cost {qualifier}{dollars(cost)}"


def say_outcomes(
    outcomes: Mapping[str, "SuiteOutcome"], *, overall: Json, closing: Sequence[str], as_json: bool
) -> None:
    """Print each suite's result, and then a table of them all. JSON begins with `overall`."""
    from workbench.results.projects.outcome import names_by_error

    if as_json:
        complete = all(outcome.is_complete for outcome in outcomes.values())
        suites = {name: outcome.data for name, outcome in outcomes.items()}
        say_json(overall | {"complete": complete, "suites": suites})
    else:
        rows = [["suite", "result", ""]]
        for name, outcome in outcomes.items():
            summary = "See the error below." if outcome.status == "error" else outcome.summary
            rows.append([name, outcome.status, shorten(summary, 140)])
            if outcome.text:
                say(f"== {name} ==", outcome.text, "")
        say_table(rows, left=3)
        say(*closing)
    for error, names in names_by_error(outcomes).items():
        complain(f"Error in {', '.join(names)}: {error}")
