"""The `init` and `schema` commands."""

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from workbench.terminal.flags import AsJson, flag_group
from workbench.terminal.output import say, say_json

if TYPE_CHECKING:
    from workbench.features.init.schedules import Workflow
    from workbench.suite.suite import Suite


app = Typer()


@app.command()
@flag_group(
    "hints",
    input=Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="The column to send to the model. By default it is chosen by its name.",
        ),
    ],
    expected=Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="The column of right answers. By default it is chosen by its name.",
        ),
    ],
    recorded=Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN",
            help="A column of answers that a system already gave. Repeat the flag to compare "
            "several such columns, with no prompt and no model.",
        ),
    ],
    grader=Annotated[
        str | None,
        Option(
            metavar="TYPE",
            help="The grader to use: label, choice, set, number, json_equals, fields, exact, "
            "contains, similarity or judge. By default it is chosen to fit the expected answers.",
        ),
    ],
    sheet=Annotated[
        str | None, Option(metavar="NAME", help="The sheet to read, if a workbook has several.")
    ],
    rows=Annotated[
        str | None,
        Option(
            metavar="PATH",
            help="In nested JSON, the dotted path of the list whose items are the cases. "
            "By default it is the list that has questions.",
        ),
    ],
    encoding=Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The table's text encoding, such as gb18030. By default it is detected.",
        ),
    ],
)
def init(
    hints: dict[str, Any],
    path: Annotated[
        Path,
        Argument(
            help="Your table of cases, your file or folder of traces, or a new folder for an "
            "example suite."
        ),
    ] = Path(),
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="The folder to write the suite in. By default it is the table's folder.",
        ),
    ] = None,
    example: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The example to copy when you give no table: starter, triage, replies, chinese, "
            "extraction, retrieval, agent, framework or traces. By default it is starter.",
        ),
    ] = None,
    github: Annotated[
        bool,
        Option("--github", help="Write a GitHub Actions workflow that gates pull requests."),
    ] = False,
    cron: Annotated[
        bool, Option("--cron", help="Print a crontab line that writes a report every night.")
    ] = False,
    json: AsJson = False,
) -> None:
    """Write a first suite, from your table or an example.

    Give it a table or exported traces, and it picks the columns and a grader. Give it any other
    folder, and it copies an example there. The new suite needs no API key. If the folder already
    has a suite, --github and --cron use that suite.

    Examples:
        workbench init my-suite
        workbench init demo --example triage
        workbench init cases.xlsx --sheet Tests --input question --expected answer --out evals
        workbench init answers.csv --recorded old_bot --recorded new_bot --grader contains
        workbench init squad.json --rows paragraphs.qas --encoding utf-8
        workbench init my-suite --github --cron
    """
    from workbench.features.init import schedules
    from workbench.features.init.table_suite import Hints, NewSuite, suite_around
    from workbench.features.init.trace_suite import suite_of_traces, traces_at
    from workbench.files.tables import TABLE_SUFFIXES
    from workbench.suite.examples import copy_example
    from workbench.suite.suite import load

    if github and not (cron or example or out) and _is_above_suites(path):
        _say_workflow_alone(path, as_json=json)
        return
    reads_first = example == "traces"
    if (github or cron) and _is_suite(path):
        suite_path = path
        new = NewSuite.of_files([])
        ignored_flags = hints | {"example": example, "out": str(out or "")}
    elif not (example and path.is_dir()) and traces_at(path):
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
        notes.append(f"Next, start the example's model server: python {shlex.quote(str(server))} &")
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
        steps.append("The suite uses `local`, a small, weak model. Name your own in suite.yaml.")
    return steps


def _workflow_steps(workflow: "Workflow") -> list[str]:
    """Say what the user must do before the workflow can run."""
    from workbench.features.init.schedules import SOURCE_VARIABLE, secrets_of_all
    from workbench.suite.own_files import accepted_baseline_file

    steps = [f"Warning: {warning}" for warning in workflow.warnings]
    if not workflow.is_new:
        steps.append(f"Kept {workflow.file}, which finds new suites by itself.")
    elif f"vars.{SOURCE_VARIABLE}" in workflow.file.read_text(encoding="utf-8"):
        steps.append(
            f"Set the repository variable {SOURCE_VARIABLE} to the git+ URL from which pip "
            "installs Prompt Workbench."
        )
    for suite in workflow.suites:
        if suite.path and not accepted_baseline_file(suite).exists():
            path = suite.folder if suite.path.stem == "suite" else suite.path
            quoted_path = shlex.quote(os.path.relpath(path))
            steps.append(f"Run `workbench baseline accept {quoted_path}`, and commit its file.")
    if secrets := secrets_of_all(workflow.suites):
        steps.append(f"Add {' and '.join(secrets)} to the repository's secrets.")
    return steps


@app.command()
def schema() -> None:
    """Print the JSON Schema of suite files.

    With this schema, an editor can complete and check the keys of suite.yaml. `workbench init`
    already writes it beside each new suite, as suite.schema.json.

    Examples:
        workbench schema
    """
    from workbench.suite.schema import suite_schema

    say_json(suite_schema())
