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


def _show(past: "History") -> None:
    from workbench.core.formatting import decimal, percent

    data = past.to_dict()
    if not data["runs"]:
        return say("There are no runs yet.")
    runs: dict[str, list[str]] = {}
    for row in data["runs"]:
        line = runs.setdefault(row["run_id"], [(row["commit"] or "")[:8], row["verdict"] or "", ""])
        errors = f" ({row['errors']} errors)" if row["errors"] else ""
        line[2] += f"{row['variant']} {percent(row['pass_rate'])}{errors}  "
    latest = [[run_id, *line] for run_id, line in runs.items()][-20:]
    say_table([["run", "commit", "gate", "pass rates"], *latest], left=4)
    versions = [
        [v["variant"], v["version"], percent(v["pass_rate"]), decimal(v["mean_score"])]
        + [str(v[key]) for key in ("cases", "errors", "runs")]
        for v in data["versions"]
    ]
    say_table(
        [["variant", "version", "pass rate", "score", "cases", "errors", "runs"], *versions], 2
    )
    return say(*(f"Alert: {alert}" for alert in data["alerts"]))
