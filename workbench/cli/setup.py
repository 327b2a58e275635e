"""The commands that set up a suite."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Exit, Option

from workbench.cli.flags import Json, Store, SuitePath, flag_group
from workbench.cli.output import say, say_json, users_code

if TYPE_CHECKING:
    from workbench.core.suite import BaseSuite


@flag_group(
    "hints",
    sheet=Annotated[str | None, Option(help="The workbook's sheet.")],
    rows=Annotated[str | None, Option(metavar="PATH", help="The nested list that has the cases.")],
    input=Annotated[str | None, Option(metavar="COLUMN", help="The column to send.")],
    expected=Annotated[str | None, Option(metavar="COLUMN", help="The right answers.")],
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
        str | None, Option(help="With no table: starter, triage, replies or chinese.")
    ] = None,
    github: Annotated[bool, Option("--github", help="Write a GitHub Actions workflow.")] = False,
    cron: Annotated[
        bool, Option("--cron", help="Print a crontab line for a nightly report.")
    ] = False,
    json: Json = False,
) -> None:
    """Write a suite that needs no key. With --github or --cron, a suite there is kept."""
    from workbench.files import schedules
    from workbench.files.examples import copy_example
    from workbench.files.init import Hints, Started, suite_around
    from workbench.files.suite import read_suite
    from workbench.files.tables import TABLE_SUFFIXES

    is_suite = path.name in ("suite.yaml", "suite.yml") or any(path.glob("suite.y*ml"))
    started, unused = Started([], {}, None, "", [], []), dict(hints)
    if (github or cron) and (is_suite or path.suffix in (".yaml", ".yml")):
        unused |= {"example": example, "out": str(out or "")}
    elif path.is_file() or path.name.lower().endswith(TABLE_SUFFIXES):
        table, path, unused = path, out or path.parent, {"example": example}
        started = suite_around(table, path, Hints(**hints))
    else:
        started = started._replace(files=copy_example(example or "starter", path := out or path))
    suite, quoted, files = read_suite(path), shlex.quote(str(path)), started.files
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
        if keys:
            notes.append(f"Add {keys} to the repository's secrets.")
    if cron:
        line = schedules.crontab_line(suite)
        if keys:
            notes.append(f"Put {keys} in ~/{schedules.KEYS_FILE}, as NAME=value lines.")
        notes += ["Add this line with `crontab -e`:", line]
    if json:
        say_json(started._asdict() | {"warnings": warnings, "crontab": line})
    else:
        say(*(f"Wrote {file}" for file in files), *notes)


def _first_steps(suite: "BaseSuite", quoted: str) -> list[str]:
    limit = " --limit 50" if len(suite.cases) > 100 else ""
    steps = [f"Next: workbench run {quoted}{limit}"]
    if len(prompts := [v for v in suite.variants.values() if v.model]) == 1:
        in_folder = prompts[0].place.file.endswith(".txt")
        second = "write prompts/v2.txt" if in_folder else "add v2 under `variants` in suite.yaml"
        steps.append(f"Then {second}, and run again to compare the two.")
        steps.append("The model is `local`, which is weak: name your own in suite.yaml.")
    return steps


def lab(
    context: Context,
    suite: SuitePath,
    notebook: Annotated[
        str, Option("--open", metavar="NAME", help="workbench, review or production.")
    ] = "workbench",
) -> None:
    """Open the live workbench on a suite. Further flags go to JupyterLab."""
    from workbench.report.lab import open_lab

    raise Exit(open_lab(suite, notebook, context.args))


def import_config(
    config: Annotated[Path, Argument(help="A promptfooconfig.yaml.")],
    out: Annotated[Path, Option(metavar="DIR", help="A folder for the suite.")],
    json: Json = False,
) -> None:
    """Turn a promptfoo config into a suite, and list what cannot be carried over."""
    from workbench.files.promptfoo import import_promptfoo

    done = import_promptfoo(config, out)
    if json:
        lists = {key: [*map(str, getattr(done, key))] for key in ("unsupported", "warnings")}
        say_json(done._asdict() | lists)
    else:
        say(f"Wrote {out / 'suite.yaml'}. Cases: {done.cases:,}. Variants: {done.variants}.")
        say(*(f"Not imported: {loss}" for loss in done.unsupported))
        say(*(f"Warning: {warning}" for warning in done.warnings))


def lint(suite: SuitePath, store: Store = None, json: Json = False) -> None:
    """Point out what makes a suite a weak test. Findings are advice, so it exits 0."""
    from workbench.api import linting

    with users_code():
        findings = linting.lint(suite, store=store)
    say_json({"findings": [f._asdict() for f in findings]}) if json else say(repr(findings))


def schema() -> None:
    """Print the JSON Schema of suite files, for editors."""
    from workbench.files.schema import suite_schema

    say_json(suite_schema())
