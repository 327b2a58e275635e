"""The `init` and `schema` commands."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from workbench.terminal.flags import SET_UP, AsJson, flag_group
from workbench.terminal.output import say, say_json

if TYPE_CHECKING:
    from workbench.suite.suite import Suite


app = Typer()


@app.command(rich_help_panel=SET_UP)
@flag_group(
    "hints",
    sheet=Annotated[str | None, Option(help="The workbook's sheet.")],
    rows=Annotated[str | None, Option(metavar="PATH", help="The nested list that has the cases.")],
    input=Annotated[str | None, Option(metavar="COLUMN", help="The column to send.")],
    expected=Annotated[str | None, Option(metavar="COLUMN", help="The right answers.")],
    recorded=Annotated[str | None, Option(metavar="COLUMN", help="What a model has answered.")],
    encoding=Annotated[str | None, Option(metavar="NAME", help="If the table is not in UTF-8.")],
    grader=Annotated[
        str | None, Option(metavar="TYPE", help="By default, as the answers suggest.")
    ],
)
def init(
    hints: dict[str, str | None],
    path: Annotated[
        Path, Argument(help="A folder for the new suite, or your table of cases.")
    ] = Path(),
    out: Annotated[Path | None, Option(help="The folder; by default, the table's.")] = None,
    example: Annotated[
        str | None,
        Option(help="With no table: starter, triage, replies, chinese, retrieval or agent."),
    ] = None,
    github: Annotated[bool, Option("--github", help="Write a GitHub Actions workflow.")] = False,
    cron: Annotated[
        bool, Option("--cron", help="Print a crontab line for a nightly report.")
    ] = False,
    json: AsJson = False,
) -> None:
    """Write a suite that needs no key. With --github or --cron, a suite there is kept."""
    from workbench.features.init import schedules
    from workbench.features.init.starting import Hints, Started, suite_around
    from workbench.files.tables import TABLE_SUFFIXES
    from workbench.suite.examples import copy_example
    from workbench.suite.suite import load

    is_suite = path.name in ("suite.yaml", "suite.yml") or any(path.glob("suite.y*ml"))
    started, unused = Started([], {}, None, "", [], []), dict(hints)
    if (github or cron) and (is_suite or path.suffix in (".yaml", ".yml")):
        unused |= {"example": example, "out": str(out or "")}
    elif path.is_file() or path.name.lower().endswith(TABLE_SUFFIXES):
        table, path, unused = path, out or path.parent, {"example": example}
        started = suite_around(table, path, Hints(**hints))
    else:
        started = started._replace(files=copy_example(example or "starter", path := out or path))
    suite, quoted, files = load(path), shlex.quote(str(path)), started.files
    keys, line = " and ".join(schedules.key_variables(suite)), None
    warnings = started.warnings + [f"--{f} has no effect here." for f in unused if unused[f]]
    notes = [*started.notes, *(f"Warning: {warning}" for warning in warnings)]
    notes += _first_steps(suite, quoted) if files else []
    if github:
        files.append(schedules.write_workflow(suite))
        notes.append(f"Run `workbench baseline accept {quoted}`, and commit its file.")
        if f"vars.{schedules.SOURCE_VARIABLE}" in files[-1].read_text(encoding="utf-8"):
            notes.append(
                f"Set the repository variable {schedules.SOURCE_VARIABLE} to this tool's git+ URL."
            )
        if secrets := " and ".join(schedules.workflow_secrets(suite)):
            notes.append(f"Add {secrets} to the repository's secrets.")
    if cron:
        line = schedules.crontab_line(suite)
        if keys:
            notes.append(f"Put {keys} in ~/{schedules.KEYS_FILE}, as NAME=value lines.")
        notes += ["Add this line with `crontab -e`:", line]
    if json:
        say_json(started._asdict() | {"warnings": warnings, "crontab": line})
    else:
        say(*(f"Wrote {file}" for file in files), *notes)


def _first_steps(suite: "Suite", quoted: str) -> list[str]:
    limit = " --limit 50" if len(suite.cases) > 100 else ""
    steps = [f"Next: workbench run {quoted}{limit}"]
    if len(prompts := [v for v in suite.variants.values() if v.model]) == 1:
        in_folder = prompts[0].place.file.endswith(".txt")
        second = "write prompts/v2.txt" if in_folder else "add v2 under `variants` in suite.yaml"
        steps.append(f"Then {second}, and run again to compare the two.")
        steps.append("The model is `local`, which is weak: name your own in suite.yaml.")
    return steps


@app.command(rich_help_panel=SET_UP)
def schema() -> None:
    """Print the JSON Schema of suite files, for editors."""
    from workbench.suite.schema import suite_schema

    say_json(suite_schema())
