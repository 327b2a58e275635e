"""The commands that set up a suite."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Exit, Option

from workbench.cli.flags import Json, Store, SuitePath
from workbench.cli.output import say, say_json, users_code

if TYPE_CHECKING:
    from workbench.core.suite import BaseSuite


def init(
    path: Annotated[
        Path, Argument(help="A folder for the new suite, or your table of cases.")
    ] = Path(),
    out: Annotated[Path | None, Option(help="The folder; by default, the table's.")] = None,
    sheet: Annotated[str | None, Option(help="The workbook's sheet.")] = None,
    example: Annotated[
        str, Option(help="With no table: starter, triage, replies or chinese.")
    ] = "starter",
    github: Annotated[bool, Option("--github", help="Write a GitHub Actions workflow.")] = False,
    cron: Annotated[
        bool, Option("--cron", help="Print a crontab line for a nightly report.")
    ] = False,
    json: Json = False,
) -> None:
    """Write a suite that needs no key. With --github or --cron, a suite there is kept."""
    from workbench.files import schedules
    from workbench.files.scaffold import copy_example, suite_around
    from workbench.files.suite import read_suite
    from workbench.files.tables import TABLE_SUFFIXES

    is_suite = path.name in ("suite.yaml", "suite.yml") or any(path.glob("suite.y*ml"))
    if (github or cron) and (is_suite or path.suffix in (".yaml", ".yml")):
        files = []
    elif path.is_file() or path.suffix.lower() in TABLE_SUFFIXES:
        table, path = path, out or path.parent
        files = suite_around(table, path, sheet)
    else:
        files = copy_example(example, path := out or path)
    suite, quoted = read_suite(path), shlex.quote(str(path))
    keys, notes, line = " and ".join(schedules.key_variables(suite)), [], None
    if files:
        notes += [
            f"The column {theirs!r} is taken as `{ours}`." for theirs, ours in suite.columns.items()
        ]
        notes += _first_steps(suite, quoted)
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
        say_json({"files": files, "crontab": line})
    else:
        say(*(f"Wrote {file}" for file in files), *notes)


def _first_steps(suite: "BaseSuite", quoted: str) -> list[str]:
    limit = " --limit 50" if len(suite.cases) > 100 else ""
    steps = [f"Next: workbench run {quoted}{limit}"]
    if len(suite.variants) == 1:
        steps.append("Then write prompts/v2.txt, and run again to compare the two.")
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
