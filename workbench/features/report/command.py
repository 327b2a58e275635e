"""The `report` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option, Typer

from workbench.features.gate import flags
from workbench.terminal.flags import DECIDE, AsJson, Flags, SuitePath, call_flags
from workbench.terminal.output import BLOCKED, INCONCLUSIVE, say, say_json, stdout_to_stderr
from workbench.util.formatting import counted, dollars
from workbench.util.values import Json

if TYPE_CHECKING:
    from workbench.features.report.write import Written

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
    from workbench.features.report.write import ReportRequest, write_report

    wanted = flags.wanted_summaries(summaries)
    options["fresh"] = options["fresh"] or not cached
    request = ReportRequest(
        suite=suite,
        notebook=notebook,
        options=options,
        gate_options=gate_options,
        must_gate=gate or bool(wanted),
        summaries=wanted,
    )
    with stdout_to_stderr():
        written = write_report(request, out)
    data = _as_json(written)
    if json:
        say_json(data)
    else:
        _say_summary(written, data["calls"])
    raise Exit(_exit_code(data, as_gate=gate, is_unanswerable=written.is_unanswerable))


def _as_json(written: "Written") -> Json:
    parts = [part["json"] for part in (written.run, written.gate) if part]
    data: Json = {}
    for part in parts:
        data |= part
    data |= written.files
    data |= written.spent
    data |= written.news.to_dict()
    data["complete"] = all(part["complete"] for part in parts)
    return data


def _say_summary(written: "Written", calls: int) -> None:
    verdict_lines = []
    if written.gate:
        verdict_lines = [f"{written.gate['answer']}. {written.gate['text']}\n"]
    run_lines = []
    if written.run:
        run_lines = [written.run["text"] + "\n"]
    say(*verdict_lines)
    say(*(f"Alert: {alert}" for alert in written.news.alerts), *written.news.changes)
    say(*run_lines)
    say(f"{counted(calls, 'call')} · cost {_cost_text(written)}")
    say(f"Wrote {written.files['report']}")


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
