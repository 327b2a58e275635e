"""The `run` and `lab` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Exit, Option, Typer

from workbench.core.errors import InputError
from workbench.terminal.flags import (
    AsJson,
    Flags,
    Recursive,
    SuitePaths,
    call_flags,
    part_flags,
)
from workbench.terminal.output import (
    INCONCLUSIVE,
    complain,
    say,
    say_json,
    say_table,
    stdout_to_stderr,
)
from workbench.terminal.several import are_several, say_outcomes, spent, worst_exit_code

if TYPE_CHECKING:
    from workbench.results.run import Run
    from workbench.suite.suite import Suite

app = Typer()


@app.command()
@call_flags
@part_flags
def run(
    suites: SuitePaths,
    options: Flags,
    part: Flags,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write each answer and its grade to a .csv, .jsonl or .xlsx."),
    ] = None,
    log: Annotated[
        Path | None,
        Option(metavar="FILE", help="Append each answer to this debug log, a JSON Lines file."),
    ] = None,
    classify: Annotated[
        bool,
        Option("--classify", help="Ask the suite's judge which kind of failure each failure is."),
    ] = False,
    recursive: Recursive = False,
    json: AsJson = False,
) -> None:
    """Run a suite, and show which variant wins and what broke.

    Every variant answers every case, and the graders check each answer. Replies are stored, so a
    second run pays only for what changed. Failing cases do not change the exit code. To fail a CI
    job on them, use `workbench gate`.

    Examples:
        workbench run my-suite
        workbench run my-suite --variant v2 --limit 20 --max-cost 1
        workbench run my-suite --out results.xlsx --log calls.jsonl
        workbench run my-suite --classify
    """
    from workbench.core.options import given
    from workbench.files.export import check_export
    from workbench.results import evaluate
    from workbench.results.debug_log import check_log
    from workbench.results.projects.running import NOTHING_RAN
    from workbench.results.run import warnings_of
    from workbench.results.selection import NothingFailed
    from workbench.suite.graders import needed_judge
    from workbench.suite.own_files import check_outputs
    from workbench.suite.suite import load

    if are_several(suites, recursive):
        _refuse_for_several({"--out": out, "--log": log, "--classify": classify})
        raise Exit(_run_several(suites, recursive, part=part, options=options, as_json=json))
    if out is not None:
        check_export(out)
    try:
        with stdout_to_stderr():
            loaded = load(suites[0])
            check_outputs(loaded, [out])
            if log is not None:
                check_log(loaded, log)
            if classify:
                needed_judge(loaded)
            result = evaluate.run(loaded, **given(part), **options)
            if classify:
                result = result.classify()
    except NothingFailed:
        if json:
            say_json(NOTHING_RAN)
        else:
            _say_nothing_failed(loaded, split=part["split"])
        return
    if out is not None:
        result.export(out)
    if log is not None:
        result.export_log(log)
    if json:
        say_json(result.to_dict())
    else:
        _show(result)
    complain(*warnings_of(result))
    exit_code = 0 if result.complete else INCONCLUSIVE
    raise Exit(exit_code)


def _refuse_for_several(flags: dict[str, object]) -> None:
    for flag, value in flags.items():
        if value:
            raise InputError(
                f"{flag} works with only one suite. Name just one, or leave the flag out."
            )


def _run_several(
    paths: list[Path], recursive: bool, *, part: Flags, options: Flags, as_json: bool
) -> int:
    from workbench.results.projects.bill import Bill
    from workbench.results.projects.project import Project
    from workbench.results.projects.running import run_all

    bill = Bill(options["max_cost"])
    with stdout_to_stderr():
        outcomes = run_all(Project(paths, recursive=recursive), bill, part=part, options=options)
    say_outcomes(outcomes, overall=bill.total.totals(), closing=[spent(bill)], as_json=as_json)
    if as_json:  # the text has the warnings in it
        for name, outcome in outcomes.items():
            complain(*(f"{name}: {warning}" for warning in outcome.warnings))
    return worst_exit_code(outcomes)


def _say_nothing_failed(suite: "Suite", split: str | None) -> None:
    text = "No case failed when it last ran."
    if not split and any(case.split == "holdout" for case in suite.cases):
        text += " Holdout cases were not checked. Add --split all to include them."
    say(text)


def _show(run: "Run") -> None:
    from workbench.results.run import headline_of
    from workbench.results.views.text import figure_lines, samples, totals_rows

    say(f"{run.suite.name}: {headline_of(run)}")
    if run.lead:
        say(str(run.lead))
    say_table(totals_rows(run._matrix, None))
    if lines := list(figure_lines(run._figures)):
        say(*lines[1:], "")  # the table above has ended in an empty line already
    say(*samples(run._matrix), str(run._usage))


_PASSING_ON = {"allow_extra_args": True, "ignore_unknown_options": True}


@app.command(context_settings=_PASSING_ON)
def lab(
    context: Context,
    suite: Annotated[
        Path,
        Argument(
            metavar="SUITE",
            show_default=False,
            help="The suite to open. The default is the one in this folder.",
        ),
    ] = Path(),
    notebook: Annotated[
        str,
        Option(
            "--open",
            metavar="NAME",
            show_default=False,
            help="The notebook to open: workbench, review (to rate answers) or production (to "
            "study a log). The default is workbench.",
        ),
    ] = "workbench",
) -> None:
    """Edit prompts and read answers on a live screen.

    This starts JupyterLab with the workbench open on your suite. Nothing is spent until you press
    a button. Any flag that is not listed here is passed on to JupyterLab.

    Examples:
        workbench lab my-suite
        workbench lab my-suite --open review
        workbench lab my-suite --port 8890 --no-browser
    """
    from workbench.ui.lab import open_lab

    flags = context.args
    if str(suite).startswith("-"):  # no suite was named, and this is a flag for JupyterLab
        flags = [str(suite), *flags]
        suite = Path()
    raise Exit(open_lab(suite, notebook, flags))
