"""The commands that set up a suite."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit

from workbench.cli.flags import Json, SuitePath
from workbench.cli.output import say, say_json


def init(
    folder: Annotated[Path, Argument(help="Where to write it.")] = Path(), json: Json = False
) -> None:
    """Write a small suite that runs on the embedded model, with no key."""
    from workbench.files.scaffold import copy_starter

    files = copy_starter(folder)
    if json:
        say_json({"files": files})
    else:
        say(*(f"Wrote {file}" for file in files), f"Next: workbench run {shlex.quote(str(folder))}")


def lab(context: Context, suite: SuitePath) -> None:
    """Open the live workbench on a suite. Further flags go to JupyterLab."""
    from workbench.report.lab import open_lab

    raise Exit(open_lab(suite, context.args))
