"""The commands that read an application's log."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from workbench.core.errors import InputError
from workbench.terminal.flags import AsJson, Flags, SuitePath, call_flags, flag_group
from workbench.terminal.output import INCONCLUSIVE, say, say_json, say_result, stdout_to_stderr

LogPath = Annotated[
    Path, Argument(metavar="LOG", help="The debug log that your application wrote.")
]


app = Typer()


@app.command()
@call_flags
def grade(
    suite: SuitePath,
    log: Annotated[Path, Argument(metavar="LOG", help="A debug log, or a file of traces.")],
    options: Flags,
    archive: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="Append the failures to this folder, in one log for each failure class.",
        ),
    ] = None,
    json: AsJson = False,
) -> None:
    """Grade the answers in a production log or in traces.

    It uses the suite's graders on the answers that your application gave. No variant is run.

    Examples:
        workbench grade my-suite calls.jsonl
        workbench grade my-suite traces.json --archive failures
    """
    from workbench.features.production.grade_log import grade_log

    with stdout_to_stderr():
        result = grade_log(suite, log, options, classify=archive is not None)
    files = result.archive_failures(archive) if archive else {}
    if json:
        say_json(result.to_dict() | {"archive": files})
    else:
        say(repr(result), *(f"Wrote {file}" for file in files.values()))
    raise Exit(0 if result.complete else INCONCLUSIVE)


@app.command()
def mine(
    suite: SuitePath,
    log: Annotated[
        Path | None, Argument(metavar="[LOG]", help="A debug log, traces, or any table.")
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(
            metavar="THEIRS=OURS",
            help="Say which of your columns is the input, output, feedback or score, as in "
            "question=input. For traces, name a score. Repeat the flag for each.",
        ),
    ] = None,
    below: Annotated[float, Option(help="Count a judge score below this as a failure.")] = 7,
    out: Annotated[Path, Option(help="Write the failures to this .csv or .xlsx file.")] = Path(
        "mined.csv"
    ),
    confirm: Annotated[
        Path | None,
        Option(metavar="SHEET", help="Add the rows that you confirmed in this sheet to the suite."),
    ] = None,
    json: AsJson = False,
) -> None:
    """Turn failures in production into new cases.

    It takes two steps. First give it a log, and it writes the answers with bad feedback or a low
    score to a sheet. Fill in `expected` and `confirm` there, and then pass the sheet to --confirm.

    Examples:
        workbench mine my-suite calls.jsonl
        workbench mine my-suite chats.csv --column question=input --column stars=score --below 3
        workbench mine my-suite traces.json --out failures.xlsx
        workbench mine my-suite --confirm mined.csv
    """
    from workbench.features.production import mining

    if confirm is not None and log is None:
        warnings: list[str] = []
        added = mining.confirm_sheet(suite, confirm, warnings.append)
        if json:
            say_json({"added": added, "warnings": warnings})
        else:
            doubts = [f"Added, but please check: {warning}" for warning in warnings]
            say(f"Cases added: {len(added)}", *doubts)
        return
    pairs = column or []
    if log is None or confirm is not None or not all("=" in pair for pair in pairs):
        raise InputError(
            "give either a log to mine or --confirm SHEET, and not both. "
            "Write each --column as THEIRS=OURS, such as question=input."
        )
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
        say(
            f"Wrote {out}. For each row to keep, fill in `expected` and put yes under `confirm`.",
            f"Then: {shlex.join(['workbench', 'mine', str(suite), '--confirm', str(out)])}",
        )


@app.command()
@flag_group(
    "rules",
    baseline=Annotated[
        str | None,
        Option(help="The variant that is in production. By default, the lower of two versions."),
    ],
    candidate=Annotated[
        str | None,
        Option(help="The variant that you are rolling out. By default, the higher version."),
    ],
    share=Annotated[
        float | None,
        Option(help="The candidate's share of users. By default, the latest `share` in the log."),
    ],
    since=Annotated[
        str | None, Option(metavar="YYYY-MM-DD", help="Use only the calls from this day on.")
    ],
    min_gain=Annotated[
        float | None, Option(help="How far the mean judge score must rise. By default, 0.5.")
    ],
    max_cost_increase=Annotated[
        float | None,
        Option(help="How far the cost of a call may rise. By default, 0.5, which is 50%."),
    ],
    min_days=Annotated[
        int | None, Option(help="How many days the stage must have run. By default, 7.")
    ],
    min_users=Annotated[
        int | None,
        Option(help="How many users with a judge score each variant needs. By default, 100."),
    ],
    lower_is_better=Annotated[
        list[str] | None,
        Option(
            metavar="METRIC", help="Count a lower value of this metric as better. Repeat for each."
        ),
    ],
)
def rollout(log: LogPath, rules: Flags, json: AsJson = False) -> None:
    """Advise whether to widen a rollout, wait, or roll back.

    It compares the users who got the candidate with those who got the baseline. Each call in the
    log needs a `user` and a `variant`. The advice is advance, hold or roll back, and the exit code
    is 0 for all three.

    Examples:
        workbench rollout calls.jsonl
        workbench rollout calls.jsonl --baseline old --candidate new --share 0.1 --since 2026-03-01
        workbench rollout calls.jsonl --min-gain 0.2 --max-cost-increase 0.1 --min-days 3
        workbench rollout calls.jsonl --min-users 50 --lower-is-better escalated
    """
    from workbench.features.production import rollout as api

    say_result(api.rollout(log, **rules), json)
