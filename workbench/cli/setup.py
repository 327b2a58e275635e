"""The commands that set up a suite."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

from workbench.cli.flags import Json, SuitePath
from workbench.cli.output import say, say_json


def init(
    path: Annotated[Path, Argument(help="A folder for the new suite.")] = Path(),
    github: Annotated[bool, Option("--github", help="Write a GitHub Actions workflow.")] = False,
    cron: Annotated[
        bool, Option("--cron", help="Print a crontab line for a nightly report.")
    ] = False,
    json: Json = False,
) -> None:
    """Write a small suite that needs no key. With --github or --cron, a suite there is kept."""
    from workbench.files import schedules
    from workbench.files.scaffold import copy_starter
    from workbench.files.suite import read_suite

    exists = path.suffix in (".yaml", ".yml") or any(path.glob("suite.y*ml"))
    files = [] if exists and (github or cron) else copy_starter(path)
    suite, quoted = read_suite(path), shlex.quote(str(path))
    keys, notes, line = " and ".join(schedules.key_variables(suite)), [], None
    if files:
        notes.append(f"Next: workbench run {quoted}")
    if github:
        files.append(schedules.write_workflow(suite))
        notes.append(f"Run `workbench baseline accept {quoted}`, and commit its file.")
        if f"vars.{schedules.SOURCE_VARIABLE}" in files[-1].read_text(encoding="utf-8"):
            notes.append(
                f"Set the repository variable {schedules.SOURCE_VARIABLE} to this tool's git+ URL."
            )
        notes += [f"Add {keys} to the repository's secrets."] * bool(keys)
    if cron:
        line = schedules.crontab_line(suite)
        notes += [f"Put {keys} in ~/{schedules.KEYS_FILE}, as NAME=value lines."] * bool(keys)
        notes += ["Add this line with `crontab -e`:", line]
    if json:
        say_json({"files": files, "crontab": line})
    else:
        say(*(f"Wrote {file}" for file in files), *notes)


def lab(context: Context, suite: SuitePath) -> None:
    """Open the live workbench on a suite. Further flags go to JupyterLab."""
    from workbench.report.lab import open_lab

    raise Exit(open_lab(suite, context.args))
