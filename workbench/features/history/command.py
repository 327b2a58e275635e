"""The `history` command."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

from workbench.terminal.flags import EVALUATE, AsJson, Store, SuitePath
from workbench.terminal.output import say, say_json, say_table

if TYPE_CHECKING:
    from workbench.features.history.history import History


app = Typer()


@app.command(rich_help_panel=EVALUATE)
def history(
    suite: SuitePath,
    run: Annotated[str | None, Option(metavar="ID", help="Show one run; -1 is the latest.")] = None,
    diff: Annotated[
        tuple[str, str] | None, Option(metavar="ID ID", help="Compare two runs.")
    ] = None,
    prompt: Annotated[str | None, Option(metavar="VERSION", help="Show a past prompt.")] = None,
    rollback: Annotated[
        str | None, Option(metavar="VERSION", help="Add a past prompt as the newest variant.")
    ] = None,
    case: Annotated[str | None, Option(metavar="ID", help="Show one case in every run.")] = None,
    store: Store = None,
    json: AsJson = False,
) -> None:
    """Show past runs and each prompt version's scores, or bring an earlier prompt back."""
    from workbench.features.history import history as api
    from workbench.files.yaml_text import to_yaml

    past = api.history(suite, store=store)
    data: Any
    if run is not None:
        result = past.run(_run_name(run))
        data, text = result.to_dict(), repr(result)
    elif diff is not None:
        rows = past.diff(*map(_run_name, diff)).fillna("").to_dict("records")
        lines = [
            f"{r['change']}: {r['variant']} on {r['case_id']}: {r['after_reason']}" for r in rows
        ]
        data, text = {"changes": rows}, "\n".join(lines) or "No cell changed."
    elif case is not None:
        table = past.case(case)
        rows = table.astype(object).where(table.notna(), None).to_dict("records")
        return say_json({"case": case, "runs": rows}) if json else _show_case(rows)
    elif prompt is not None:
        data = past.prompt(prompt)
        text = to_yaml(data)
    elif rollback is not None:
        data = {"variant": past.rollback(rollback)}
        text = f"Version {rollback} is back, as the variant {data['variant']}."
    elif json:
        data = past.to_dict()
    else:
        return _show(past)
    return say_json(data) if json else say(text)


def _run_name(text: str) -> str | int:
    return int(text) if text.removeprefix("-").isdecimal() else text


def _show_case(rows: list[Any]) -> None:
    from workbench.features.history.of_case import story_of
    from workbench.util.values import shorten

    keys = "run_id", "variant", "version", "status", "change", "reason"
    lines = [[shorten(" ".join(row[key].split()), 70) for key in keys] for row in rows[-40:]]
    say_table([["run", *keys[1:]], *lines], left=len(keys))
    say(*story_of(rows))


def _show(past: "History") -> None:
    from workbench.results.figures.metrics import OF_USAGE
    from workbench.util.formatting import decimal, figure, percent

    data = past.to_dict()
    if not data["runs"]:
        return say("There are no runs yet.")
    runs: dict[str, list[str]] = {}
    for row in data["runs"]:
        line = runs.setdefault(row["run_id"], [(row["commit"] or "")[:8], row["verdict"] or "", ""])
        errors = f" ({row['errors']} errors)" if row["errors"] else ""
        part = f" of {row['cases']:,} chosen" * row["partial"]
        line[2] += f"{row['variant']} {percent(row['pass_rate'])}{errors}{part}  "
    latest = [[run_id, *line] for run_id, line in runs.items()][-20:]
    say_table([["run", "commit", "gate", "pass rates"], *latest], left=4)
    named = (name for version in data["versions"] for name in version["metrics"])
    metrics = [name for name in dict.fromkeys(named) if name not in OF_USAGE][:6]
    versions = [
        [v["variant"], v["version"], percent(v["pass_rate"]), decimal(v["mean_score"])]
        + [str(v[key]) for key in ("cases", "errors", "runs")]
        + [figure(v["metrics"].get(name)) for name in metrics]
        for v in data["versions"]
    ]
    say_table(
        [
            ["variant", "version", "pass rate", "score", "cases", "errors", "runs", *metrics],
            *versions,
        ],
        2,
    )
    return say(*(f"Alert: {alert}" for alert in data["alerts"]), *data["changes"])
