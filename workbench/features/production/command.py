"""The commands that read an application's log."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from workbench.core.errors import InputError
from workbench.terminal.flags import PRODUCTION, AsJson, Flags, SuitePath, call_flags, flag_group
from workbench.terminal.output import INCONCLUSIVE, say, say_json, say_result, stdout_to_stderr

LogPath = Annotated[Path, Argument(metavar="LOG", help="A debug log.")]


app = Typer()


@app.command(rich_help_panel=PRODUCTION)
@call_flags
def grade(
    suite: SuitePath,
    log: Annotated[Path, Argument(metavar="LOG", help="A debug log, or a file of traces.")],
    options: Flags,
    archive: Annotated[
        Path | None, Option(metavar="DIR", help="Keep failures here, by class.")
    ] = None,
    json: AsJson = False,
) -> None:
    """Grade a log's outputs with the suite's graders."""
    from workbench.features.production.grade_log import grade_log

    with stdout_to_stderr():
        result = grade_log(suite, log, options, classify=archive is not None)
    files = result.archive_failures(archive) if archive else {}
    if json:
        say_json(result.to_dict() | {"archive": files})
    else:
        say(repr(result), *(f"Wrote {file}" for file in files.values()))
    raise Exit(0 if result.complete else INCONCLUSIVE)


@app.command(rich_help_panel=PRODUCTION)
def mine(
    suite: SuitePath,
    log: Annotated[
        Path | None, Argument(metavar="[LOG]", help="A debug log, traces, or any table.")
    ] = None,
    column: Annotated[list[str] | None, Option(metavar="THEIRS=OURS", help="Repeatable.")] = None,
    below: Annotated[float, Option(help="A lower judge score is a failure.")] = 7,
    out: Annotated[Path, Option(help="The sheet of candidates to write.")] = Path("mined.csv"),
    confirm: Annotated[Path | None, Option(metavar="SHEET", help="Add its confirmed rows.")] = None,
    json: AsJson = False,
) -> None:
    """Write a log's failures as a sheet to confirm, or add the confirmed ones to the suite."""
    from workbench.features.production import mining

    if confirm is not None and log is None:
        warnings: list[str] = []
        added = mining.confirm_sheet(suite, confirm, warnings.append)
        if json:
            say_json({"added": added, "warnings": warnings})
        else:
            say(f"Cases added: {len(added)}", *(f"Added, with a doubt: {w}" for w in warnings))
        return
    pairs = column or []
    if log is None or confirm is not None or not all("=" in pair for pair in pairs):
        raise InputError("name either a log, with any --column as THEIRS=OURS, or --confirm SHEET.")
    columns = dict(pair.rsplit("=", maxsplit=1) for pair in pairs)
    mined = mining.mine(suite, log, columns=columns, below=below)
    rows = mining.candidate_rows(mined)
    sheet = None
    if rows:
        mined.export_sheet(out)
        sheet = out
    if json:
        say_json({"candidates": rows, "file": sheet, "warnings": mined.warnings})
        return
    say(repr(mined))
    if rows:
        say(f"In {out}, fill in `expected` and put yes under `confirm`. Then pass it to --confirm.")


@app.command(rich_help_panel=PRODUCTION)
@flag_group(
    "rules",
    baseline=Annotated[str | None, Option(help="The variant in production.")],
    candidate=Annotated[str | None, Option(help="The variant being rolled out.")],
    share=Annotated[float | None, Option(help="The candidate's share of users, if not logged.")],
    since=Annotated[str | None, Option(metavar="YYYY-MM-DD", help="When this stage began.")],
    min_gain=Annotated[float | None, Option(help="In judge score; 0.5 by default.")],
    max_cost_increase=Annotated[float | None, Option(help="0.5 by default, for 50%.")],
    min_days=Annotated[int | None, Option(help="7 by default.")],
    min_users=Annotated[int | None, Option(help="On each side; 100 by default.")],
    lower_is_better=Annotated[list[str] | None, Option(metavar="METRIC", help="Repeatable.")],
)
def rollout(log: LogPath, rules: Flags, json: AsJson = False) -> None:
    """Advise whether to advance a staged rollout, hold it, or roll it back."""
    from workbench.features.production import rollout as api

    say_result(api.rollout(log, **rules), json)
