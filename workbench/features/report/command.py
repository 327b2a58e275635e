"""The `report` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Exit, Option, Typer

from workbench.core.errors import WorkbenchError
from workbench.features.gate import flags
from workbench.terminal.flags import AsJson, Flags, Recursive, SuitePaths, call_flags
from workbench.terminal.output import (
    BAD_INPUT,
    BLOCKED,
    INCONCLUSIVE,
    say,
    say_json,
    stdout_to_stderr,
)
from workbench.terminal.several import are_several, say_outcomes, spent, worst_exit_code
from workbench.util.formatting import dollars
from workbench.util.values import Json

if TYPE_CHECKING:
    from workbench.features.report.write import ReportRequest, Written

app = Typer()


@app.command()
@call_flags
@flags.summary_flags
@flags.gate_flags
def report(
    suites: SuitePaths,
    options: Flags,
    gate_options: Flags,
    summaries: Flags,
    out: Annotated[
        Path | None,
        Option(
            help="Write the page to this file. By default it is reports/NAME.html, "
            "or reports/index.html for several suites."
        ),
    ] = None,
    notebook: Annotated[
        Path | None,
        Option(help="Make the page from your own notebook, in place of the built-in one."),
    ] = None,
    cached: Annotated[
        bool, Option("--cached", help="Reuse stored replies. By default, every call is made again.")
    ] = False,
    gate: Annotated[
        bool,
        Option("--gate", help="Exit with code 1 if the gate blocks. By default, that exits 0."),
    ] = False,
    recursive: Recursive = False,
    json: AsJson = False,
) -> None:
    """Write the results and the gate's verdict as an HTML page.

    A report calls the models again, so that it notices a model that has changed. It also says what
    got worse since the last report.

    Examples:
        workbench report my-suite
        workbench report my-suite --cached --out reports/trial.html
        workbench report my-suite --gate --accepted
        workbench report my-suite --notebook nightly.ipynb
    """
    from workbench.features.report.write import ReportRequest, write_report
    from workbench.results.projects.bill import Bill
    from workbench.results.usage import calls_in_words

    wanted = flags.wanted_summaries(summaries)
    options["fresh"] = options["fresh"] or not cached
    request = ReportRequest(
        suite=suites[0],
        notebook=notebook,
        options=options,
        gate_options=gate_options,
        must_gate=gate or bool(wanted),
        summaries=wanted,
    )
    if are_several(suites, recursive):
        raise Exit(
            _report_several(suites, recursive, request=request, out=out, as_gate=gate, as_json=json)
        )
    with stdout_to_stderr():
        written = write_report(request, out, Bill(options["max_cost"]))
    data = written.to_dict()
    if json:
        say_json(data)
    else:
        calls = calls_in_words(data["calls"], written.app_calls)
        say(*written.lines(), f"{calls} · cost {_cost_text(written)}")
        say(f"Wrote {written.files['report']}")
    raise Exit(_exit_code(data, as_gate=gate, is_unanswerable=written.is_unanswerable))


def _report_several(
    paths: list[Path],
    recursive: bool,
    *,
    request: "ReportRequest",
    out: Path | None,
    as_gate: bool,
    as_json: bool,
) -> int:
    from workbench.features.gate.several_summaries import summaries_of_all
    from workbench.features.report.failure import summarise_failure
    from workbench.features.report.several import index_page, report_all, write_index
    from workbench.results.projects.bill import Bill
    from workbench.results.projects.project import Project

    index = index_page(out)
    bill = Bill(cast(float | None, request.options["max_cost"]))
    try:
        with stdout_to_stderr():
            verdicts = report_all(Project(paths, recursive=recursive), bill, request, index)
    except WorkbenchError as error:
        summarise_failure({**request.summaries, "index": index}, error)
        raise
    write_index(index, verdicts, spent(bill))
    flags.write_summaries(dict(request.summaries), summaries_of_all(verdicts, spent(bill)))
    overall = {"verdict": verdicts.verdict, "notes": verdicts.notes, "index": index}
    closing = [*verdicts.notes, f"{verdicts.tally}.", spent(bill), f"Wrote {index}"]
    outcomes = verdicts.outcomes
    say_outcomes(outcomes, overall=overall | bill.total.totals(), closing=closing, as_json=as_json)
    if as_gate:
        return worst_exit_code(outcomes)
    if any(outcome.status == "error" for outcome in outcomes.values()):
        return BAD_INPUT
    return 0 if all(outcome.is_complete for outcome in outcomes.values()) else INCONCLUSIVE


def _cost_text(written: "Written") -> str:
    cost = written.spent["cost"]
    if not (cost and written.spent["possibly_billed"]):
        return dollars(cost)
    if written.is_cost_a_guess:
        return f"about {dollars(cost)}"
    return f"up to {dollars(cost)}"


def _exit_code(data: Json, *, as_gate: bool, is_unanswerable: bool) -> int:
    """Choose the exit code. Without --gate, a report fails only if it lacks a possible answer."""
    verdict = data.get("verdict", "pass")
    if verdict == "blocked" and as_gate:
        return BLOCKED
    if verdict == "inconclusive" and (as_gate or not is_unanswerable):
        return INCONCLUSIVE
    if not data["complete"]:
        return INCONCLUSIVE
    return 0
