"""The `report` command."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option, Typer

from workbench.features.gate import flags
from workbench.terminal.flags import DECIDE, AsJson, Flags, SuitePath, call_flags
from workbench.terminal.output import BLOCKED, INCONCLUSIVE, say, say_json, users_code
from workbench.util.formatting import counted, dollars
from workbench.util.values import Json

app = Typer()


@app.command(rich_help_panel=DECIDE)
@call_flags
@flags.summary_flags
@flags.gate_flags
def report(
    suite: SuitePath,
    options: Flags,
    gate_options: Flags,
    summaries: Flags,
    out: Annotated[Path | None, Option(help="The page. By default, reports/NAME.html.")] = None,
    notebook: Annotated[Path | None, Option(help="Your own notebook, to run instead.")] = None,
    cached: Annotated[bool, Option("--cached", help="Reuse stored replies.")] = False,
    gate: Annotated[bool, Option("--gate", help="Exit as the gate does.")] = False,
    json: AsJson = False,
) -> None:
    """Run the notebook through papermill on fresh samples, and write one HTML page."""
    from workbench.features.report.write import write_report

    wanted = flags.wanted_summaries(summaries)
    options["fresh"] = options["fresh"] or not cached
    with users_code():
        run, verdict, files, spent, news, has_no_measure, is_guess = write_report(
            suite, out, notebook, options, gate_options, gate or bool(wanted), wanted
        )
    parts = [part["json"] for part in (run, verdict) if part]
    data: Json = {key: value for part in parts for key, value in part.items()}
    data |= files | spent | news._asdict()
    data["complete"] = all(part["complete"] for part in parts)
    if json:
        say_json(data)
    else:
        say(*([f"{verdict['answer']}.", verdict["text"] + "\n"] if verdict else []))
        say(*(f"Alert: {alert}" for alert in news.alerts), *news.changes)
        say(*([run["text"] + "\n"] if run else []))
        bound = ""
        if spent["possibly_billed"] and spent["cost"]:
            bound = "about " if is_guess else "up to "
        say(f"{counted(data['calls'], 'call')} · cost {bound}{dollars(spent['cost'])}")
        say(f"Wrote {files['report']}")
    code = flags.CODES[data.get("verdict", "pass")]
    if code == BLOCKED and gate:
        raise Exit(BLOCKED)
    is_in_doubt = code == INCONCLUSIVE and (gate or not has_no_measure)
    raise Exit(INCONCLUSIVE if is_in_doubt or not data["complete"] else 0)
