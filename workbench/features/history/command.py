"""The `history` command."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

from workbench.core.errors import InputError
from workbench.terminal.flags import AsJson, Store, SuitePath
from workbench.terminal.output import say, say_json, say_table

if TYPE_CHECKING:
    from workbench.features.history.history import History
    from workbench.util.values import Json

_MOST_CASE_ROWS = 40
_MOST_RUNS = 20
_MOST_METRICS = 6

app = Typer()


@app.command()
def history(
    suite: SuitePath,
    run: Annotated[
        str | None,
        Option(metavar="ID", help="Show one run, by its id or position. -1 is the latest."),
    ] = None,
    diff: Annotated[
        tuple[str, str] | None,
        Option(metavar="ID ID", help="List the cells that changed between two runs."),
    ] = None,
    prompt: Annotated[
        str | None, Option(metavar="VERSION", help="Print the prompt that had this version.")
    ] = None,
    rollback: Annotated[
        str | None,
        Option(metavar="VERSION", help="Add this past prompt to the suite as a new variant."),
    ] = None,
    case: Annotated[
        str | None, Option(metavar="ID", help="Show this case's result in every run.")
    ] = None,
    store: Store = None,
    json: AsJson = False,
) -> None:
    """Show past runs, or bring an earlier prompt back.

    With no flag, it lists the latest runs, each prompt version's scores, and what got worse in the
    latest run. It makes no calls.

    Examples:
        workbench history my-suite
        workbench history my-suite --run -1
        workbench history my-suite --diff -2 -1
        workbench history my-suite --case sarcasm
        workbench history my-suite --prompt 3f9a1c07
        workbench history my-suite --rollback 3f9a1c07
    """
    from workbench.features.history import history as api
    from workbench.files.yaml_text import to_yaml

    asked = {
        "--run": run,
        "--diff": diff,
        "--case": case,
        "--prompt": prompt,
        "--rollback": rollback,
    }
    given = [flag for flag, value in asked.items() if value is not None]
    if len(given) > 1:
        raise InputError(f"{given[0]} and {given[1]} cannot be used together. Give one of them.")
    past = api.history(suite, store=store)
    if run is not None:
        result = past.run(_run_name(run))
        _say_either(result.to_dict(), repr(result), as_json=json)
    elif diff is not None:
        before, after = diff
        rows = past.diff(_run_name(before), _run_name(after)).fillna("").to_dict("records")
        _say_either({"changes": rows}, _diff_text(rows), as_json=json)
    elif case is not None:
        _say_case(past, case, as_json=json)
    elif prompt is not None:
        keys = past.prompt(prompt)
        _say_either(keys, to_yaml(keys), as_json=json)
    elif rollback is not None:
        name = past.rollback(rollback)
        text = f"Version {rollback} is back, as the variant {name}."
        _say_either({"variant": name}, text, as_json=json)
    elif json:
        say_json(past.to_dict())
    else:
        _say_overview(past.to_dict())


def _say_either(data: object, text: str, *, as_json: bool) -> None:
    if as_json:
        say_json(data)
    else:
        say(text)


def _run_name(text: str) -> str | int:
    """Read a whole number as a run's position, and any other text as its id."""
    if text.removeprefix("-").isdecimal():
        return int(text)
    return text


def _diff_text(rows: list[Any]) -> str:
    if not rows:
        return "No cell changed."
    return "\n".join(
        f"{row['change']}: {row['variant']} on {row['case_id']}: {row['after_reason']}"
        for row in rows
    )


def _say_case(past: "History", case_id: str, *, as_json: bool) -> None:
    from workbench.features.history.case_history import story_of
    from workbench.util.values import shorten

    frame = past.case(case_id)
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")  # NaN becomes None
    if as_json:
        say_json({"case": case_id, "runs": rows})
        return
    keys = ("run_id", "variant", "version", "status", "change", "reason")
    table = [["run", *keys[1:]]]
    for row in rows[-_MOST_CASE_ROWS:]:
        table.append([shorten(" ".join(row[key].split()), 70) for key in keys])
    say_table(table, left=len(keys))
    say(*story_of(rows))


def _say_overview(data: "Json") -> None:
    if not data["runs"]:
        say("There are no runs yet.")
        return
    say_table(_runs_table(data["runs"]), left=4)
    say_table(_versions_table(data["versions"]), left=2)
    alerts = [f"Alert: {alert}" for alert in data["alerts"]]
    say(*alerts, *data["changes"])


def _runs_table(rows: "list[Json]") -> list[list[str]]:
    """A header and a line for each of the latest runs, from rows for each variant in each run."""
    by_run: dict[str, list[Json]] = {}
    for row in rows:
        by_run.setdefault(row["run_id"], []).append(row)
    table = [["run", "commit", "gate", "pass rates"]]
    for run_id in list(by_run)[-_MOST_RUNS:]:
        first = by_run[run_id][0]
        commit = first["commit"] or ""
        verdict = first["verdict"] or ""
        pass_rates = "".join(f"{_pass_rate_text(row)}  " for row in by_run[run_id])
        table.append([run_id, commit[:8], verdict, pass_rates])
    return table


def _pass_rate_text(row: "Json") -> str:
    from workbench.util.formatting import percent

    text = f"{row['variant']} {percent(row['pass_rate'])}"
    if row["errors"]:
        text += f" ({row['errors']} errors)"
    if row["partial"]:
        text += f" of {row['cases']:,} chosen cases"
    return text


def _versions_table(versions: "list[Json]") -> list[list[str]]:
    from workbench.results.figures.metrics import USAGE_METRICS
    from workbench.util.formatting import decimal, figure, percent

    names: list[str] = []
    for version in versions:
        names.extend(version["metrics"])
    metrics = [name for name in dict.fromkeys(names) if name not in USAGE_METRICS][:_MOST_METRICS]
    table = [["variant", "version", "pass rate", "score", "cases", "errors", "runs", *metrics]]
    for version in versions:
        line = [
            version["variant"],
            version["version"],
            percent(version["pass_rate"]),
            decimal(version["mean_score"]),
            str(version["cases"]),
            str(version["errors"]),
            str(version["runs"]),
        ]
        line += [figure(version["metrics"].get(name)) for name in metrics]
        table.append(line)
    return table
