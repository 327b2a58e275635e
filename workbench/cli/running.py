"""The `run` and `lab` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Exit, Option, Typer

from workbench.terminal.flags import EVALUATE, AsJson, Flags, SuitePath, call_flags, part_flags
from workbench.terminal.output import INCONCLUSIVE, complain, say, say_json, say_table, users_code

if TYPE_CHECKING:
    from workbench.results.run import Run


app = Typer()


@app.command(rich_help_panel=EVALUATE)
@call_flags
@part_flags
def run(
    suite: SuitePath,
    options: Flags,
    part: Flags,
    log: Annotated[Path | None, Option(help="Append the cells to this debug log.")] = None,
    out: Annotated[Path | None, Option(help="Write the cells as .csv, .jsonl or .xlsx.")] = None,
    classify: Annotated[bool, Option("--classify", help="Have the judge class failures.")] = False,
    json: AsJson = False,
) -> None:
    """Run every variant on every case, and show the winner and the regressions."""
    from workbench.core.options import given
    from workbench.files.export import check_export
    from workbench.results import evaluate as running
    from workbench.results.debug_log import check_log
    from workbench.results.run import warnings_of
    from workbench.results.selecting import NothingFailed
    from workbench.suite.graders import needed_judge
    from workbench.suite.own_files import check_outputs
    from workbench.suite.suite import load

    if out is not None:
        check_export(out)
    try:
        with users_code():
            loaded = load(suite)
            check_outputs(loaded, [out])
            if log is not None:
                check_log(loaded, log)
            if classify:
                needed_judge(loaded)
            result = running.run(loaded, **given(part), **options)
            result = result.classify() if classify else result
    except NothingFailed:
        nothing = dict.fromkeys(("run_id", "winner", "lead")) | {
            "calls": 0,
            "cost": 0,
            "complete": True,
            "variants": {},
        }
        held = not part["split"] and any(case.split == "holdout" for case in loaded.cases)
        aside = " That leaves out the holdout, which --split all takes in." * held
        return say_json(nothing) if json else say(f"No case failed when it last ran.{aside}")
    if out is not None:
        result.export(out)
    if log is not None:
        result.export_log(log)
    if json:
        say_json(result.to_dict())
    else:
        _show(result)
    complain(*warnings_of(result))
    raise Exit(0 if result.complete else INCONCLUSIVE)


def _show(run: "Run") -> None:
    from workbench.results.run import headline_of
    from workbench.results.views.text import figure_lines, samples, totals_rows

    say(f"{run.suite.name}: {headline_of(run)}", *filter(None, [str(run.lead or "")]))
    say_table(totals_rows(run._matrix, None))
    if lines := list(figure_lines(run._figures)):
        say(*lines[1:], "")
    say(*samples(run._matrix), str(run._usage))


_PASSING_ON = {"allow_extra_args": True, "ignore_unknown_options": True}


@app.command(context_settings=_PASSING_ON, rich_help_panel=EVALUATE)
def lab(
    context: Context,
    suite: Annotated[
        Path, Argument(metavar="SUITE", help="By default, the current folder's.")
    ] = Path(),
    notebook: Annotated[
        str, Option("--open", metavar="NAME", help="workbench, review or production.")
    ] = "workbench",
) -> None:
    """Open the live workbench on a suite. Further flags go to JupyterLab."""
    from workbench.ui.lab import open_lab

    is_flag = str(suite).startswith("-")  # of JupyterLab's, with no suite before it
    flags = [str(suite), *context.args] if is_flag else context.args
    raise Exit(open_lab(Path() if is_flag else suite, notebook, flags))
