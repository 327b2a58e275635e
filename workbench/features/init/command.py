"""The `init` and `schema` commands."""

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from workbench.terminal.flags import SET_UP, AsJson, flag_group
from workbench.terminal.output import say, say_json

if TYPE_CHECKING:
    from workbench.features.init.schedules import Workflow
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
        Path, Argument(help="A folder for the new suite, or your table of cases or traces.")
    ] = Path(),
    out: Annotated[Path | None, Option(help="The folder; by default, the table's.")] = None,
    example: Annotated[
        str | None,
        Option(
            help="With no table: starter, triage, replies, chinese, extraction, retrieval, agent "
            "or framework."
        ),
    ] = None,
    github: Annotated[bool, Option("--github", help="Write a GitHub Actions workflow.")] = False,
    cron: Annotated[
        bool, Option("--cron", help="Print a crontab line for a nightly report.")
    ] = False,
    json: AsJson = False,
) -> None:
    """Write a suite that needs no key. With --github or --cron, a suite there is kept."""
    from workbench.features.init import schedules
    from workbench.features.init.table_suite import Hints, NewSuite, suite_around
    from workbench.features.init.trace_suite import suite_of_traces
    from workbench.files.tables import TABLE_SUFFIXES
    from workbench.suite.examples import copy_example
    from workbench.suite.suite import load
    from workbench.traces.formats import is_trace_file

    if github and not (cron or example or out) and _is_above_suites(path):
        _say_workflow_alone(path, as_json=json)
        return
    reads_first = False
    if (github or cron) and _is_suite(path):
        suite_path = path
        new = NewSuite.of_files([])
        ignored_flags = hints | {"example": example, "out": str(out or "")}
    elif is_trace_file(path):
        reads_first = True
        suite_path = out or path.parent
        new = suite_of_traces(path, suite_path)
        ignored_flags = hints | {"example": example}
    elif path.is_file() or path.name.lower().endswith(TABLE_SUFFIXES):
        suite_path = out or path.parent
        new = suite_around(path, suite_path, Hints(**hints))
        ignored_flags = {"example": example}
    else:
        suite_path = out or path
        new = NewSuite.of_files(copy_example(example or "starter", suite_path))
        ignored_flags = hints
    suite = load(suite_path)
    quoted_path = shlex.quote(str(suite_path))
    keys = schedules.key_variables(suite)

    warnings = list(new.warnings)
    warnings += [f"--{flag} has no effect here." for flag, value in ignored_flags.items() if value]
    notes = [*new.notes, *(f"Warning: {warning}" for warning in warnings)]
    files = list(new.files)
    if (server := suite_path / "serve.py") in files:
        notes.append(f"Next, to serve its model: python {shlex.quote(str(server))} &")
        notes.append(f"Then: workbench blame {quoted_path}")
    elif files:
        notes += _first_steps(suite, quoted_path, reads_first=reads_first)
    if github:
        workflow = schedules.write_workflow(suite_path)
        if workflow.is_new:
            files.append(workflow.file)
        warnings += workflow.warnings
        notes += _workflow_steps(workflow)
    crontab = None
    if cron:
        crontab = schedules.crontab_line(suite)
        if keys:
            names = " and ".join(keys)
            notes.append(f"Put {names} in ~/{schedules.KEYS_FILE}, as NAME=value lines.")
        notes += ["Add this line with `crontab -e`:", crontab]
    if json:
        say_json(new._asdict() | {"files": files, "warnings": warnings, "crontab": crontab})
    else:
        say(*(f"Wrote {file}" for file in files), *notes)


def _is_suite(path: Path) -> bool:
    """Tell whether a path names a YAML file, or a folder that holds a suite."""
    return any(path.glob("suite.y*ml")) or path.suffix in (".yaml", ".yml")


def _is_above_suites(path: Path) -> bool:
    from workbench.results.projects.finding import suites_below

    return path.is_dir() and not _is_suite(path) and bool(suites_below(path))


def _say_workflow_alone(path: Path, *, as_json: bool) -> None:
    """Write the workflow for suites that are there already, and no new suite."""
    from workbench.features.init.schedules import write_workflow
    from workbench.features.init.table_suite import NewSuite

    workflow = write_workflow(path)
    files = [workflow.file] if workflow.is_new else []
    if as_json:
        say_json(
            NewSuite.of_files(files)._asdict() | {"warnings": workflow.warnings, "crontab": None}
        )
    else:
        say(*(f"Wrote {file}" for file in files), *_workflow_steps(workflow))


def _first_steps(suite: "Suite", quoted_path: str, *, reads_first: bool) -> list[str]:
    limit = " --limit 50" if len(suite.cases) > 100 else ""
    run = f"workbench run {quoted_path}{limit}"
    steps = [f"Next: {run}"]
    if reads_first:
        steps = [f"Next: workbench lab {quoted_path}", f"Once it has a grader: {run}"]
    prompts = [variant for variant in suite.variants.values() if variant.model]
    if len(prompts) == 1:
        if prompts[0].place.file.endswith(".txt"):
            add_a_second = "write prompts/v2.txt"
        else:
            add_a_second = "add v2 under `variants` in suite.yaml"
        steps.append(f"Then {add_a_second}, and run again to compare the two.")
        steps.append("The model is `local`, which is weak: name your own in suite.yaml.")
    return steps


def _workflow_steps(workflow: "Workflow") -> list[str]:
    """Say what the user must do before the workflow can run."""
    from workbench.features.init.schedules import SOURCE_VARIABLE, secrets_of_all
    from workbench.suite.own_files import accepted_baseline_file

    steps = [f"Warning: {warning}" for warning in workflow.warnings]
    if not workflow.is_new:
        steps.append(f"Kept {workflow.file}, which finds new suites by itself.")
    elif f"vars.{SOURCE_VARIABLE}" in workflow.file.read_text(encoding="utf-8"):
        steps.append(f"Set the repository variable {SOURCE_VARIABLE} to this tool's git+ URL.")
    for suite in workflow.suites:
        if suite.path and not accepted_baseline_file(suite).exists():
            path = suite.folder if suite.path.stem == "suite" else suite.path
            quoted_path = shlex.quote(os.path.relpath(path))
            steps.append(f"Run `workbench baseline accept {quoted_path}`, and commit its file.")
    if secrets := secrets_of_all(workflow.suites):
        steps.append(f"Add {' and '.join(secrets)} to the repository's secrets.")
    return steps


@app.command(rich_help_panel=SET_UP)
def schema() -> None:
    """Print the JSON Schema of suite files, for editors."""
    from workbench.suite.schema import suite_schema

    say_json(suite_schema())
